// The GPU layout: both children's boxes in one 64-byte node, in depth-first order.
#include "bvh/layout.h"

typedef struct {
    Forest *forest;
    const Bvh *bvh;
    const BvhGeometry *geometry;
} Writer;

static uint32_t write_leaf(const Writer *writer, const BvhNode *node)
{
    const uint32_t *items = &writer->bvh->items[node->first];
    if (!writer->geometry)
        return CHILD_INSTANCE | items[0];
    uint32_t first = (uint32_t)(writer->forest->leaves.size / sizeof(LeafTriangle));
    for (uint32_t i = 0; i < node->count; i++) {
        LeafTriangle leaf;
        for (int axis = 0; axis < 3; axis++) {
            for (int corner = 0; corner < 3; corner++)
                leaf.axis[axis].corners[corner] =
                    bvh_corner(writer->geometry, items[i], corner)[axis];
            leaf.axis[axis].id = layout_triangle_id(writer->geometry, items[i]) |
                                 (i + 1 == node->count ? TRIANGLE_LAST : 0);
        }
        buffer_append(&writer->forest->leaves, &leaf, sizeof leaf);
    }
    return CHILD_LEAF | first;
}

static void set_bounds(BinaryNode *node, size_t side, const BvhNode *child)
{
    for (int axis = 0; axis < 3; axis++) {
        float center = 0.5f * (child->low[axis] + child->high[axis]);
        float extent = MAX_OF(child->high[axis] - center, center - child->low[axis]);
        node->bounds[axis][2 * side] = center;
        node->bounds[axis][2 * side + 1] = extent * (1 + 0x1p-21f);
    }
}

// Writes a node over `count` children. Only a root has fewer than two.
// NOLINTNEXTLINE(misc-no-recursion): at most BVH_MAX_DEPTH deep
static uint32_t write_node(const Writer *writer, const BvhNode *children, size_t count)
{
    Buffer *nodes = &writer->forest->nodes;
    size_t offset = nodes->size;
    BinaryNode node = {.children = {CHILD_LEAF, CHILD_LEAF}};
    buffer_append(nodes, &node, sizeof node);
    for (size_t side = 0; side < 2; side++) {
        if (side >= count) {
            for (int axis = 0; axis < 3; axis++)
                node.bounds[axis][2 * side + 1] = -1e10f; // No ray enters a negative extent.
            continue;
        }
        const BvhNode *child = &children[side];
        set_bounds(&node, side, child);
        node.children[side] = child->count
                                  ? write_leaf(writer, child)
                                  : write_node(writer, &writer->bvh->nodes[child->first], 2);
    }
    if (!nodes->failed)
        memcpy(nodes->data + offset, &node, sizeof node);
    return (uint32_t)(offset / sizeof node);
}

bool layout_append_binary(Forest *forest, const Bvh *bvh, const BvhGeometry *geometry,
                          uint32_t *root)
{
    // Leaf 0 is a triangle without area, for missing children to point at.
    if (!forest->leaves.size) {
        LeafTriangle nothing = {
            {{.id = TRIANGLE_LAST}, {.id = TRIANGLE_LAST}, {.id = TRIANGLE_LAST}}};
        buffer_append(&forest->leaves, &nothing, sizeof nothing);
    }
    Writer writer = {forest, bvh, geometry};
    *root = bvh->node_count > 1 ? write_node(&writer, &bvh->nodes[bvh->nodes[0].first], 2)
                                : write_node(&writer, bvh->nodes, bvh->node_count);
    return !forest->nodes.failed && !forest->leaves.failed;
}
