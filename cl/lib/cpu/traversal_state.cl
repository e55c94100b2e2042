// One ray on its way through the 8-wide tree.
#pragma once

#include "lib/geometry/traversal.cl"
#include "lib/math/intrinsics.cl"

#define MOST_TRAVERSALS 64
#define TRAVERSAL_STACK (TREE_LEVELS * (BVH_WIDTH - 1) + BVH_WIDTH + 3)
#define BOX_SLACK_ULPS 32 // At least BOX_SLACK.

// Distances are compared as integers, which is quicker; floats then keep their order unless both
// are negative.
typedef struct {
    float scale[3], offset[3];
    uint near_bytes[3]; // Of the rows of a node's bounds. Each far row is the other of the pair.
    int max_distance, order; // The bits of `order` are flipped in each key.
    uint child, height, instance;
    ShearedRay sheared;
    Hit closest;
    RayQuery query;
    int entries[TRAVERSAL_STACK];
    uint children[TRAVERSAL_STACK];
} Traversal;

// What shear_ray gives, without a branch to mispredict.
INLINE ShearedRay shear_by_lanes(Ray ray)
{
    float3 size = magnitude3(ray.direction);
    int x_is_major = (size.x > size.y) & (size.x > size.z);
    int y_is_major = (size.x <= size.y) & (size.y > size.z);
    int major = 2 - 2 * x_is_major - y_is_major;
    int8 order =
        lanes_permuted((int8)(1, 2, 0, 1, 2, 0, 0, 0), (int8)(0, 1, 2, 2, 0, 1, 2, 2) + major);
    float8 permuted =
        as_float8(lanes_permuted(as_int8((float8)(ray.origin.xyzz, ray.direction.xyzz)),
                                 order + (int8)(0, 0, 0, 0, 4, 4, 4, 4)));
    float scale = reciprocal(permuted.s6);
    return (ShearedRay){.axis_x = order.s0,
                        .axis_y = order.s1,
                        .axis_z = major,
                        .origin = permuted.s012,
                        .shear = (float3)(-permuted.s45 * scale, scale)};
}

INLINE void traversal_set_ray(Traversal *traversal, Ray ray)
{
    float3 scale = inverse_direction(ray.direction);
    vstore3(scale, 0, traversal->scale);
    vstore3(-ray.origin * scale, 0, traversal->offset);
    vstore3((uint3)(0, 64, 128) + (as_uint3(scale) >> 31) * 32, 0, traversal->near_bytes);
    traversal->sheared = shear_by_lanes(ray);
}

INLINE void traversal_push(Traversal *traversal, uint child)
{
    traversal->entries[traversal->height] = 0;
    traversal->children[traversal->height++] = child;
}

INLINE void traversal_start(Traversal *traversal)
{
    traversal->closest = no_hit_within(traversal->query.limit);
    traversal->max_distance = as_int(query_reach(&traversal->query, &traversal->closest));
    traversal->order = visits_far_first(&traversal->query) ? 0x7ffffff8 : 0;
    traversal->child = traversal->height = traversal->instance = 0;
    traversal_push(traversal, STACK_BOTTOM);
    traversal_set_ray(traversal, traversal->query.ray);
}

INLINE void traversal_change_instance(const Scene *scene, Traversal *traversal)
{
    Ray ray = traversal->query.ray;
    traversal->instance = 0;
    if (traversal->child != STACK_LEAVE_INSTANCE &&
        !is_hidden_from(scene, traversal->child & CHILD_INDEX, &traversal->query)) {
        traversal->instance = traversal->child & CHILD_INDEX;
        ray = ray_into_instance(scene, traversal->instance, ray);
        traversal_push(traversal, STACK_LEAVE_INSTANCE);
        traversal_push(traversal, *SCENE_RECORD(scene, uint, SECTION_ROOTS, traversal->instance));
    }
    traversal_set_ray(traversal, ray);
}
