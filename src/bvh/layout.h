// Writing trees in the layouts that kernels traverse.
#pragma once

#include "bvh/bvh.h"

typedef enum { LAYOUT_BINARY, LAYOUT_WIDE, LAYOUT_COUNT } Layout;

// The nodes and leaves of any number of trees. All zeroes is empty.
typedef struct {
    Buffer nodes, leaves;
} Forest;

// Each appends a tree and sets `root` to its first node. With no `geometry`, the tree's items are
// instances. False without memory.
bool layout_append_binary(Forest *forest, const Bvh *bvh, const BvhGeometry *geometry,
                          uint32_t *root);
bool layout_append_wide(Forest *forest, const Bvh *bvh, const BvhGeometry *geometry,
                        uint32_t *root);

static inline uint32_t layout_triangle_id(const BvhGeometry *geometry, uint32_t triangle)
{
    uint32_t flags = geometry->materials[geometry->triangles[triangle].material].flags;
    return triangle | (flags & MATERIAL_SEE_THROUGH ? TRIANGLE_SEE_THROUGH : 0);
}
