// One version of a scene, packed and ready for devices. It never changes, and is shared by
// counting. All functions are safe from any thread.
#pragma once

#include "session/camera_setup.h"

typedef struct PreparedScene PreparedScene;

// Both take NULL.
PreparedScene *prepared_scene_retain(PreparedScene *scene);
void prepared_scene_release(PreparedScene *scene);

const Framing *prepared_scene_framing(const PreparedScene *scene);

// The distance to the first surface along a ray, in lengths of its direction; infinite for a miss.
double prepared_scene_pick(const PreparedScene *scene, Vec3 origin, Vec3 direction);
