// The builder's inner step: choosing and making one split of a node.
#pragma once

#include "bvh/bvh.h"

// A box around an item, or around the part of a triangle that earlier splits left.
typedef Box Reference;

// The item rides in the spare lane, with a bit that keeps it from being a slow denormal.
static inline Reference reference_make(Box box, uint32_t item)
{
    IntLanes low = (IntLanes)box.low;
    low[3] = (int32_t)(item | 0x40000000U);
    return (Reference){(Lanes)low, box.high};
}

static inline uint32_t reference_item(Reference reference)
{
    return (uint32_t)((IntLanes)reference.low)[3] & (BVH_MAX_ITEMS - 1);
}

// A node's references, with room behind them for those that spatial splits add.
typedef struct {
    Reference *references;
    uint32_t count, capacity;
    Box bounds;
} Span;

// The union of its references.
Box span_measure(const Span *span);

typedef struct {
    const BvhGeometry *geometry; // NULL for boxes, which are never cut.
    float least_overlap;         // The area of overlap from which a spatial split is tried.
    uint32_t leaf_size;
} SplitRules;

// Splits `span` in place into two that are not empty, or returns false if a leaf is better.
// With `balanced` the halves are of equal count, which bounds the depth.
bool split_span(const SplitRules *rules, const Span *span, bool balanced, Span halves[2]);
