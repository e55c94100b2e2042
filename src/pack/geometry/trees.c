#include "pack/geometry/trees.h"

// Of a part of the world, which leaves the rest for the nodes that join such trees.
#define MOST_PART_LEVELS 40
// Dead trees over fewer items than this are never worth clearing away.
#define FEW_ITEMS 1024

typedef struct {
    Trees *trees;
    const Packing *packing;
    Arrangement *now;
    const Arrangement *before;
} Update;

static bool has_tree(const Part *part)
{
    return part->is_in_base_tree || part->tree.exists;
}

static bool can_keep_tree(const Part *part)
{
    const Part *old = part->before;
    if (!old || (part->has_changed && part->deforms != old->deforms))
        return false;
    return !part->has_changed || (old->tree.is_refittable &&
                                  old->runs[RUN_EMISSIVE].count == part->runs[RUN_EMISSIVE].count &&
                                  old->runs[RUN_OTHER].count == part->runs[RUN_OTHER].count);
}

// Afterwards only the old parts whose triangles are no longer wanted still have trees.
static void pass_trees_on(const Update *update)
{
    for (size_t i = 0; i < update->now->parts.count; i++) {
        Part *part = &update->now->parts.items[i];
        if (!can_keep_tree(part))
            continue;
        part->tree = part->before->tree;
        part->is_in_base_tree = part->before->is_in_base_tree;
        part->before->tree = (Tree){0};
        part->before->is_in_base_tree = false;
    }
    for (size_t i = 0; i < update->before->parts.count; i++) {
        const Part *old = &update->before->parts.items[i];
        if (old->is_in_base_tree || old->tree.is_settled)
            update->trees->lost_items += part_triangle_count(old);
        else
            update->trees->dead_items += old->tree.item_count;
    }
}

static bool is_up_to_date(const Update *update)
{
    for (size_t i = 0; i < update->now->parts.count; i++) {
        const Part *part = &update->now->parts.items[i];
        if (part->has_changed || part->needs_flags || part_is_renumbered(part))
            return false;
    }
    return update->now->parts.count == update->before->parts.count &&
           region_is_empty(&update->packing->region);
}

// Rays are quickest in one tree, so all is built again once half as much as was settled has been
// lost or added. The edits that led there pay for it.
static bool should_start_over(const Update *update)
{
    size_t unsettled = update->trees->lost_items;
    for (size_t i = 0; i < update->now->parts.count; i++) {
        const Part *part = &update->now->parts.items[i];
        if (!part->is_moving && !part->is_in_base_tree && !part->tree.is_settled)
            unsettled += part_triangle_count(part);
    }
    return update->packing->space_changed || unsettled > update->trees->settled_items / 2;
}

static BvhDeformation deformation_of(const Part *part)
{
    return (BvhDeformation){.exists = part->deforms,
                            .offset = part->first_motion - part->first_vertex};
}

static TreeOrder order_for(Part *part)
{
    return (TreeOrder){.tree = &part->tree,
                       .deformation = deformation_of(part),
                       .runs = part->runs,
                       .run_count = RUN_COUNT,
                       .most_levels = part->object == NO_INDEX ? BVH_MOST_LEVELS : MOST_PART_LEVELS,
                       .refittable = part->is_moving || part->deforms};
}

