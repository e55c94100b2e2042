// Traversal of the 8-wide tree for CPUs: one ray against eight boxes or four triangles at a time.
//
// Many rays take turns, one step each. A step has no branch to mispredict, and the steps of
// several rays overlap in the core, as do their waits for memory.
#pragma once

#include "lib/lanes.cl"
#include "lib/triangle.cl"

#define MOST_WALKS 64
#define WALK_STACK (TREE_LEVELS * (BVH_WIDTH - 1) + BVH_WIDTH + 3)
#define BOX_SLACK_ULPS 32 // At least BOX_SLACK.

// One ray on its way through the tree. Distances are compared as integers, which is quicker; floats
// then keep their order unless both are negative.
typedef struct {
    float scale[3], offset[3];
    uint near_bytes[3]; // Of the rows of a node's bounds. Each far row is the other of the pair.
    int reach, order;   // The bits of `order` are flipped in each key.
    uint child, height, instance;
    ShearedRay sheared;
    Hit closest;
    Query query;
    int entries[WALK_STACK];
    uint children[WALK_STACK];
} Walk;

// What shear_ray gives, without a branch to mispredict.
INLINE ShearedRay shear_by_lanes(Ray ray)
{
    float3 size = magnitude3(ray.direction);
    int x_leads = (size.x > size.y) & (size.x > size.z),
        y_leads = (size.x <= size.y) & (size.y > size.z);
    int major = 2 - 2 * x_leads - y_leads;
    int8 order =
        lanes_permuted((int8)(1, 2, 0, 1, 2, 0, 0, 0), (int8)(0, 1, 2, 2, 0, 1, 2, 2) + major);
    float8 turned = as_float8(lanes_permuted(as_int8((float8)(ray.origin.xyzz, ray.direction.xyzz)),
                                             order + (int8)(0, 0, 0, 0, 4, 4, 4, 4)));
    float scale = reciprocal(turned.s6);
    return (ShearedRay){order.s0, order.s1, major, turned.s012,
                        (float3)(-turned.s45 * scale, scale)};
}

INLINE void walk_aim(Walk *walk, Ray ray)
{
    float3 scale = inverse_direction(ray.direction);
    vstore3(scale, 0, walk->scale);
    vstore3(-ray.origin * scale, 0, walk->offset);
    vstore3((uint3)(0, 64, 128) + (as_uint3(scale) >> 31) * 32, 0, walk->near_bytes);
    walk->sheared = shear_by_lanes(ray);
}

INLINE void walk_push(Walk *walk, uint child)
{
    walk->entries[walk->height] = 0;
    walk->children[walk->height++] = child;
}

INLINE void walk_start(Walk *walk)
{
    walk->closest = no_hit_within(walk->query.limit);
    walk->reach = as_int(walk->query.limit);
    walk->order = looks_far_first(&walk->query) ? 0x7ffffff8 : 0;
    walk->child = walk->height = walk->instance = 0;
    walk_push(walk, STACK_BOTTOM);
    walk_aim(walk, walk->query.ray);
}

INLINE int8 plane_distances(const Walk *walk, ScenePage node, int axis, uint side)
{
#pragma OPENCL FP_CONTRACT ON
    float8 planes = *(__global const float8 *)(node + (walk->near_bytes[axis] ^ side * 32));
    return as_int8(planes * walk->scale[axis] + walk->offset[axis]);
}

// For each child the distance at which the ray enters it, with its lane in the low bits; or -1.
INLINE int8 enter_children(const Scene *scene, const Walk *walk)
{
    ScenePage node = (ScenePage)SCENE_RECORD(scene, WideNode, SECTION_NODES, walk->child);
    int8 entry = 0, exit = walk->reach;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        int8 near = plane_distances(walk, node, axis, 0),
             far = plane_distances(walk, node, axis, 1);
        entry = LANE_MAX(entry, near);
        exit = LANE_MIN(exit, far);
    }
    return ((entry & ~7) ^ walk->order) | (int8)(0, 1, 2, 3, 4, 5, 6, 7) |
           (entry - BOX_SLACK_ULPS > exit);
}

