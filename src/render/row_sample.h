// Some rows of pixels, spread evenly over a unit's tiles, with all of the unit's samples. A pixel's
// sums do not depend on the rest of its unit, so any device can render just these again.
#pragma once

#include "backend/backend.h"

typedef struct {
    WorkRange range;
    uint32_t spread;       // So many rows are chosen of the unit's,
    uint32_t shift;        // moved on by so many,
    uint32_t first, count; // and these are some of them.
} RowSample;

// What a result holds for such rows.
typedef struct {
    uint64_t hash;
    double light; // The sum of their colours.
    uint64_t samples;
} RowDigest;

static inline uint64_t unit_row_count(const UnitOrder *order)
{
    return (uint64_t)order->unit.range.tile_count * order->tiling.tile_height;
}

// From the result of the whole unit.
RowDigest row_sample_digest(const RowSample *rows, const Tiling *tiling, const uint64_t *sums);

// Turns an order with the frame's constants and tiling into one for the rows alone. The caller
// releases its tiles. False without memory.
bool row_sample_order(const RowSample *rows, UnitOrder *order);

// From the result of such an order.
RowDigest row_order_digest(const UnitOrder *order, const uint64_t *sums);
