// Motion blur from a scene's animation.
#pragma once

#include "scene/scene.h"

// Makes `blurred` a copy of a sealed scene, in which all that is elsewhere at these two times has
// that as its shutter's poses. Lights and materials stay as they are.
bool scene_open_shutter(Scene *blurred, const Scene *scene, const double seconds[2], Error *error);
