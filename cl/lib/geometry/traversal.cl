// What the traversals of the binary and the wide tree have in common.
#pragma once

#include "lib/geometry/triangle.cl"

// Covers the part of the triangle test's error that grows with the distance along the ray.
#define BOX_SLACK (1.0f + 0x1p-19f)

// Marks on a traversal stack.
#define STACK_BOTTOM 0xffffffffU
#define STACK_LEAVE_INSTANCE 0xfffffffeU
#define TREE_LEVELS (HAS_FEATURE(FEATURE_INSTANCES) ? 2 * BVH_MAX_DEPTH : BVH_MAX_DEPTH)

// For box tests only, so it need not be exact.
INLINE float3 inverse_direction(float3 direction)
{
    uint3 sign = as_uint3(direction) & FLOAT_SIGN;
    return 1.0f / as_float3(as_uint3(max3(magnitude3(direction), 0x1p-60f)) | sign);
}

INLINE Ray ray_into_instance(const Scene *scene, uint instance, Ray ray)
{
    Affine to_object = instance_to_object(scene, instance, ray.time);
    Ray local_ray = {.origin = transform_point(&to_object, ray.origin),
                     .direction = transform_vector(&to_object, ray.direction)};
    return local_ray;
}

INLINE bool is_hidden_from(const Scene *scene, uint instance, const RayQuery *query)
{
    return HAS_FEATURE(FEATURE_HIDING) &&
           (scene_instance(scene, instance)->hidden_from & query->kind);
}

// A leaf holds a deforming triangle as it is at time 0. This gives its corners' coordinates along
// the sheared ray's three axes at another.
INLINE void load_deformed(const Scene *scene, uint instance, uint id, float time,
                          const ShearedRay *ray, float3 *x, float3 *y, float3 *z)
{
    *x = *y = *z = 0.0f;
    if ((id & TRIANGLE_INDEX) == TRIANGLE_INDEX)
        return;
    Triangle triangle = scene_triangle(scene, id & TRIANGLE_INDEX);
    float3 a = vertex_position(scene, instance, triangle.vertex[0], time);
    float3 b = vertex_position(scene, instance, triangle.vertex[1], time);
    float3 c = vertex_position(scene, instance, triangle.vertex[2], time);
    // Rounding could let a ray hit a triangle without area.
    if (max_component(magnitude3(cross3(b - a, c - a))) == 0.0f)
        return;
    *x = (float3)(component(a, ray->axis_x), component(b, ray->axis_x), component(c, ray->axis_x));
    *y = (float3)(component(a, ray->axis_y), component(b, ray->axis_y), component(c, ray->axis_y));
    *z = (float3)(component(a, ray->axis_z), component(b, ray->axis_z), component(c, ray->axis_z));
}

// What hides the sky is mostly far along the ray: walls, roofs and the ground.
INLINE bool visits_far_first(const RayQuery *query)
{
    return query->any_hit && query->limit == FAR_AWAY;
}
