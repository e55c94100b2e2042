// What Tessera shows and lights with when it is given nothing else.
#pragma once

#include "scene/scene.h"

// Glass, metal and lacquer on a mosaic floor, with its own camera and lights.
Scene *builtin_scene_create(Error *error);

// A soft studio: a grey sky with a key, a fill and a rim light.
bool builtin_lighting_create(Environment *environment, bool is_classic, Error *error);
