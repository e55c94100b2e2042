// Motion blur from a scene's animation.
#pragma once

#include "scene/scene.h"

// Has all move that differs in `other`, a sealed copy of the scene as it is when the shutter opens,
// for an `end` of 0, or when it closes. False without memory.
bool scene_add_shutter_poses(Scene *scene, const Scene *other, int end);