INLINE void stack_children(const Scene *scene, Walk *walk, int8 sorted_keys)
{
    __global const WideNode *node = SCENE_RECORD(scene, WideNode, SECTION_NODES, walk->child);
    uint height = walk->height;
    store_lanes(sorted_keys, walk->entries + height);
    store_lanes(lanes_permuted(*(__global const int8 *)node->children, sorted_keys),
                walk->children + height);
    walk->height = height + BVH_WIDTH - popcount(lane_mask8(sorted_keys));
}

// Triangles of a packet that a ray meets within its reach.
typedef struct {
    float distances[BVH_LEAF_SIZE], weights[2][BVH_LEAF_SIZE];
    uint ids[BVH_LEAF_SIZE];
    Walk *walk;
    uint lanes;
} ALIGNED Finds;

// Not as a negation, which Oclgrind gets wrong for vectors of comparisons.
INLINE int4 signs_agree(const float4 edges[3])
{
    float4 lowest = LANE_MIN(edges[0], edges[1]), highest = LANE_MAX(edges[0], edges[1]);
    return (LANE_MIN(lowest, edges[2]) >= 0.0f) | (LANE_MAX(highest, edges[2]) <= 0.0f);
}

// The arithmetic of intersect_triangle, operation for operation, on four triangles at once.
INLINE void meet_packet(const Scene *scene, Walk *walk, Finds *finds)
{
    __global const LeafPacket *packet =
        SCENE_RECORD(scene, LeafPacket, SECTION_LEAVES, walk->child & CHILD_INDEX);
    const ShearedRay *ray = &walk->sheared;
    __global const float4 *xs = (__global const float4 *)packet->corners[ray->axis_x];
    __global const float4 *ys = (__global const float4 *)packet->corners[ray->axis_y];
    __global const float4 *zs = (__global const float4 *)packet->corners[ray->axis_z];
    float4 x[3], y[3], z[3], rough[3], edges[3];
#pragma unroll
    for (int corner = 0; corner < 3; corner++) {
        z[corner] = zs[corner] - ray->origin.z;
        x[corner] = fma((float4)(ray->shear.x), z[corner], xs[corner] - ray->origin.x);
        y[corner] = fma((float4)(ray->shear.y), z[corner], ys[corner] - ray->origin.y);
    }
#pragma unroll
    for (int edge = 0; edge < 3; edge++) {
        int from = (edge + 2) % 3, to = (edge + 1) % 3;
        float4 left = x[from] * y[to], right = y[from] * x[to];
        rough[edge] = left - right;
        edges[edge] = rough[edge] + (fma(x[from], y[to], -left) - fma(y[from], x[to], -right));
    }
    float4 area = edges[0] + edges[1] + edges[2], scale = reciprocal4(area);
    float4 first = edges[0] * scale, second = edges[1] * scale, third = edges[2] * scale;
    float4 distances = (first * z[0] + second * z[1] + third * z[2]) * ray->shear.z;
    int4 ids = *(__global const int4 *)packet->ids;
    int4 met = signs_agree(rough) & signs_agree(edges) & (ids >= 0) &
               (fabs(area) > LEAST_EDGE_SUM) & (distances > 0.0f) &
               (distances <= as_float(walk->reach));
    *(float4 *)finds->distances = distances;
    *(float4 *)finds->weights[0] = second;
    *(float4 *)finds->weights[1] = third;
    *(int4 *)finds->ids = ids;
    finds->walk = walk;
    finds->lanes = lane_mask4(met);
}

INLINE void take_finds(const Scene *scene, const Finds *finds)
{
    Walk *walk = finds->walk;
    uint lanes = finds->lanes;
    do {
        uint lane = lowest_lane(lanes), id = finds->ids[lane];
        Hit hit = {finds->distances[lane],
                   (float2)(finds->weights[0][lane], finds->weights[1][lane]), id & TRIANGLE_INDEX,
                   walk->instance};
        offer_hit(scene, &walk->query, hit, id, &walk->closest);
        lanes &= lanes - 1;
    } while (lanes);

    if (walk->query.any_hit) {
        walk->height = walk->closest.triangle != NO_INDEX ? 1 : walk->height;
        return;
    }
    // Drops what lies beyond the hit.
    int reach = as_int(walk->closest.distance);
    uint kept = 1, height = walk->height;
    for (uint place = 1; place < height; place++) {
        int entry = walk->entries[place];
        walk->entries[kept] = entry;
        walk->children[kept] = walk->children[place];
        kept += entry - (BOX_SLACK_ULPS + BVH_WIDTH) <= reach;
    }
    walk->reach = reach;
    walk->height = kept;
}

