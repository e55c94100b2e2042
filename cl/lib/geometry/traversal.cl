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
    Affine to_object = load_affine(scene_instance(scene, instance)->to_object[0]);
    Ray local_ray = {.origin = transform_point(&to_object, ray.origin),
                     .direction = transform_vector(&to_object, ray.direction)};
    return local_ray;
}

// What hides the sky is mostly far along the ray: walls, roofs and the ground.
INLINE bool visits_far_first(const RayQuery *query)
{
    return query->any_hit && query->limit == FAR_AWAY;
}
