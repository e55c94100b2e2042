// The GPU layout: both children's boxes in one 48-byte node.
#include "bvh/layout_writer.h"

static size_t list_children(const LayoutWriter *writer, uint32_t index, LayoutChild *children)
{
    const BvhNode *nodes = writer->bvh->nodes;
    if (nodes[index].count) {
        children[0] = (LayoutChild){.node = index, .leaves = nodes[index].count};
        return 1;
    }
    for (uint32_t side = 0; side < 2; side++) {
        uint32_t child = nodes[index].first + side;
        children[side] = (LayoutChild){.node = child, .leaves = nodes[child].count};
    }
    return 2;
}

static void fill_leaves(const LayoutWriter *writer, const BvhNode *node, void *leaves)
{
    const BvhGeometry *geometry = writer->items.geometry;
    for (uint32_t i = 0; i < node->count; i++) {
        uint32_t item = writer->bvh->items[node->first + i];
        uint32_t last = i + 1 == node->count ? TRIANGLE_LAST : 0;
        Lanes corners[3];
        bvh_load_corners(geometry, item, corners);
        binary_set_triangle((LeafTriangle *)leaves + i, layout_triangle_id(geometry, item) | last,
                            corners);
    }
}

static void set_child(void *record, size_t side, uint32_t child, Box box)
{
    binary_set_child(record, side, child, box);
}

bool layout_append_binary(Forest *forest, const Bvh *bvh, LayoutItems items, uint32_t *root)
{
    static const LeafTriangle without_area = {
        {{.id = TRIANGLE_LAST}, {.id = TRIANGLE_LAST}, {.id = TRIANGLE_LAST}}};
    LayoutWriter writer = {.bvh = bvh,
                           .items = items,
                           .node_bytes = sizeof(BinaryNode),
                           .leaf_bytes = sizeof(LeafTriangle),
                           .empty_leaf = &without_area,
                           .width = 2,
                           .list_children = list_children,
                           .fill_leaves = fill_leaves,
                           .set_child = set_child};
    return layout_write(&writer, forest, root);
}
