// Single rays on the host. The answers do not depend on the tree's layout.
#pragma once

#include "pack/pack.h"

typedef struct {
    double distance; // In lengths of the direction; infinite for a miss.
    Vec3 normal;     // Geometric, of unit length, toward the ray's origin.
    Vec3 edge;       // The shortest of the triangle's.
} HostHit;

// In the packed space. Panes let the ray through, and cut-outs count as solid.
HostHit packed_scene_trace(const PackedScene *packed, Vec3 origin, Vec3 direction);

// The distance to what is under a point of the picture, in the scene's own space. Panes count.
double packed_scene_pick(const PackedScene *packed, Vec3 origin, Vec3 direction);
