#include "bvh/refit.h"

typedef struct {
    StoredForest forest;
    bool failed;
    RefitItems items;
    double tree_area, item_area;
    const Relabelling *relabelling;
} Walk;

static void set_child(Walk *walk, uint32_t index, size_t lane, uint32_t child, Box box)
{
    void *node = chunked_edit(walk->forest.nodes, index);
    if (!node)
        walk->failed = true;
    else if (walk->forest.layout == LAYOUT_WIDE)
        wide_set_child(node, lane, child, box);
    else
        binary_set_child(node, lane, child, box);
}

static void set_triangle(Walk *walk, uint32_t leaf, size_t lane, const StoredTriangle *triangle)
{
    bool is_wide = walk->forest.layout == LAYOUT_WIDE;
    void *record = chunked_edit(walk->forest.leaves, is_wide ? leaf : leaf + lane);
    if (!record) {
        walk->failed = true;
    } else if (is_wide) {
        uint32_t id = stored_triangle_exists(triangle) ? triangle->id : NO_INDEX;
        wide_set_triangle(record, lane, id, triangle->corners);
    } else {
        uint32_t last = ((LeafTriangle *)record)->axis[0].id & TRIANGLE_LAST;
        binary_set_triangle(record, triangle->id | last, triangle->corners);
    }
}

// An edit may move the node, so this finds it anew.
static const void *node_at(const Walk *walk, uint32_t index)
{
    return stored_node(walk->forest.layout, walk->forest.nodes, index);
}

// Grows the box of a triangle with these corners by where they move to.
static Box swept_box(const RefitItems *items, uint32_t index, const Lanes corners[3], Box box)
{
    const Triangle *triangle = CHUNKED_ITEM(items->geometry->triangles, Triangle, index);
    for (int corner = 0; corner < 3; corner++) {
        uint32_t place = triangle->vertex[corner] + items->deformation.offset;
        const VertexMotion *motion = CHUNKED_ITEM(items->geometry->motions, VertexMotion, place);
        for (int end = 0; end < 2; end++)
            box = box_with_point(box, corners[corner] + lanes_load3(motion->offsets[end]));
    }
    return box;
}

static Box refit_leaf(Walk *walk, uint32_t leaf)
{
    Box all = box_empty();
    bool more = true;
    for (size_t lane = 0; more; lane++) {
        StoredTriangle triangle;
        more = stored_triangle(walk->forest.layout, walk->forest.leaves, leaf, lane, &triangle);
        if (!stored_triangle_exists(&triangle))
            continue;
        uint32_t index = triangle.id & TRIANGLE_INDEX;
        triangle.id = layout_triangle_id(walk->items.geometry, index);
        bvh_load_corners(walk->items.geometry, index, triangle.corners);
        Box box = bvh_triangle_box(triangle.corners);
        if (walk->items.deformation.exists)
            box = swept_box(&walk->items, index, triangle.corners, box);
        box = bvh_leaf_box(box, box_longest_edge(box));
        walk->item_area += box_area(box);
        all = box_union(all, box);
        if (!bvh_has_area(triangle.corners))
            triangle = (StoredTriangle){.id = triangle.id};
        set_triangle(walk, leaf, lane, &triangle);
    }
    return all;
}

// NOLINTNEXTLINE(misc-no-recursion): at most BVH_MAX_DEPTH deep
static Box refit_child(Walk *walk, uint32_t child)
{
    uint32_t index = child & CHILD_INDEX;
    if (child >= CHILD_INSTANCE) {
        walk->item_area += box_area(walk->items.instance_boxes[index]);
        return walk->items.instance_boxes[index];
    }
    if (child >= CHILD_LEAF)
        return refit_leaf(walk, index);
    Box all = box_empty();
    for (size_t lane = 0; lane < stored_width(walk->forest.layout); lane++) {
        uint32_t below = stored_child(walk->forest.layout, node_at(walk, index), lane);
        if (below == CHILD_MISSING)
            continue;
        Box box = refit_child(walk, below);
        set_child(walk, index, lane, below, box);
        walk->tree_area += box_area(box);
        all = box_union(all, box);
    }
    return all;
}

bool bvh_refit(StoredForest forest, uint32_t root, RefitItems items, RefitResult *result)
{
    Walk walk = {.forest = forest, .items = items};
    result->box = refit_child(&walk, root);
    result->cost = walk.item_area > 0 ? walk.tree_area / walk.item_area : 1;
    return !walk.failed;
}

// Tells whether it has any triangles left.
static bool relabel_leaf(Walk *walk, uint32_t leaf)
{
    const Relabelling *relabelling = walk->relabelling;
    bool more = true, any_left = false;
    for (size_t lane = 0; more; lane++) {
        StoredTriangle triangle;
        more = stored_triangle(walk->forest.layout, walk->forest.leaves, leaf, lane, &triangle);
        if (!stored_triangle_exists(&triangle))
            continue;
        uint32_t old_id = triangle.id, index = old_id & TRIANGLE_INDEX;
        if (relabelling->new_indices)
            index = relabelling->new_indices[index];
        if (index == NO_INDEX)
            triangle = (StoredTriangle){.id = TRIANGLE_INDEX};
        else
            triangle.id = layout_triangle_id(relabelling->geometry, index);
        if (triangle.id != old_id)
            set_triangle(walk, leaf, lane, &triangle);
        any_left |= index != NO_INDEX;
    }
    return any_left;
}

// Tells whether a child has gone below the node. `rest` then bounds what is left, if anything.
// NOLINTNEXTLINE(misc-no-recursion): at most BVH_MAX_DEPTH deep
static bool relabel_node(Walk *walk, uint32_t index, Box *rest)
{
    Layout layout = walk->forest.layout;
    bool has_shrunk = false;
    *rest = box_empty();
    for (size_t lane = 0; lane < stored_width(layout); lane++) {
        uint32_t child = stored_child(layout, node_at(walk, index), lane);
        if (child == CHILD_MISSING)
            continue;
        Box box = stored_box(layout, node_at(walk, index), lane);
        if (boxes_meet(box, walk->relabelling->region)) {
            Box smaller = box_empty();
            bool shrinks = child >= CHILD_LEAF ? !relabel_leaf(walk, child & CHILD_INDEX)
                                               : relabel_node(walk, child, &smaller);
            if (shrinks) {
                box = smaller;
                set_child(walk, index, lane, box_is_empty(box) ? CHILD_MISSING : child, box);
                has_shrunk = true;
            }
        }
        *rest = box_union(*rest, box);
    }
    return has_shrunk;
}

bool bvh_relabel(StoredForest forest, uint32_t root, const Relabelling *relabelling)
{
    Walk walk = {.forest = forest, .relabelling = relabelling};
    Box rest;
    relabel_node(&walk, root, &rest);
    return !walk.failed;
}
