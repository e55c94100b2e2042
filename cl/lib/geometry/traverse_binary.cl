// Traversal of the binary tree, one ray for each work-item (after Aila and Laine, 2009).
#pragma once

#include "lib/geometry/traversal.cl"

// The lanes of a warp that have reached a leaf wait for the others no longer than this.
#define MOST_NODES_IN_A_ROW 8

typedef struct {
    float3 scale, offset;
} SlabRay;

INLINE SlabRay slab_ray(Ray ray)
{
    float3 inverse = inverse_direction(ray.direction);
    return (SlabRay){.scale = inverse, .offset = -ray.origin * inverse};
}

// Centre and extent need half the min and max instructions of low and high corners, and GPUs run
// those at half the rate of multiply-adds.
INLINE bool enters_box(const SlabRay *ray, float3 center, float3 extent, float limit, float *entry)
{
    float3 middle = mad(center, ray->scale, ray->offset);
    float3 near = mad(extent, -fabs(ray->scale), middle);
    float3 far = mad(extent, fabs(ray->scale), middle);
    *entry = fmax(fmax(near.x, near.y), fmax(near.z, 0.0f));
    return *entry <= fmin(fmin(far.x, far.y), fmin(far.z, limit)) * BOX_SLACK;
}

INLINE Hit traverse_binary(const Scene *scene, const RayQuery *query)
{
    Ray ray = query->ray;
    bool any_hit = query->any_hit, far_first = visits_far_first(query);
    Hit closest = no_hit_within(query->limit);
    SlabRay slabs = slab_ray(ray);
    ShearedRay sheared = shear_ray(ray);
    uint stack[TREE_LEVELS + 2];
    stack[0] = STACK_BOTTOM;
    uint height = 1, child = 0, instance = 0;

    while (child != STACK_BOTTOM) {
        float reach = any_hit ? closest.distance : query_reach(query, &closest);
        for (uint step = 0; child < CHILD_LEAF && (any_hit || step < MOST_NODES_IN_A_ROW); step++) {
            __global const float4 *node =
                (__global const float4 *)SCENE_RECORD(scene, BinaryNode, SECTION_NODES, child);
            float4 x = node[0], y = node[1], z = node[2];
            uint2 children = *(__global const uint2 *)(node + 3);
            float first_entry, second_entry;
            bool first = enters_box(&slabs, (float3)(x.x, y.x, z.x), (float3)(x.y, y.y, z.y), reach,
                                    &first_entry);
            bool second = enters_box(&slabs, (float3)(x.z, y.z, z.z), (float3)(x.w, y.w, z.w),
                                     reach, &second_entry);
            bool swap = second && (!first || (second_entry < first_entry) != far_first);
            child = swap ? children.y : children.x;
            if (first && second)
                stack[height++] = swap ? children.x : children.y;
            if (!first && !second)
                child = stack[--height];
        }
        if (child == STACK_BOTTOM)
            break;
        if (child < CHILD_LEAF)
            continue;
        if (HAS_FEATURE(FEATURE_INSTANCES) && child >= CHILD_INSTANCE) {
            Ray local_ray = ray;
            if (child == STACK_LEAVE_INSTANCE ||
                is_hidden_from(scene, child & CHILD_INDEX, query)) {
                instance = 0;
                child = stack[--height];
            } else {
                instance = child & CHILD_INDEX;
                local_ray = ray_into_instance(scene, instance, ray);
                stack[height++] = STACK_LEAVE_INSTANCE;
                child = *SCENE_RECORD(scene, uint, SECTION_ROOTS, instance);
            }
            slabs = slab_ray(local_ray);
            sheared = shear_ray(local_ray);
            continue;
        }

        __global const float4 *axes = (__global const float4 *)SCENE_RECORD(
            scene, LeafTriangle, SECTION_LEAVES, child & CHILD_INDEX);
        for (uint id = 0; !(id & TRIANGLE_LAST); axes += 3) {
            float4 last = axes[sheared.axis_z];
            float3 x = axes[sheared.axis_x].xyz, y = axes[sheared.axis_y].xyz, z = last.xyz;
            id = as_uint(last.w);
            if (instance_deforms(scene, instance))
                load_deformed(scene, instance, id, ray.time, &sheared, &x, &y, &z);
            intersect_triangle(scene, query, &sheared, x, y, z, id, instance, &closest);
        }
        child = any_hit && closest.triangle != NO_INDEX ? STACK_BOTTOM : stack[--height];
    }
    return closest;
}
