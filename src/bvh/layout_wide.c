// The CPU layout: eight children to a node and four triangles to a leaf. The binary tree is
// collapsed at the least surface area cost (Ylitie, Karras and Laine, 2017).
#include "base/thread.h"
#include "bvh/layout_writer.h"

#define PACKET_COST 1.2f // Relative to one node.
#define SHARED_LEVEL 8   // The subtrees there are planned side by side.

typedef struct {
    float cost[BVH_WIDTH - 1]; // Of the subtree as at most 1, 2, ... children of a wide node.
    uint8_t references;        // In the subtree; saturates.
    bool is_leaf;              // When it is one child.
} Plan;

typedef struct {
    LayoutWriter base;
    Plan *plans;
} Writer;

static const LeafPacket empty_packet = {.ids = {NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX}};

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
    const BvhNode *node = &writer->base.bvh->nodes[index];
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
    plan->is_leaf = writer->base.items.geometry && plan->references <= BVH_LEAF_SIZE;
    plan->cost[0] =
        plan->is_leaf ? area * PACKET_COST : area + share_slots(children, BVH_WIDTH, &first_slots);
    for (int slots = 2; slots < BVH_WIDTH; slots++) {
        float shared = share_slots(children, slots, &first_slots);
        plan->cost[slots - 1] = MIN_OF(shared, plan->cost[slots - 2]);
    }
}

// Children first. It leaves out the subtrees that are `levels` below, if there are any.
// NOLINTNEXTLINE(misc-no-recursion): at most BVH_MAX_DEPTH deep
static void plan_subtree(const Writer *writer, uint32_t index, unsigned levels)
{
    const BvhNode *node = &writer->base.bvh->nodes[index];
    for (uint32_t side = 0; !node->count && levels > 1 && side < 2; side++)
        plan_subtree(writer, node->first + side, levels - 1);
    plan_node(writer, index);
}

// The bits of `way` lead from the root to the subtree, unless they meet a leaf first.
static void plan_shared_subtree(void *context, size_t way)
{
    const Writer *writer = context;
    const BvhNode *nodes = writer->base.bvh->nodes;
    uint32_t index = 0;
    for (int level = 0; level < SHARED_LEVEL; level++) {
        if (nodes[index].count)
            return;
        index = nodes[index].first + (way >> level & 1);
    }
    plan_subtree(writer, index, UINT32_MAX);
}

static void plan_tree(Writer *writer)
{
    size_t count = writer->base.bvh->node_count;
    bool is_large = count > LARGE_TREE_NODES;
    if (is_large)
        parallel_for(1 << SHARED_LEVEL, plan_shared_subtree, writer);
    if (count)
        plan_subtree(writer, 0, is_large ? SHARED_LEVEL : UINT32_MAX);
}

// Lists the nodes that stand for a subtree in at most `slots` children, and counts them.
// NOLINTNEXTLINE(misc-no-recursion): at most BVH_WIDTH deep
static size_t gather_children(const Writer *writer, uint32_t index, int slots,
                              LayoutChild *children)
{
    const BvhNode *node = &writer->base.bvh->nodes[index];
    const Plan *plan = &writer->plans[index];
    if (node->count || (slots < BVH_WIDTH && !(plan->cost[slots - 1] < plan->cost[0]))) {
        *children = (LayoutChild){.node = index, .leaves = plan->is_leaf};
        return 1;
    }
    int first_slots;
    share_slots(&writer->plans[node->first], slots, &first_slots);
    size_t count = gather_children(writer, node->first, first_slots, children);
    return count + gather_children(writer, node->first + 1, slots - first_slots, children + count);
}

static size_t list_children(const LayoutWriter *writer, uint32_t index, LayoutChild *children)
{
    return gather_children((const Writer *)writer, index, BVH_WIDTH, children);
}

// NOLINTNEXTLINE(misc-no-recursion): at most BVH_LEAF_SIZE deep
static void add_triangles(const LayoutWriter *writer, const BvhNode *node, LeafPacket *packet)
{
    for (uint32_t side = 0; !node->count && side < 2; side++)
        add_triangles(writer, &writer->bvh->nodes[node->first + side], packet);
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

static void fill_packet(const LayoutWriter *writer, const BvhNode *node, void *packet)
{
    *(LeafPacket *)packet = empty_packet;
    add_triangles(writer, node, packet);
}

static void set_child(void *record, size_t lane, uint32_t child, Box box)
{
    wide_set_child(record, lane, child, box);
}

bool layout_append_wide(Forest *forest, const Bvh *bvh, LayoutItems items, uint32_t *root)
{
    Writer writer = {.base = {.bvh = bvh,
                              .items = items,
                              .node_bytes = sizeof(WideNode),
                              .leaf_bytes = sizeof(LeafPacket),
                              .empty_leaf = &empty_packet,
                              .width = BVH_WIDTH,
                              .list_children = list_children,
                              .fill_leaves = fill_packet,
                              .set_child = set_child},
                     .plans = NEW_ARRAY(Plan, bvh->node_count)};
    if (!writer.plans)
        return false;
    plan_tree(&writer);
    bool ok = layout_write(&writer.base, forest, root);
    free(writer.plans);
    return ok;
}
