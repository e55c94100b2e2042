// The ray-triangle test, which alone defines what a ray hits.
//
// It is watertight (Woop, Benthin and Wald, 2013). Its edge functions are corrected for their
// rounding errors, so a reported hit lies within a few ulps of the true triangle even at grazing
// angles. The builder pads boxes by more than that, so no tree can change the closest hit.
#pragma once

#include "lib/material.cl"
#include "shared/bvh_types.h"

// Covers the part of the error that grows with the distance along the ray.
#define BOX_SLACK (1.0f + 0x1p-19f)
#define LEAST_EDGE_SUM 0x1p-96f // Below this, a triangle is seen edge on.

typedef struct {
    float distance; // In lengths of the ray's direction.
    float2 weights; // Of the second and third corner.
    uint triangle;  // NO_INDEX for a miss.
    uint instance;
} Hit;

// Without its distance.
INLINE float4 hit_packed(Hit hit)
{
    return (float4)(hit.weights, as_float(hit.triangle), as_float(hit.instance));
}

// What a traversal looks for: the closest hit within `limit` or, with `any_hit`, whichever it
// finds first. Hits up to `passed` do not count, which lets a ray go on without a new origin.
typedef struct {
    Ray ray;
    float limit;
    bool any_hit;
    Hit passed;
} Query;

// Of two hits at one distance, the lower instance and then triangle index comes first.
INLINE bool comes_before(const Hit *first, const Hit *second)
{
    bool wins_tie = first->instance == second->instance ? first->triangle < second->triangle
                                                        : first->instance < second->instance;
    return first->distance < second->distance || (first->distance == second->distance && wins_tie);
}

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

// For box tests only, so it need not be exact.
INLINE float3 inverse_direction(float3 direction)
{
    uint3 sign = as_uint3(direction) & FLOAT_SIGN;
    return 1.0f / as_float3(as_uint3(max3(magnitude3(direction), 0x1p-60f)) | sign);
}

INLINE Ray ray_into_instance(const Scene *scene, uint instance, Ray ray)
{
    Affine to_object = load_affine(scene_instance(scene, instance)->to_object[0]);
    Ray local_ray = {transform_point(&to_object, ray.origin),
                     transform_vector(&to_object, ray.direction)};
    return local_ray;
}

// A random number for the ray that needs no sampler. The shifts drop the signs of zeroes.
INLINE uint ray_key(Ray ray)
{
    uint3 bits = (as_uint3(ray.direction) << 1) + (as_uint3(ray.origin) << 1) * 0x9e3779b9U;
    return mix_bits(mix_bits(mix_bits(bits.x) + bits.y) + bits.z);
}

// Depends on ray and triangle alone, never on the order in which the tree offers them.
INLINE float hit_random(uint key, const Hit *hit)
{
    return unit_from_bits(mix_bits(mix_bits(key + hit->triangle) + hit->instance));
}

INLINE bool stops_ray(const Scene *scene, Ray ray, const Hit *hit)
{
    Triangle triangle = scene_triangle(scene, hit->triangle);
    __global const Material *material = scene_material(scene, triangle.material);
    if (HAS_FEATURE(FEATURE_CULLING) && (material->flags & MATERIAL_CULLED)) {
        Surface surface = surface_at(scene, hit->instance, hit->triangle, (float2)(0.0f));
        if (dot3(scene->viewpoint.xyz - surface.position * scene->viewpoint.w, surface.normal) <
            0.0f)
            return false;
    }
    return !HAS_FEATURE(FEATURE_ALPHA) ||
           !(material->flags & (MATERIAL_ALPHA_MASK | MATERIAL_ALPHA_BLEND)) ||
           hit_random(ray_key(ray), hit) <
               material_coverage(scene, material, triangle, hit->weights);
}

INLINE float3 fma3(float3 a, float3 b, float3 c)
{
    return (float3)(fma(a.x, b.x, c.x), fma(a.y, b.y, c.y), fma(a.z, b.z, c.z));
}

INLINE bool signs_differ(float3 edges)
{
    return fmin(fmin(edges.x, edges.y), edges.z) < 0.0f &&
           fmax(fmax(edges.x, edges.y), edges.z) > 0.0f;
}

// Replaces `closest` if this hit is nearer, and counts.
INLINE void offer_hit(const Scene *scene, const Query *query, Hit hit, uint id, Hit *closest)
{
    if (comes_before(&hit, closest) &&
        (!HAS_FEATURE(FEATURE_PANES) || comes_before(&query->passed, &hit)) &&
        (!HAS_FEATURE(FEATURE_ALPHA | FEATURE_CULLING) || !(id & TRIANGLE_SEE_THROUGH) ||
         stops_ray(scene, query->ray, &hit)))
        *closest = hit;
}

// `x`, `y` and `z` hold the corners' coordinates along the sheared ray's three axes. meet_packet in
// traverse_wide.cl must round in the same way.
INLINE void intersect_triangle(const Scene *scene, const Query *query, const ShearedRay *ray,
                               float3 x, float3 y, float3 z, uint id, uint instance, Hit *closest)
{
    z -= ray->origin.z;
    x = fma3(ray->shear.x, z, x - ray->origin.x);
    y = fma3(ray->shear.y, z, y - ray->origin.y);
    float3 left = x.zxy * y.yzx, right = y.zxy * x.yzx;
    float3 edges = left - right;
    if (signs_differ(edges))
        return;
    edges += fma3(x.zxy, y.yzx, -left) - fma3(y.zxy, x.yzx, -right);
    float area = edges.x + edges.y + edges.z;
    if (signs_differ(edges) || !(magnitude(area) > LEAST_EDGE_SUM))
        return;

    float3 weights = edges * reciprocal(area);
    Hit hit = {dot3(weights, z) * ray->shear.z, weights.yz, id & TRIANGLE_INDEX, instance};
    if (hit.distance > 0.0f)
        offer_hit(scene, query, hit, id, closest);
}

INLINE Hit no_hit_within(float distance)
{
    Hit hit = {distance, (float2)(0.0f), NO_INDEX, NO_INDEX};
    return hit;
}

INLINE Query query_start(Ray ray, float limit, bool any_hit)
{
    Query query = {ray, limit, any_hit, no_hit_within(0.0f)};
    return query;
}

// What hides the sky is mostly far along the ray: walls, roofs and the ground.
INLINE bool looks_far_first(const Query *query)
{
    return query->any_hit && query->limit == FAR_AWAY;
}

// Marks on a traversal stack.
#define STACK_BOTTOM 0xffffffffU
#define STACK_LEAVE_INSTANCE 0xfffffffeU
#define TREE_LEVELS (HAS_FEATURE(FEATURE_INSTANCES) ? 2 * BVH_MAX_DEPTH : BVH_MAX_DEPTH)