static bool build_settled_trees(const Update *update, TreeOrder *orders, TriangleRun *base_runs)
{
    Arrangement *now = update->now;
    TreeOrder *base = &orders[0];
    *base = (TreeOrder){
        .tree = &update->trees->base, .runs = base_runs, .most_levels = BVH_MOST_LEVELS};
    for (int run = 0; run < RUN_COUNT; run++)
        for (size_t i = 0; i < now->world_parts; i++)
            if (!now->parts.items[i].is_moving)
                base_runs[base->run_count++] = now->parts.items[i].runs[run];
    size_t count = 1;
    for (size_t i = 0; i < now->parts.count; i++) {
        Part *part = &now->parts.items[i];
        part->tree = (Tree){0};
        part->is_in_base_tree = !part->is_moving && i < now->world_parts;
        if (!part->is_moving && !part->is_in_base_tree)
            orders[count++] = order_for(part);
    }
    if (!forest_add_triangle_trees(update->packing, orders, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        orders[i].tree->is_settled = true;
        update->trees->settled_items += orders[i].tree->item_count;
    }
    update->trees->settled_size = forest_size(update->packing);
    return true;
}

static bool start_over(const Update *update)
{
    *update->trees = (Trees){0};
    if (!forest_truncate(update->packing, (ForestSize){0}))
        return false;
    const Arrangement *now = update->now;
    TreeOrder *orders = NEW_ARRAY(TreeOrder, 1 + now->parts.count - now->world_parts);
    TriangleRun *base_runs = NEW_ARRAY(TriangleRun, RUN_COUNT * now->world_parts);
    bool ok = orders && base_runs && build_settled_trees(update, orders, base_runs);
    free(orders);
    free(base_runs);
    return ok;
}

// For each old triangle its index now, or NO_INDEX where it does not keep its tree.
static uint32_t *list_new_indices(const Update *update)
{
    uint32_t *indices = NEW_ARRAY(uint32_t, update->before->triangle_count);
    if (!indices)
        return NULL;
    memset(indices, 0xff, update->before->triangle_count * sizeof *indices);
    for (size_t i = 0; i < update->now->parts.count; i++) {
        const Part *part = &update->now->parts.items[i];
        for (int run = 0; has_tree(part) && run < RUN_COUNT; run++)
            for (uint32_t t = 0; t < part->runs[run].count; t++)
                indices[part->before->runs[run].first + t] = part->runs[run].first + t;
    }
    return indices;
}

static bool relabel_trees(const Update *update)
{
    Box base_region = box_empty();
    bool needs_indices = false;
    for (size_t i = 0; i < update->before->world_parts; i++) {
        const Part *old = &update->before->parts.items[i];
        if (old->is_in_base_tree) {
            base_region = box_union(base_region, old->box);
            needs_indices = true;
        }
    }
    for (size_t i = 0; i < update->now->parts.count; i++)
        needs_indices |= has_tree(&update->now->parts.items[i]) &&
                         part_is_renumbered(&update->now->parts.items[i]);
    uint32_t *indices = needs_indices ? list_new_indices(update) : NULL;
    bool ok = indices || !needs_indices;
    for (size_t i = 0; ok && i < update->now->parts.count; i++) {
        const Part *part = &update->now->parts.items[i];
        if (!part->needs_flags && !part_is_renumbered(part))
            continue;
        if (part->is_in_base_tree)
            base_region = box_union(base_region, part->box);
        else if (part->tree.exists)
            ok = forest_relabel(update->packing, &part->tree, indices, part->tree.box);
    }
    if (ok && !box_is_empty(base_region))
        ok = forest_relabel(update->packing, &update->trees->base, indices, base_region);
    free(indices);
    return ok;
}

static void discard(Trees *trees, Tree *tree)
{
    trees->dead_items += tree->item_count;
    *tree = (Tree){0};
}

static bool refit_trees(const Update *update)
{
    for (size_t i = 0; i < update->now->parts.count; i++) {
        Part *part = &update->now->parts.items[i];
        if (!part->has_changed || !part->tree.exists)
            continue;
        bool is_worn;
        if (!forest_refit(update->packing, &part->tree,
                          (RefitItems){.deformation = deformation_of(part)}, &is_worn))
            return false;
        if (is_worn)
            discard(update->trees, &part->tree);
    }
    return true;
}

// Once more of the later trees are dead than alive, they all go, to be built again.
static bool clear_dead_trees(const Update *update)
{
    Trees *trees = update->trees;
    size_t alive = trees->top.item_count;
    for (size_t i = 0; i < update->now->parts.count; i++)
        if (!update->now->parts.items[i].tree.is_settled)
            alive += update->now->parts.items[i].tree.item_count;
    if (trees->dead_items <= alive + FEW_ITEMS)
        return true;
    for (size_t i = 0; i < update->now->parts.count; i++)
        if (!update->now->parts.items[i].tree.is_settled)
            update->now->parts.items[i].tree = (Tree){0};
    trees->top = (Tree){0};
    trees->dead_items = 0;
    return forest_truncate(update->packing, trees->settled_size);
}

static bool mend_trees(const Update *update)
{
    if (!forest_truncate(update->packing, update->trees->size_without_joins))
        return false;
    if (!relabel_trees(update))
        return false;
    if (!refit_trees(update))
        return false;
    return clear_dead_trees(update);
}

static bool build_missing_trees(const Update *update)
{
    LIST(TreeOrder) orders = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < update->now->parts.count; i++)
        if (!has_tree(&update->now->parts.items[i]))
            ok = LIST_PUSH(orders, order_for(&update->now->parts.items[i]));
    ok = ok && forest_add_triangle_trees(update->packing, orders.items, orders.count);
    free(orders.items);
    return ok;
}

