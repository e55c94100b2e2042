#include "pack/geometry/forest.h"

#include "base/thread.h"

// Trees over this many triangles at most are built side by side, one thread each.
#define SMALL_TREE 8192
#define MOST_COST_GROWTH 2

static bool has_layout(const Packing *packing, size_t layout)
{
    return packing->layouts >> layout & 1;
}

static StoredForest stored_forest(const Packing *packing, size_t layout)
{
    Section *sections = packing->packed->trees[layout];
    return (StoredForest){.layout = (Layout)layout,
                          .nodes = &sections[SECTION_NODES],
                          .leaves = &sections[SECTION_LEAVES]};
}

static BvhGeometry geometry_of(const Packing *packing)
{
    const PackedScene *packed = packing->packed;
    return (BvhGeometry){.vertices = &packed->common[SECTION_VERTICES],
                         .triangles = &packed->common[SECTION_TRIANGLES],
                         .motions = &packed->common[SECTION_VERTEX_MOTIONS],
                         .materials = PACKED_ARRAY(packed, Material, SECTION_MATERIALS)};
}

static Forest begin_appending(StoredForest stored)
{
    Forest forest = {.first_node = (uint32_t)stored.nodes->count,
                     .first_leaf = (uint32_t)stored.leaves->count};
    if (!forest.first_node) // Kept for forest_start_at.
        buffer_append(&forest.nodes, &(WideNode){0}, stored.nodes->item_bytes);
    return forest;
}

static bool append_tree(Forest *forest, size_t layout, const Bvh *bvh, LayoutItems items,
                        Tree *tree)
{
    if (layout == LAYOUT_WIDE)
        return layout_append_wide(forest, bvh, items, &tree->roots[layout]);
    return layout_append_binary(forest, bvh, items, &tree->roots[layout]);
}

static bool end_appending(StoredForest stored, Forest *forest)
{
    bool ok = chunked_append(stored.nodes, forest->nodes.data,
                             forest->nodes.size / stored.nodes->item_bytes);
    ok &= chunked_append(stored.leaves, forest->leaves.data,
                         forest->leaves.size / stored.leaves->item_bytes);
    return ok;
}

static Tree describe(const Bvh *bvh, uint32_t item_count, bool is_refittable)
{
    return (Tree){.box = bvh->node_count ? bvh_node_box(bvh->nodes) : box_empty(),
                  .item_count = item_count,
                  .levels = MAX_OF(bvh->levels, 1), // Even a single leaf gets a node.
                  .exists = true,
                  .is_refittable = is_refittable};
}

// Gives the mean cost over the layouts.
static bool refit(const Packing *packing, Tree *tree, RefitItems items, float *cost)
{
    BvhGeometry geometry = geometry_of(packing);
    items.geometry = items.instance_boxes ? NULL : &geometry;
    *cost = 0;
    for (size_t layout = 0; layout < LAYOUT_COUNT; layout++) {
        if (!has_layout(packing, layout))
            continue;
        RefitResult result;
        if (!bvh_refit(stored_forest(packing, layout), tree->roots[layout], items, &result))
            return false;
        tree->box = result.box;
        *cost += (float)result.cost / (float)__builtin_popcount(packing->layouts);
    }
    return true;
}

bool forest_refit(const Packing *packing, Tree *tree, RefitItems items, bool *is_worn)
{
    float cost;
    if (!refit(packing, tree, items, &cost))
        return false;
    *is_worn = cost > MOST_COST_GROWTH * tree->built_cost;
    return true;
}

typedef struct {
    const Packing *packing;
    BvhGeometry geometry;
    const TreeOrder *orders;
    size_t count;
    Bvh *built;
    atomic_bool failed;
} TreeJob;

static uint32_t triangles_in(const TreeOrder *order)
{
    uint32_t count = 0;
    for (size_t i = 0; i < order->run_count; i++)
        count += order->runs[i].count;
    return count;
}

static void build_tree(TreeJob *job, size_t index)
{
    const TreeOrder *order = &job->orders[index];
    BvhTriangles triangles = {.geometry = &job->geometry,
                              .runs = order->runs,
                              .run_count = order->run_count,
                              .most_levels = order->most_levels,
                              .refittable = order->refittable};
    if (!bvh_build_triangles(&job->built[index], &triangles))
        job->failed = true;
    *order->tree = describe(&job->built[index], triangles_in(order), order->refittable);
}

static void build_tree_if_small(void *context, size_t index)
{
    TreeJob *job = context;
    if (triangles_in(&job->orders[index]) <= SMALL_TREE)
        build_tree(job, index);
}

static void write_layout(void *context, size_t layout)
{
    TreeJob *job = context;
    if (!has_layout(job->packing, layout))
        return;
    StoredForest stored = stored_forest(job->packing, layout);
    Forest forest = begin_appending(stored);
    LayoutItems items = {.geometry = &job->geometry};
    bool ok = true;
    for (size_t i = 0; ok && i < job->count; i++)
        ok = append_tree(&forest, layout, &job->built[i], items, job->orders[i].tree);
    ok &= end_appending(stored, &forest);
    if (!ok)
        job->failed = true;
}

