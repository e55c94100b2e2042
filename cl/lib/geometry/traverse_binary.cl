// Traversal of the binary tree, one ray for each work-item (after Aila and Laine, 2009).
#pragma once

#include "lib/geometry/traversal.cl"

// The lanes of a warp that have reached a leaf wait for the others no longer than this.
#define MOST_NODES_IN_A_ROW 12
#define MOST_NODES_FOR_ANY_HIT 8
#define NEVER_ENTERED 0x1p127f

typedef struct {
    float3 scale, offset;
} SlabRay;

INLINE SlabRay slab_ray(Ray ray)
{
    float3 inverse = inverse_direction(ray.direction);
    return (SlabRay){.scale = inverse, .offset = -ray.origin * inverse};
}

// Centre and extent need half the min and max instructions of low and high corners, and GPUs run
// those at half the rate of multiply-adds. As integers, which order positive floats alike, many
// compare three at once.
INLINE bool enters_box(const SlabRay *ray, float3 center, float3 extent, float limit, float *entry)
{
    float3 middle = mad(center, ray->scale, ray->offset);
    int3 near = as_int3(mad(extent, -fabs(ray->scale), middle));
    int3 far = as_int3(mad(extent, fabs(ray->scale), middle));
    *entry = as_float(max(max(max(near.x, near.y), near.z), 0));
    return *entry <= as_float(min(min(min(far.x, far.y), far.z), as_int(limit))) * BOX_SLACK;
}

// Its stack is apart, so that the rest can stay in registers.
typedef struct {
    SlabRay slabs;
    ShearedRay sheared;
    Hit closest;
    uint height, child, instance;
} BinaryTraversal;

#define BINARY_STACK_SIZE (TREE_LEVELS + 2)

INLINE void binary_start(const RayQuery *query, BinaryTraversal *at, uint *stack)
{
    at->closest = no_hit_within(query->limit);
    at->slabs = slab_ray(query->ray);
    at->sheared = shear_ray(query->ray);
    stack[0] = STACK_BOTTOM;
    at->height = 1;
    at->child = at->instance = 0;
}

INLINE bool binary_has_ended(const BinaryTraversal *at)
{
    return at->child == STACK_BOTTOM;
}

INLINE void binary_descend(const Scene *scene, const RayQuery *query, BinaryTraversal *at,
                           uint *stack)
{
    float order = visits_far_first(query) ? -1.0f : 1.0f;
    float reach = query->any_hit ? at->closest.distance : query_reach(query, &at->closest);
    uint steps = query->any_hit ? MOST_NODES_FOR_ANY_HIT : MOST_NODES_IN_A_ROW;
    for (uint step = 0; at->child < CHILD_LEAF && step < steps; step++) {
        __global const float4 *node =
            (__global const float4 *)SCENE_RECORD(scene, BinaryNode, SECTION_NODES, at->child);
        float4 x = node[0], y = node[1], z = node[2];
        // The first child's extents only add a little to the second's, so they are left in.
        float3 extents = (float3)(x.z, y.z, z.z);
        float first_entry, second_entry;
        bool first = enters_box(&at->slabs, (float3)(x.x, y.x, z.x),
                                as_float3(as_uint3(extents) << 16), reach, &first_entry);
        bool second =
            enters_box(&at->slabs, (float3)(x.y, y.y, z.y), extents, reach, &second_entry);
        bool swap = (second ? second_entry * order : NEVER_ENTERED) <
                    (first ? first_entry * order : NEVER_ENTERED);
        at->child = as_uint(swap ? y.w : x.w);
        if (first && second)
            stack[at->height++] = as_uint(swap ? x.w : y.w);
        if (!first && !second)
            at->child = stack[--at->height];
    }
}

INLINE void binary_change_instance(const Scene *scene, const RayQuery *query, BinaryTraversal *at,
                                   uint *stack)
{
    Ray local_ray = query->ray;
    if (at->child == STACK_LEAVE_INSTANCE ||
        is_hidden_from(scene, at->child & CHILD_INDEX, query)) {
        at->instance = 0;
        at->child = stack[--at->height];
    } else {
        at->instance = at->child & CHILD_INDEX;
        local_ray = ray_into_instance(scene, at->instance, query->ray);
        stack[at->height++] = STACK_LEAVE_INSTANCE;
        at->child = *SCENE_RECORD(scene, uint, SECTION_ROOTS, at->instance);
    }
    at->slabs = slab_ray(local_ray);
    at->sheared = shear_ray(local_ray);
}

INLINE void binary_test_leaf(const Scene *scene, const RayQuery *query, BinaryTraversal *at,
                             uint *stack)
{
    const ShearedRay *ray = &at->sheared;
    __global const float4 *axes = (__global const float4 *)SCENE_RECORD(
        scene, LeafTriangle, SECTION_LEAVES, at->child & CHILD_INDEX);
    for (uint id = 0; !(id & TRIANGLE_LAST); axes += 3) {
        float4 last = axes[ray->axis_z];
        float3 x = axes[ray->axis_x].xyz, y = axes[ray->axis_y].xyz, z = last.xyz;
        id = as_uint(last.w);
        if (instance_deforms(scene, at->instance))
            load_deformed(scene, at->instance, id, query->ray.time, ray, &x, &y, &z);
        intersect_triangle(scene, query, ray, x, y, z, id, at->instance, &at->closest);
    }
    bool is_blocked = query->any_hit && at->closest.triangle != NO_INDEX;
    at->child = is_blocked ? STACK_BOTTOM : stack[--at->height];
}

// Some nodes, and then the leaf or the instance that they lead to.
INLINE void binary_advance(const Scene *scene, const RayQuery *query, BinaryTraversal *at,
                           uint *stack)
{
    binary_descend(scene, query, at, stack);
    if (at->child < CHILD_LEAF || binary_has_ended(at))
        return;
    if (HAS_FEATURE(FEATURE_INSTANCES) && at->child >= CHILD_INSTANCE)
        binary_change_instance(scene, query, at, stack);
    else
        binary_test_leaf(scene, query, at, stack);
}

INLINE Hit traverse_binary(const Scene *scene, const RayQuery *query)
{
    BinaryTraversal at;
    uint stack[BINARY_STACK_SIZE];
    binary_start(query, &at, stack);
    while (!binary_has_ended(&at))
        binary_advance(scene, query, &at, stack);
    return at.closest;
}
