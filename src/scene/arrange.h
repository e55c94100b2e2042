// Changes to a scene that its user asks for.
#pragma once

#include "scene/scene.h"

// Moves all its objects, lights and cameras by a rotation and a translation, in later poses too.
void scene_move(Scene *scene, const Transform *rigid);

// Enlarges it about the origin. Its lamps stay as bright as they were on its surfaces.
void scene_scale(Scene *scene, double factor);

// Turns its objects and grids about the vertical through a point, but for the object `fixed`.
void scene_turn_model(Scene *scene, Vec3 pivot, double turns, uint32_t fixed);

// About the vertical through a point, anticlockwise as seen from above.
Transform turn_about(Vec3 pivot, double turns);

// Makes single-sided faces vanish where the camera is behind them, except for lamps and solids.
void scene_cull_back_faces(Scene *scene);

// The height for a floor, just under its lowest point. `bounds` are the scene's. Both are false
// without memory.
bool scene_find_ground(const Scene *scene, Bounds bounds, double *height);

// Adds a wide grey floor. Its object and its material are the last, and are named "ground".
bool scene_add_ground(Scene *scene, Bounds bounds, double height);
