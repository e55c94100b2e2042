// The CPU layout: eight children to a node and four triangles to a leaf. The binary tree is
// collapsed at the least surface area cost (Ylitie, Karras and Laine, 2017).
#include "bvh/layout.h"

#define PACKET_COST 1.2f // Relative to one node.

typedef struct {
    float cost[BVH_WIDTH - 1]; // Of the subtree as at most 1, 2, ... children of a wide node.
    uint8_t references;        // In the subtree; saturates.
    bool is_leaf;              // When it is one child.
} Plan;

typedef struct {
    Forest *forest;
    const Bvh *bvh;
    LayoutItems items;
    Plan *plans;
} Writer;

// The best way to share `slots` between a node's two children; `first_slots` go to the first.
static float share_slots(const Plan *children, int slots, int *first_slots)
{
    float best = INFINITY;
    *first_slots = 1;
    for (int first = 1; first < slots; first++) {
        float cost = children[0].cost[first - 1] + children[1].cost[slots - first - 1];
        *first_slots = cost < best ? first : *first_slots;
        best = MIN_OF(cost, best);
    }
    return best;
}

static void plan_node(const Writer *writer, size_t index)
{
    const BvhNode *node = &writer->bvh->nodes[index];
    Plan *plan = &writer->plans[index];
    float area = box_area(bvh_node_box(node));
    if (node->count) {
        *plan = (Plan){.references = (uint8_t)node->count, .is_leaf = true};
        for (int i = 0; i < BVH_WIDTH - 1; i++)
            plan->cost[i] = area * PACKET_COST;
        return;
    }
    const Plan *children = &writer->plans[node->first];
    int first_slots;
    plan->references = (uint8_t)MIN_OF(children[0].references + children[1].references, 100);
    plan->is_leaf = writer->items.geometry && plan->references <= BVH_LEAF_SIZE;
    plan->cost[0] =
        plan->is_leaf ? area * PACKET_COST : area + share_slots(children, BVH_WIDTH, &first_slots);
    for (int slots = 2; slots < BVH_WIDTH; slots++) {
        float shared = share_slots(children, slots, &first_slots);
        plan->cost[slots - 1] = MIN_OF(shared, plan->cost[slots - 2]);
    }
}

// Appends the nodes that stand for a subtree in at most `slots` children.
// NOLINTNEXTLINE(misc-no-recursion): at most BVH_WIDTH deep
static void gather_children(const Writer *writer, uint32_t index, int slots, uint32_t *children,
                            int *count)
{
    const BvhNode *node = &writer->bvh->nodes[index];
    const float *cost = writer->plans[index].cost;
    if (node->count || (slots < BVH_WIDTH && !(cost[slots - 1] < cost[0]))) {
        children[(*count)++] = index;
        return;
    }
    int first_slots;
    share_slots(&writer->plans[node->first], slots, &first_slots);
    gather_children(writer, node->first, first_slots, children, count);
    gather_children(writer, node->first + 1, slots - first_slots, children, count);
}

// NOLINTNEXTLINE(misc-no-recursion): at most BVH_LEAF_SIZE deep
static void fill_packet(const Writer *writer, const BvhNode *node, LeafPacket *packet)
{
    for (uint32_t side = 0; !node->count && side < 2; side++)
        fill_packet(writer, &writer->bvh->nodes[node->first + side], packet);
    for (uint32_t i = 0; i < node->count; i++) {
        uint32_t triangle = writer->bvh->items[node->first + i];
        uint32_t id = layout_triangle_id(writer->items.geometry, triangle);
        int lane = 0; // Both parts of a split triangle share one.
        while (lane + 1 < BVH_LEAF_SIZE && packet->ids[lane] != NO_INDEX && packet->ids[lane] != id)
            lane++;
        Lanes corners[3];
        bvh_load_corners(writer->items.geometry, triangle, corners);
        wide_set_triangle(packet, (size_t)lane, id, corners);
    }
}

static uint32_t write_leaf(const Writer *writer, const BvhNode *node)
{
    if (!writer->items.geometry)
        return layout_link(writer->items, writer->bvh->items[node->first]);
    LeafPacket packet = {.ids = {NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX}};
    fill_packet(writer, node, &packet);
    uint32_t index = (uint32_t)(writer->forest->leaves.size / sizeof packet);
    buffer_append(&writer->forest->leaves, &packet, sizeof packet);
    return CHILD_LEAF | (writer->forest->first_leaf + index);
}

// NOLINTNEXTLINE(misc-no-recursion): at most BVH_MAX_DEPTH deep
static uint32_t write_node(const Writer *writer, uint32_t index)
{
    uint32_t children[BVH_WIDTH];
    int count = 0;
    if (writer->bvh->node_count)
        gather_children(writer, index, BVH_WIDTH, children, &count);
    Buffer *nodes = &writer->forest->nodes;
    size_t offset = nodes->size;
    WideNode node = {0};
    buffer_append(nodes, &node, sizeof node);
    for (size_t lane = 0; lane < (size_t)count; lane++) {
        const BvhNode *child = &writer->bvh->nodes[children[lane]];
        uint32_t written = writer->plans[children[lane]].is_leaf
                               ? write_leaf(writer, child)
                               : write_node(writer, children[lane]);
        wide_set_child(&node, lane, written, bvh_node_box(child));
    }
    for (size_t lane = (size_t)count; lane < BVH_WIDTH; lane++)
        wide_set_child(&node, lane, CHILD_MISSING, box_empty());
    if (!nodes->failed)
        memcpy(nodes->data + offset, &node, sizeof node);
    return writer->forest->first_node + (uint32_t)(offset / sizeof node);
}

bool layout_append_wide(Forest *forest, const Bvh *bvh, LayoutItems items, uint32_t *root)
{
    // Leaf 0 is an empty packet, for missing children to point at.
    if (!forest->first_leaf && !forest->leaves.size) {
        LeafPacket nothing = {.ids = {NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX}};
        buffer_append(&forest->leaves, &nothing, sizeof nothing);
    }
    Writer writer = {
        .forest = forest, .bvh = bvh, .items = items, .plans = NEW_ARRAY(Plan, bvh->node_count)};
    if (!writer.plans)
        return false;
    for (size_t i = bvh->node_count; i-- > 0;)
        plan_node(&writer, i);
    *root = write_node(&writer, 0);
    free(writer.plans);
    return !forest->nodes.failed && !forest->leaves.failed;
}
