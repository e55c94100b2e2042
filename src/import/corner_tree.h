// Points of a plane in a tree of boxes, to find whether any lies in a triangle.
#pragma once

#include "base/memory.h"

typedef struct {
    double x, y;
} Point2;

// Twice the signed area: positive where a, b, c turns left.
static inline double point2_turn(Point2 a, Point2 b, Point2 c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

typedef struct {
    Point2 point;
    uint32_t id;
    uint64_t order;
} CornerLeaf;

// All zeroes is an empty one.
typedef struct {
    LIST(CornerLeaf) leaves;      // The caller fills in points and ids. Building reorders them.
    LIST(struct CornerBox) boxes; // A complete binary tree, with its root at 1.
} CornerTree;

// False without memory.
bool corner_tree_build(CornerTree *tree);

// By its place among the leaves.
void corner_tree_remove(CornerTree *tree, size_t leaf);

// Whether a point is in or on an anticlockwise triangle, other than at a corner. Adds to `steps`.
bool corner_tree_meets(const CornerTree *tree, const Point2 triangle[3], uint64_t *steps);

void corner_tree_free(CornerTree *tree);
