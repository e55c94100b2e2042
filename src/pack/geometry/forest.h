// The packed scene's trees, in all its layouts at once. They lie one after another, behind a copy
// of the root at which traversal starts. What can fail here is false without memory.
#pragma once

#include "bvh/refit.h"
#include "pack/parts.h"

// All zeroes is none.
typedef struct {
    Box box;
    uint32_t roots[LAYOUT_COUNT];
    uint32_t item_count, levels;
    float built_cost; // As in RefitResult, when it was new.
    bool exists, is_refittable;
    bool is_settled; // See trees.h.
} Tree;

typedef struct {
    Tree *tree;
    const TriangleRun *runs;
    size_t run_count;
    uint32_t most_levels;
    bool refittable;
    BvhDeformation deformation; // Needs a refittable tree.
} TreeOrder;

bool forest_add_triangle_trees(const Packing *packing, const TreeOrder *orders, size_t count);

// A tree over all instances, whose boxes these are.
bool forest_add_top_tree(const Packing *packing, Tree *tree, const Box *boxes, uint32_t count,
                         bool refittable);

// A tree over other trees, with at most `most_levels` above theirs.
bool forest_join(const Packing *packing, Tree *tree, const Tree *members, uint32_t count,
                 uint32_t most_levels);

// The items need no `geometry`. Sets `is_worn` if a new tree would be much better.
bool forest_refit(const Packing *packing, Tree *tree, RefitItems items, bool *is_worn);

// See Relabelling.
bool forest_relabel(const Packing *packing, const Tree *tree, const uint32_t *new_indices,
                    Box region);

bool forest_start_at(const Packing *packing, const Tree *tree);

typedef struct {
    size_t nodes[LAYOUT_COUNT], leaves[LAYOUT_COUNT];
} ForestSize;

ForestSize forest_size(const Packing *packing);

// Drops the trees that were added since it had this size.
bool forest_truncate(const Packing *packing, ForestSize size);
