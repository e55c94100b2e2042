// Changing a stored tree without building it again. Both functions are false without memory.
#pragma once

#include "bvh/stored.h"

// The boxes of deforming triangles hold them for all the time that the shutter is open.
typedef struct {
    bool exists;
    uint32_t offset; // Added to a vertex's index, gives its VertexMotion.
} BvhDeformation;

// One of the first two is set.
typedef struct {
    const BvhGeometry *geometry; // For a tree that was built refittable.
    const Box *instance_boxes;
    BvhDeformation deformation;
} RefitItems;

typedef struct {
    Box box;
    // The area of all its boxes over that of its items' own. It grows as the tree's shape ceases
    // to suit them, and not as they merely move, turn or grow together.
    double cost;
} RefitResult;

// Fits the leaves and boxes to where the items are now.
bool bvh_refit(StoredForest forest, uint32_t root, RefitItems items, RefitResult *result);

typedef struct {
    const BvhGeometry *geometry;
    // For each old triangle its new index, or NO_INDEX to remove it. NULL: they all stay.
    const uint32_t *new_indices;
    Box region; // Holds all triangles that are affected.
} Relabelling;

// Gives the triangles their new indices and the flags of their present materials.
bool bvh_relabel(StoredForest forest, uint32_t root, const Relabelling *relabelling);
