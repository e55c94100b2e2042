// Single rays on the host. The answers do not depend on the tree's layout.
#pragma once

#include "pack/pack.h"

typedef struct {
    Vec3 origin, direction;
} HostRay;

typedef struct {
    double distance; // In lengths of the direction; infinite for a miss.
    Vec3 normal;     // Geometric, of unit length, toward the ray's origin.
    Vec3 edge;       // The shortest of the triangle's.
} HostHit;

// In the packed space. Panes let the ray through, and cut-outs count as solid.
HostHit packed_scene_trace(const PackedScene *packed, HostRay ray);

// The distance to any one of the things that would stop that ray, which is quicker to find.
double packed_scene_obstacle(const PackedScene *packed, HostRay ray);

// Whether the ray is within the bounds anywhere up to the distance `limit`.
bool host_ray_meets(HostRay ray, double limit, Bounds bounds);

// The distance to what is under a point of the picture, in the scene's own space. Panes count.
double packed_scene_pick(const PackedScene *packed, Vec3 origin, Vec3 direction);
