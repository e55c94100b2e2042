// The GPU layout: both children's boxes in one 64-byte node, in depth-first order.
#include "bvh/layout.h"

typedef struct {
    Forest *forest;
    const Bvh *bvh;
    LayoutItems items;
} Writer;

static uint32_t write_leaf(const Writer *writer, const BvhNode *node)
{
    const uint32_t *items = &writer->bvh->items[node->first];
    const BvhGeometry *geometry = writer->items.geometry;
    if (!geometry)
        return layout_link(writer->items, items[0]);
    Forest *forest = writer->forest;
    uint32_t first = forest->first_leaf + (uint32_t)(forest->leaves.size / sizeof(LeafTriangle));
    for (uint32_t i = 0; i < node->count; i++) {
        Lanes corners[3];
        bvh_load_corners(geometry, items[i], corners);
        uint32_t last = i + 1 == node->count ? TRIANGLE_LAST : 0;
        LeafTriangle leaf;
        binary_set_triangle(&leaf, layout_triangle_id(geometry, items[i]) | last, corners);
        buffer_append(&forest->leaves, &leaf, sizeof leaf);
    }
    return CHILD_LEAF | first;
}

// Writes a node over `count` children. Only a root has fewer than two.
// NOLINTNEXTLINE(misc-no-recursion): at most BVH_MAX_DEPTH deep
static uint32_t write_node(const Writer *writer, const BvhNode *children, size_t count)
{
    Buffer *nodes = &writer->forest->nodes;
    size_t offset = nodes->size;
    BinaryNode node = {0};
    buffer_append(nodes, &node, sizeof node);
    for (size_t side = 0; side < 2; side++) {
        if (side >= count) {
            binary_set_child(&node, side, CHILD_MISSING, box_empty());
            continue;
        }
        const BvhNode *child = &children[side];
        uint32_t written = child->count ? write_leaf(writer, child)
                                        : write_node(writer, &writer->bvh->nodes[child->first], 2);
        binary_set_child(&node, side, written, bvh_node_box(child));
    }
    if (!nodes->failed)
        memcpy(nodes->data + offset, &node, sizeof node);
    return writer->forest->first_node + (uint32_t)(offset / sizeof node);
}

bool layout_append_binary(Forest *forest, const Bvh *bvh, LayoutItems items, uint32_t *root)
{
    // Leaf 0 is a triangle without area, for missing children to point at.
    if (!forest->first_leaf && !forest->leaves.size) {
        LeafTriangle nothing = {
            {{.id = TRIANGLE_LAST}, {.id = TRIANGLE_LAST}, {.id = TRIANGLE_LAST}}};
        buffer_append(&forest->leaves, &nothing, sizeof nothing);
    }
    Writer writer = {.forest = forest, .bvh = bvh, .items = items};
    *root = bvh->node_count > 1 ? write_node(&writer, &bvh->nodes[bvh->nodes[0].first], 2)
                                : write_node(&writer, bvh->nodes, bvh->node_count);
    return !forest->nodes.failed && !forest->leaves.failed;
}
