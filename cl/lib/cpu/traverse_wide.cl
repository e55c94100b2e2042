// Traversal of the 8-wide tree for CPUs: one ray against eight boxes or four triangles at a time.
//
// Many rays take turns, one step each. A step has no branch to mispredict, and the steps of
// several rays overlap in the core, as do their waits for memory.
#pragma once

#include "lib/cpu/triangle_packet.cl"

INLINE int8 plane_distances(const Traversal *traversal, ScenePage node, int axis, uint side)
{
#pragma OPENCL FP_CONTRACT ON
    float8 planes = *(__global const float8 *)(node + (traversal->near_bytes[axis] ^ side * 32));
    return as_int8(planes * traversal->scale[axis] + traversal->offset[axis]);
}

// For each child the distance at which the ray enters it, with its lane in the low bits; or -1.
INLINE int8 enter_children(const Scene *scene, const Traversal *traversal)
{
    ScenePage node = (ScenePage)SCENE_RECORD(scene, WideNode, SECTION_NODES, traversal->child);
    int8 entry = 0, exit = traversal->max_distance;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        int8 near = plane_distances(traversal, node, axis, 0);
        int8 far = plane_distances(traversal, node, axis, 1);
        entry = LANE_MAX(entry, near);
        exit = LANE_MIN(exit, far);
    }
    return ((entry & ~7) ^ traversal->order) | (int8)(0, 1, 2, 3, 4, 5, 6, 7) |
           (entry - BOX_SLACK_ULPS > exit);
}

INLINE void stack_children(const Scene *scene, Traversal *traversal, int8 sorted_keys)
{
    __global const WideNode *node = SCENE_RECORD(scene, WideNode, SECTION_NODES, traversal->child);
    uint height = traversal->height;
    store_lanes(sorted_keys, traversal->entries + height);
    store_lanes(lanes_permuted(*(__global const int8 *)node->children, sorted_keys),
                traversal->children + height);
    traversal->height = height + BVH_WIDTH - popcount(lane_mask8(sorted_keys));
}

// In short loops, since a core overlaps more rounds of those than of one long chain.
INLINE void visit_nodes(const Scene *scene, Traversal **traversals, uint count)
{
    int8 keys[MOST_TRAVERSALS];
    for (uint i = 0; i < count; i++)
        keys[i] = enter_children(scene, traversals[i]);
    for (uint i = 0; i < count; i++)
        stack_children(scene, traversals[i], lanes_sorted(keys[i]));
}

INLINE void visit_leaves(const Scene *scene, Traversal **traversals, uint count)
{
    PacketHits hits[MOST_TRAVERSALS];
    uint found = 0;
    for (uint i = 0; i < count; i++) {
        if (HAS_FEATURE(FEATURE_INSTANCES) && traversals[i]->child >= CHILD_INSTANCE) {
            traversal_change_instance(scene, traversals[i]);
            continue;
        }
        intersect_packet(scene, traversals[i], &hits[found]);
        found += hits[found].lanes != 0;
    }
    for (uint i = 0; i < found; i++)
        offer_packet_hits(scene, &hits[i]);
}

// The traversals that wait at a node, and those that wait at a leaf or an instance.
typedef struct {
    Traversal *at_nodes[MOST_TRAVERSALS + 1], *at_leaves[MOST_TRAVERSALS + 1];
} TraversalQueues;

// Moves each traversal on to its next child, and appends it to the list for that unless it is done.
INLINE void take_next_children(const Scene *scene, Traversal **traversals, uint count,
                               TraversalQueues *queues, uint *nodes, uint *leaves)
{
    for (uint i = 0; i < count; i++) {
        Traversal *traversal = traversals[i];
        uint child = traversal->children[--traversal->height];
        traversal->child = child;
        queues->at_nodes[*nodes] = queues->at_leaves[*leaves] = traversal;
        prefetch_record(
            SCENE_RECORD(scene, WideNode, SECTION_NODES, child < CHILD_LEAF ? child : 0),
            sizeof(WideNode));
        *nodes += child < CHILD_LEAF;
        *leaves += (int)child < (int)STACK_BOTTOM;
    }
}

// Answers each traversal's query in its `closest`.
INLINE void traverse_together(const Scene *scene, Traversal **traversals, uint count)
{
    TraversalQueues queues;
    uint nodes = count, leaves = 0;
    for (uint i = 0; i < count; i++) {
        queues.at_nodes[i] = traversals[i];
        traversal_start(traversals[i]);
    }
    while (nodes + leaves) {
        visit_nodes(scene, queues.at_nodes, nodes);
        count = nodes;
        nodes = 0;
        take_next_children(scene, queues.at_nodes, count, &queues, &nodes, &leaves);
        // Leaves wait until there are enough of them to be worth the loops.
        if (leaves < nodes)
            continue;
        for (uint i = 0; i < leaves; i++)
            prefetch_record(SCENE_RECORD(scene, LeafPacket, SECTION_LEAVES,
                                         queues.at_leaves[i]->child & CHILD_INDEX),
                            sizeof(LeafPacket));
        visit_leaves(scene, queues.at_leaves, leaves);
        count = leaves;
        leaves = 0;
        take_next_children(scene, queues.at_leaves, count, &queues, &nodes, &leaves);
    }
}

OUT_OF_LINE void traverse_alone(const Scene *restrict scene, Traversal *traversal)
{
    traverse_together(scene, &traversal, 1);
}

INLINE Hit traverse_wide(const Scene *scene, const RayQuery *query)
{
    Traversal traversal;
    traversal.query = *query;
    traverse_alone(scene, &traversal);
    return traversal.closest;
}
