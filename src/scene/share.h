// Copies of a scene that share its large arrays.
#pragma once

#include "scene/scene.h"

// Marks the arrays of each mesh, image and the environment as final, so that copies can share them
// and a packer can tell them from others. False without memory.
bool scene_seal(Scene *scene);

// Makes `copy` render and pose as the sealed `source` does. It leaves out names, and what only
// describes the file. Without memory it is false, and `copy` stays as it was.
bool scene_copy(Scene *copy, const Scene *source);
