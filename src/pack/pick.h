// Finding what is under a point of the picture, on the host.
#pragma once

#include "pack/pack.h"

// The distance to the first triangle along a ray in the scene's own space, in lengths of
// `direction`; infinite for a miss. Cut-outs count as solid. This never reaches the film.
double packed_scene_pick(const PackedScene *packed, Vec3 origin, Vec3 direction);
