// The ray-triangle test, which alone defines what a ray hits.
//
// It is watertight (Woop, Benthin and Wald, 2013). Its edge functions are corrected for their
// rounding errors, so a reported hit lies within a few ulps of the true triangle even at grazing
// angles. The builder pads boxes by more than that, so no tree can change the closest hit.
#pragma once

#include "lib/geometry/visibility.cl"

#define LEAST_EDGE_SUM 0x1p-96f // Below this, a triangle is seen edge on.

// A ray in the space where it runs along the third axis.
typedef struct {
    uint axis_x, axis_y, axis_z;
    float3 origin;
    float3 shear; // Minus the two slopes, and the scale of the third axis.
} ShearedRay;

INLINE ShearedRay shear_ray(Ray ray)
{
    float3 size = magnitude3(ray.direction);
    uint major = size.x > size.y ? (size.x > size.z ? 0 : 2) : (size.y > size.z ? 1 : 2);
    float3 direction = major == 0   ? ray.direction.yzx
                       : major == 1 ? ray.direction.zxy
                                    : ray.direction;
    ShearedRay sheared;
    sheared.axis_x = major == 2 ? 0 : major + 1;
    sheared.axis_y = major == 0 ? 2 : major - 1;
    sheared.axis_z = major;
    sheared.origin = major == 0 ? ray.origin.yzx : major == 1 ? ray.origin.zxy : ray.origin;
    float scale = reciprocal(direction.z);
    sheared.shear = (float3)(-direction.x * scale, -direction.y * scale, scale);
    return sheared;
}

INLINE bool signs_differ(float3 edges)
{
    return fmin(fmin(edges.x, edges.y), edges.z) < 0.0f &&
           fmax(fmax(edges.x, edges.y), edges.z) > 0.0f;
}

// `x`, `y` and `z` hold the corners' coordinates along the sheared ray's three axes. The test in
// cpu/triangle_packet.cl must round in the same way.
INLINE void intersect_triangle(const Scene *scene, const RayQuery *query, const ShearedRay *ray,
                               float3 x, float3 y, float3 z, uint id, uint instance, Hit *closest)
{
    z -= ray->origin.z;
    x = fma3(ray->shear.x, z, x - ray->origin.x);
    y = fma3(ray->shear.y, z, y - ray->origin.y);
    float3 left = x.zxy * y.yzx, right = y.zxy * x.yzx;
    float3 edges = left - right;
    if (signs_differ(edges))
        return;
    edges += product_error3(x.zxy, y.yzx, left) - product_error3(y.zxy, x.yzx, right);
    float area = edges.x + edges.y + edges.z;
    if (signs_differ(edges) || !(magnitude(area) > LEAST_EDGE_SUM))
        return;

    float3 barycentrics = edges * reciprocal(area);
    Hit hit = {.distance = dot3(barycentrics, z) * ray->shear.z,
               .barycentrics = barycentrics.yz,
               .triangle = id & TRIANGLE_INDEX,
               .instance = instance};
    if (hit.distance > 0.0f)
        offer_hit(scene, query, hit, id, closest);
}