bool forest_add_triangle_trees(const Packing *packing, const TreeOrder *orders, size_t count)
{
    if (!count)
        return true;
    TreeJob job = {.packing = packing,
                   .geometry = geometry_of(packing),
                   .orders = orders,
                   .count = count,
                   .built = NEW_ARRAY(Bvh, count)};
    if (!job.built)
        return false;
    parallel_for(count, build_tree_if_small, &job);
    for (size_t i = 0; i < count; i++)
        if (triangles_in(&orders[i]) > SMALL_TREE)
            build_tree(&job, i);
    if (!job.failed)
        parallel_for(LAYOUT_COUNT, write_layout, &job);
    for (size_t i = 0; i < count; i++)
        bvh_free(&job.built[i]);
    free(job.built);
    bool ok = !job.failed;
    // A first refit also takes out the triangles without area.
    for (size_t i = 0; ok && i < count; i++)
        if (orders[i].refittable)
            ok = refit(packing, orders[i].tree, (RefitItems){.deformation = orders[i].deformation},
                       &orders[i].tree->built_cost);
    return ok;
}

// The boxes are those of `members`, or else of the instances.
static bool add_box_tree(const Packing *packing, Tree *tree, const Box *boxes, const Tree *members,
                         uint32_t count, uint32_t most_levels)
{
    Bvh bvh;
    if (!bvh_build_boxes(&bvh, boxes, count, most_levels))
        return false;
    *tree = describe(&bvh, count, false);
    uint32_t *roots = members ? NEW_ARRAY(uint32_t, count) : NULL;
    bool ok = roots || !members;
    for (size_t layout = 0; ok && layout < LAYOUT_COUNT; layout++) {
        if (!has_layout(packing, layout))
            continue;
        for (uint32_t i = 0; roots && i < count; i++)
            roots[i] = members[i].roots[layout];
        StoredForest stored = stored_forest(packing, layout);
        Forest forest = begin_appending(stored);
        ok = append_tree(&forest, layout, &bvh, (LayoutItems){.roots = roots}, tree);
        ok &= end_appending(stored, &forest);
    }
    free(roots);
    bvh_free(&bvh);
    return ok;
}

bool forest_add_top_tree(const Packing *packing, Tree *tree, const Box *boxes, uint32_t count,
                         bool refittable)
{
    if (!add_box_tree(packing, tree, boxes, NULL, count, BVH_MOST_LEVELS))
        return false;
    tree->is_refittable = refittable;
    return !refittable ||
           refit(packing, tree, (RefitItems){.instance_boxes = boxes}, &tree->built_cost);
}

bool forest_join(const Packing *packing, Tree *tree, const Tree *members, uint32_t count,
                 uint32_t most_levels)
{
    if (count == 1) {
        *tree = members[0];
        return true;
    }
    Box *boxes = NEW_ARRAY(Box, count);
    for (uint32_t i = 0; boxes && i < count; i++)
        boxes[i] = members[i].box;
    bool ok = boxes && add_box_tree(packing, tree, boxes, members, count, most_levels);
    free(boxes);
    return ok;
}

bool forest_relabel(const Packing *packing, const Tree *tree, const uint32_t *new_indices,
                    Box region)
{
    BvhGeometry geometry = geometry_of(packing);
    Relabelling relabelling = {.geometry = &geometry, .new_indices = new_indices, .region = region};
    for (size_t layout = 0; layout < LAYOUT_COUNT; layout++)
        if (has_layout(packing, layout) &&
            !bvh_relabel(stored_forest(packing, layout), tree->roots[layout], &relabelling))
            return false;
    return true;
}

bool forest_start_at(const Packing *packing, const Tree *tree)
{
    for (size_t layout = 0; layout < LAYOUT_COUNT; layout++) {
        if (!has_layout(packing, layout))
            continue;
        Section *nodes = stored_forest(packing, layout).nodes;
        WideNode root; // Or the smaller kind.
        memcpy(&root, stored_node((Layout)layout, nodes, tree->roots[layout]), nodes->item_bytes);
        if (!chunked_write(nodes, 0, &root, 1, NULL))
            return false;
    }
    return true;
}

ForestSize forest_size(const Packing *packing)
{
    ForestSize size;
    for (size_t layout = 0; layout < LAYOUT_COUNT; layout++) {
        size.nodes[layout] = stored_forest(packing, layout).nodes->count;
        size.leaves[layout] = stored_forest(packing, layout).leaves->count;
    }
    return size;
}

bool forest_truncate(const Packing *packing, ForestSize size)
{
    for (size_t layout = 0; layout < LAYOUT_COUNT; layout++) {
        StoredForest stored = stored_forest(packing, layout);
        if (!chunked_resize(stored.nodes, size.nodes[layout]))
            return false;
        if (!chunked_resize(stored.leaves, size.leaves[layout]))
            return false;
    }
    return true;
}
