// The builder's inner step: choosing and making one split of a node.
#pragma once

#include "bvh/bvh.h"

// Near the root there are fewer nodes than cores, so a node with so many is read in slices.
#define LARGE_SPAN 131072

// A box around an item, or around the part of a triangle that earlier splits left.
typedef Box Reference;

// The spare lanes hold the item, with a bit that keeps it from being a slow denormal, and its size.
static inline Reference reference_make(Box box, uint32_t item, float item_size)
{
    IntLanes low = (IntLanes)box.low;
    low[3] = (int32_t)(item | 0x40000000U);
    box.high[3] = item_size;
    return (Reference){(Lanes)low, box.high};
}

static inline float reference_item_size(Reference reference)
{
    return reference.high[3];
}

static inline uint32_t reference_item(Reference reference)
{
    return (uint32_t)((IntLanes)reference.low)[3] & (BVH_MAX_ITEMS - 1);
}

// Doubled.
static inline Lanes reference_center(Reference reference)
{
    return reference.low + reference.high;
}

// A node's references, with room behind them for those that spatial splits add.
typedef struct {
    Reference *references;
    uint32_t count, capacity;
    // Of its references: their union, that of their centres, and their longest edge.
    Box bounds, centers;
    float largest;
} Span;

// Sets those last fields.
void span_measure(Span *span);

// Two sides of a node.
typedef struct {
    float cost; // The sum over both of area times count; infinite if there is no division.
    int axis;
    Box boxes[2];
    uint32_t counts[2];
} Division;

typedef struct {
    const BvhGeometry *geometry; // NULL for boxes, which are never cut.
    float least_overlap;         // The area of overlap from which a spatial split is tried.
    uint32_t leaf_size;
} SplitRules;

// Splits `span` in place into two that are not empty, or returns false if a leaf is better.
// With `balanced` the halves are of equal count, which bounds the depth.
bool split_span(const SplitRules *rules, const Span *span, bool balanced, Span halves[2]);
