// Posing a scene by the animation that was read with it.
#pragma once

#include "scene/scene.h"

// Sets what the animation moves to its state at this time, as importing the file with that time
// would: transforms of objects, places and directions of lights and cameras, deformed meshes,
// visibility, the values of materials, lights and cameras of which any is animated, and
// the viewpoint if the first camera moves. All else keeps its edits, and scene_move stays in force.
// A mesh whose weights or joints have changed is replaced by a new, unsealed one; the others are
// not touched. No file is read, and a scene without an animation stays as it is.
//
// Copies of a scene may be posed on different threads. On failure the scene is unchanged.
bool scene_pose(Scene *scene, double seconds, Error *error);

// An animation never changes once it is read, so any thread may hold a reference. Both take NULL.
void animation_retain(Animation *animation);
void animation_release(Animation *animation);