INLINE void change_space(const Scene *scene, Walk *walk)
{
    Ray ray = walk->query.ray;
    walk->instance = 0;
    if (walk->child != STACK_LEAVE_INSTANCE) {
        walk->instance = walk->child & CHILD_INDEX;
        ray = ray_into_instance(scene, walk->instance, ray);
        walk_push(walk, STACK_LEAVE_INSTANCE);
        walk_push(walk, *SCENE_RECORD(scene, uint, SECTION_ROOTS, walk->instance));
    }
    walk_aim(walk, ray);
}

// In short loops, since a core overlaps more rounds of those than of one long chain.
INLINE void visit_nodes(const Scene *scene, Walk **walks, uint count)
{
    int8 keys[MOST_WALKS];
    for (uint i = 0; i < count; i++)
        keys[i] = enter_children(scene, walks[i]);
    for (uint i = 0; i < count; i++)
        stack_children(scene, walks[i], lanes_sorted(keys[i]));
}

INLINE void visit_leaves(const Scene *scene, Walk **walks, uint count)
{
    Finds finds[MOST_WALKS];
    uint found = 0;
    for (uint i = 0; i < count; i++) {
        if (HAS_FEATURE(FEATURE_INSTANCES) && walks[i]->child >= CHILD_INSTANCE) {
            change_space(scene, walks[i]);
            continue;
        }
        meet_packet(scene, walks[i], &finds[found]);
        found += finds[found].lanes != 0;
    }
    for (uint i = 0; i < found; i++)
        take_finds(scene, &finds[i]);
}

// The walks that wait at a node, and those that wait at a leaf or an instance.
typedef struct {
    Walk *at_nodes[MOST_WALKS + 1], *at_leaves[MOST_WALKS + 1];
} Turns;

// Moves each walk on to its next child, and appends it to the list for that unless it is done.
INLINE void take_next_children(const Scene *scene, Walk **walks, uint count, Turns *turns,
                               uint *nodes, uint *leaves)
{
    for (uint i = 0; i < count; i++) {
        Walk *walk = walks[i];
        uint child = walk->children[--walk->height];
        walk->child = child;
        turns->at_nodes[*nodes] = turns->at_leaves[*leaves] = walk;
        fetch_ahead(SCENE_RECORD(scene, WideNode, SECTION_NODES, child < CHILD_LEAF ? child : 0),
                    sizeof(WideNode));
        *nodes += child < CHILD_LEAF;
        *leaves += (int)child < (int)STACK_BOTTOM;
    }
}

// Answers each walk's query in its `closest`.
INLINE void traverse_together(const Scene *scene, Walk **walks, uint count)
{
    Turns turns;
    uint nodes = count, leaves = 0;
    for (uint i = 0; i < count; i++)
        walk_start(turns.at_nodes[i] = walks[i]);
    while (nodes + leaves) {
        visit_nodes(scene, turns.at_nodes, nodes);
        count = nodes;
        nodes = 0;
        take_next_children(scene, turns.at_nodes, count, &turns, &nodes, &leaves);
        // Leaves wait until there are enough of them to be worth the loops.
        if (leaves < nodes)
            continue;
        for (uint i = 0; i < leaves; i++)
            fetch_ahead(SCENE_RECORD(scene, LeafPacket, SECTION_LEAVES,
                                     turns.at_leaves[i]->child & CHILD_INDEX),
                        sizeof(LeafPacket));
        visit_leaves(scene, turns.at_leaves, leaves);
        count = leaves;
        leaves = 0;
        take_next_children(scene, turns.at_leaves, count, &turns, &nodes, &leaves);
    }
}

INLINE Hit traverse_wide(const Scene *scene, const Query *query)
{
    Walk walk, *list = &walk;
    walk.query = *query;
    traverse_together(scene, &list, 1);
    return walk.closest;
}
