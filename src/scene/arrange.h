// Changes to a scene that its user asks for.
#pragma once

#include "scene/scene.h"

// Moves all its objects, lights and cameras by a rotation and a translation, in later poses too.
void scene_move(Scene *scene, const Transform *rigid);

// Makes single-sided faces vanish where the camera is behind them, except for lamps and solids.
void scene_cull_back_faces(Scene *scene);

// The height for a floor, just under its lowest point. `bounds` are the scene's. Both are false
// without memory.
bool scene_find_ground(const Scene *scene, Bounds bounds, double *height);

// Adds a wide grey floor.
bool scene_add_ground(Scene *scene, Bounds bounds, double height);