// The world's trees besides the base.
typedef struct {
    uint32_t count;
    uint32_t spare_levels; // For the nodes over them.
    Box box;
} OwnTrees;

static OwnTrees measure_own_trees(const Arrangement *now)
{
    OwnTrees own = {.spare_levels = BVH_MOST_LEVELS, .box = box_empty()};
    for (size_t i = 0; i < now->world_parts; i++) {
        const Tree *tree = &now->parts.items[i].tree;
        if (tree->exists) {
            own.count++;
            own.spare_levels = MIN_OF(own.spare_levels, BVH_MOST_LEVELS - tree->levels);
            own.box = box_union(own.box, tree->box);
        }
    }
    return own;
}

static bool fit_top_tree(const Update *update, const Box *boxes, uint32_t count)
{
    Trees *trees = update->trees;
    bool had_one = trees->top.exists, has_world = !box_is_empty(boxes[0]), is_worn = true;
    if (trees->top.is_refittable && trees->top.item_count == count &&
        trees->top_has_world == has_world)
        if (!forest_refit(update->packing, &trees->top, (RefitItems){.instance_boxes = boxes},
                          &is_worn))
            return false;
    if (!is_worn)
        return true;
    discard(trees, &trees->top);
    trees->top_has_world = has_world;
    return forest_add_top_tree(update->packing, &trees->top, boxes, count, had_one);
}

static bool update_top_tree(const Update *update, Box world_box)
{
    uint32_t count = (uint32_t)update->now->placements.count;
    if (count == 1) {
        discard(update->trees, &update->trees->top);
        return true;
    }
    Box *boxes = NEW_ARRAY(Box, count);
    if (!boxes)
        return false;
    boxes[0] = placed_box(&TRANSFORM_IDENTITY, world_box);
    for (uint32_t i = 1; i < count; i++)
        boxes[i] = update->now->placements.items[i].box;
    bool ok = fit_top_tree(update, boxes, count);
    free(boxes);
    return ok;
}

static bool join_world(const Update *update, OwnTrees own, Tree *world)
{
    *world = update->trees->base;
    if (!own.count)
        return true;
    Tree *members = NEW_ARRAY(Tree, own.count);
    if (!members)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < update->now->world_parts; i++)
        if (update->now->parts.items[i].tree.exists)
            members[count++] = update->now->parts.items[i].tree;
    Tree halves[2] = {update->trees->base};
    bool ok = forest_join(update->packing, &halves[1], members, own.count, own.spare_levels);
    free(members);
    return ok && forest_join(update->packing, world, halves, 2, BVH_MOST_LEVELS);
}

static bool write_roots(const Update *update, const Tree *world)
{
    const Arrangement *now = update->now;
    for (size_t layout = 0; layout < LAYOUT_COUNT; layout++) {
        if (!(update->packing->layouts >> layout & 1))
            continue;
        uint32_t *roots = NEW_ARRAY(uint32_t, now->placements.count);
        for (size_t i = 0; roots && i < now->placements.count; i++) {
            const Tree *tree = i ? &now->parts.items[now->placements.items[i].part].tree : world;
            roots[i] = tree->roots[layout];
        }
        if (!chunked_replace(&update->packing->packed->trees[layout][SECTION_ROOTS], roots,
                             now->placements.count))
            return false;
    }
    return true;
}

bool trees_update(Trees *trees, const Packing *packing, Arrangement *now, const Arrangement *before)
{
    const Update update = {.trees = trees, .packing = packing, .now = now, .before = before};
    pass_trees_on(&update);
    if (is_up_to_date(&update))
        return true;
    bool ok = should_start_over(&update) ? start_over(&update) : mend_trees(&update);
    if (!ok || !build_missing_trees(&update))
        return false;
    OwnTrees own = measure_own_trees(now);
    if (bvh_balanced_levels(own.count) > own.spare_levels) { // Too deep for the kernels' stacks.
        for (size_t i = 0; i < now->parts.count; i++)
            now->parts.items[i].is_moving = false;
        if (!start_over(&update))
            return false;
        own = measure_own_trees(now);
    }
    if (!update_top_tree(&update, box_union(trees->base.box, own.box)))
        return false;
    trees->size_without_joins = forest_size(packing);
    Tree world;
    if (!join_world(&update, own, &world))
        return false;
    if (!write_roots(&update, &world))
        return false;
    return forest_start_at(packing, trees->top.exists ? &trees->top : &world);
}
