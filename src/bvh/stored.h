// Reading trees that have been written in either layout.
#pragma once

#include "bvh/layout.h"

typedef struct {
    Layout layout;
    ChunkedArray *nodes, *leaves;
} StoredForest;

// One of a leaf's triangles. Where that has no area or has been removed, its corners are all zero.
typedef struct {
    uint32_t id; // Without TRIANGLE_LAST. All bits of TRIANGLE_INDEX are set where there is none.
    Lanes corners[3];
} StoredTriangle;

static inline size_t stored_width(Layout layout)
{
    return layout == LAYOUT_WIDE ? BVH_WIDTH : 2;
}

// `node` is a WideNode or a BinaryNode.
static inline uint32_t stored_child(Layout layout, const void *node, size_t lane)
{
    return layout == LAYOUT_WIDE ? ((const WideNode *)node)->children[lane]
                                 : ((const BinaryNode *)node)->axis[lane].child;
}

// Along one axis, the bounds of the four children from `first_lane` on, or of both.
static inline Box stored_planes(Layout layout, const void *node, size_t first_lane, int axis)
{
    Box planes;
    if (layout == LAYOUT_WIDE) {
        memcpy(&planes.low, &((const WideNode *)node)->bounds[axis][0][first_lane], sizeof(Lanes));
        memcpy(&planes.high, &((const WideNode *)node)->bounds[axis][1][first_lane], sizeof(Lanes));
        return planes;
    }
    const float *middles = ((const BinaryNode *)node)->axis[axis].centers;
    const uint16_t *halves = ((const BinaryNode *)node)->axis[axis].extents;
    Lanes centers = {middles[0], middles[1]};
    Lanes extents = {float_from_bits((uint32_t)halves[0] << 16),
                     float_from_bits((uint32_t)halves[1] << 16)};
    // Rounding is monotonic, so centre and extent never give less than the floats they came from.
    return (Box){.low = centers - extents, .high = centers + extents};
}

// No smaller than the box that was written.
static inline Box stored_box(Layout layout, const void *node, size_t lane)
{
    Box box = {0};
    for (int axis = 0; axis < 3; axis++) {
        Box planes = stored_planes(layout, node, lane / LANE_COUNT * LANE_COUNT, axis);
        box.low[axis] = planes.low[lane % LANE_COUNT];
        box.high[axis] = planes.high[lane % LANE_COUNT];
    }
    return box;
}

static inline const void *stored_node(Layout layout, const ChunkedArray *nodes, uint32_t index)
{
    return layout == LAYOUT_WIDE ? chunked_item(nodes, index, sizeof(WideNode))
                                 : chunked_item(nodes, index, sizeof(BinaryNode));
}

// Reads the leaf's triangle at `lane`, and tells whether another lane follows.
static inline bool stored_triangle(Layout layout, const ChunkedArray *leaves, uint32_t leaf,
                                   size_t lane, StoredTriangle *triangle)
{
    if (layout == LAYOUT_WIDE) {
        const LeafPacket *packet = CHUNKED_ITEM(leaves, LeafPacket, leaf);
        triangle->id = packet->ids[lane] & ~TRIANGLE_LAST;
        for (int i = 0; i < 3; i++)
            triangle->corners[i] = (Lanes){packet->corners[0][i][lane], packet->corners[1][i][lane],
                                           packet->corners[2][i][lane], 0};
        return lane + 1 < BVH_LEAF_SIZE;
    }
    const LeafTriangle *record = CHUNKED_ITEM(leaves, LeafTriangle, leaf + lane);
    triangle->id = record->axis[0].id & ~TRIANGLE_LAST;
    for (int i = 0; i < 3; i++)
        triangle->corners[i] = (Lanes){record->axis[0].corners[i], record->axis[1].corners[i],
                                       record->axis[2].corners[i], 0};
    return !(record->axis[0].id & TRIANGLE_LAST);
}

static inline bool stored_triangle_exists(const StoredTriangle *triangle)
{
    return (triangle->id & TRIANGLE_INDEX) != TRIANGLE_INDEX;
}
