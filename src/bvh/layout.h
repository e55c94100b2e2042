// Writing trees in the layouts that kernels traverse.
#pragma once

#include <string.h>

#include "bvh/bvh.h"

typedef enum { LAYOUT_BINARY, LAYOUT_WIDE, LAYOUT_COUNT } Layout;

// The nodes and leaves of any number of trees, to be put behind those that there are already.
typedef struct {
    Buffer nodes, leaves;
    uint32_t first_node, first_leaf;
} Forest;

// What a tree's items are: with neither of these, instances.
typedef struct {
    const BvhGeometry *geometry; // Triangles.
    const uint32_t *roots;       // Other trees.
} LayoutItems;

// Each appends a tree and sets `root` to its first node. False without memory.
bool layout_append_binary(Forest *forest, const Bvh *bvh, LayoutItems items, uint32_t *root);
bool layout_append_wide(Forest *forest, const Bvh *bvh, LayoutItems items, uint32_t *root);

// The child that stands for an item other than a triangle.
static inline uint32_t layout_link(LayoutItems items, uint32_t item)
{
    return items.roots ? items.roots[item] : CHILD_INSTANCE | item;
}

static inline uint32_t layout_triangle_id(const BvhGeometry *geometry, uint32_t triangle)
{
    uint32_t material = CHUNKED_ITEM(geometry->triangles, Triangle, triangle)->material;
    uint32_t flags = geometry->materials[solid_material(material)].flags;
    return triangle | (flags & MATERIAL_SEE_THROUGH ? TRIANGLE_SEE_THROUGH : 0);
}

// A missing child points at leaf 0, which is empty, and has bounds that no ray enters.
#define CHILD_MISSING CHILD_LEAF

static inline void binary_set_child(BinaryNode *node, size_t side, uint32_t child, Box box)
{
    bool is_missing = child == CHILD_MISSING;
    node->axis[side].child = child;
    for (int axis = 0; axis < 3; axis++) {
        float center = 0.5f * (box.low[axis] + box.high[axis]);
        float extent = MAX_OF(box.high[axis] - center, center - box.low[axis]);
        extent = is_missing ? -1e10f : extent * (1 + 0x1p-21f);
        node->axis[axis].centers[side] = is_missing ? 0 : center;
        node->axis[axis].extents[side] = (uint16_t)((float_bits(extent) + 0xffff) >> 16);
    }
}

static inline void wide_set_child(WideNode *node, size_t lane, uint32_t child, Box box)
{
    bool is_missing = child == CHILD_MISSING;
    node->children[lane] = child;
    for (int axis = 0; axis < 3; axis++) {
        node->bounds[axis][0][lane] = is_missing ? 1e18f : box.low[axis];
        node->bounds[axis][1][lane] = is_missing ? -1e18f : box.high[axis];
    }
}

static inline void binary_set_triangle(LeafTriangle *leaf, uint32_t id, const Lanes corners[3])
{
    for (int axis = 0; axis < 3; axis++) {
        leaf->axis[axis].id = id;
        for (int corner = 0; corner < 3; corner++)
            leaf->axis[axis].corners[corner] = corners[corner][axis];
    }
}

static inline void wide_set_triangle(LeafPacket *packet, size_t lane, uint32_t id,
                                     const Lanes corners[3])
{
    packet->ids[lane] = id;
    for (int axis = 0; axis < 3; axis++)
        for (int corner = 0; corner < 3; corner++)
            packet->corners[axis][corner][lane] = corners[corner][axis];
}
