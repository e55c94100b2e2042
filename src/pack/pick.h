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
    bool is_back;    // Of the triangle.
    uint32_t material;
} HostHit;

// In the packed space. Panes let the ray through, and so does alpha, by a chance that the ray
// decides.
HostHit packed_scene_trace(const PackedScene *packed, HostRay ray);

// The distance to any one of the things that would stop that ray, which is quicker to find.
double packed_scene_obstacle(const PackedScene *packed, HostRay ray);

typedef struct {
    uint32_t solid;
    bool leaves;
} SolidCrossing;

// Lists the first boundaries of solids along a ray, through all else, and counts them.
size_t packed_scene_cross_solids(const PackedScene *packed, HostRay ray, SolidCrossing *crossings,
                                 size_t most);

// Lists the solids around a point, as a path does, and tells whether there are any.
bool packed_scene_media_at(const PackedScene *packed, Vec3 position, uint32_t smallest[4]);

// What a camera's ray shows. Panes count; faces that are culled or mostly clear do not.
HostHit packed_scene_look(const PackedScene *packed, HostRay ray);

// Whether a camera's ray meets anything, however clear, up to this distance.
bool packed_scene_meets_anything(const PackedScene *packed, HostRay ray, double limit);

// Whether the ray is within the bounds anywhere up to the distance `limit`.
bool host_ray_meets(HostRay ray, double limit, Bounds bounds);

// The distance to what a camera's ray shows, in the scene's own space.
double packed_scene_pick(const PackedScene *packed, Vec3 origin, Vec3 direction);
