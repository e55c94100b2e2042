// Joining scenes.
#pragma once

#include "scene/scene.h"

// Moves the items of `other` to the ends of the scene's lists, as they are posed. Its animation and
// its environment stay behind. Neither may be sealed. Without memory it is false, and both can only
// be destroyed.
bool scene_append(Scene *scene, Scene *other);
