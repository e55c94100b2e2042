// Finding a plane by sorting a node's references into bins along each axis.
#pragma once

#include "bvh/split.h"

#define MOST_BINS 32

typedef struct {
    Box box;
    uint32_t entering, leaving; // References that start and that end in this bin.
} Bin;

typedef struct {
    Bin of[3][MOST_BINS]; // For each axis.
} Bins;

// Maps a coordinate on each axis to a bin.
typedef struct {
    Lanes origin, scale;
    int count;
} Binning;

typedef struct {
    Division sides;
    int bin; // The second side starts with this one.
} Plane;

static inline Binning binning_over(Box range, int count)
{
    Binning binning = {.origin = range.low, .count = count};
    for (int axis = 0; axis < 3; axis++) {
        float size = range.high[axis] - range.low[axis];
        binning.scale[axis] = size > 1e-30f ? (float)count / size : 0;
    }
    return binning;
}

static inline IntLanes bins_of(const Binning *binning, Lanes point)
{
    Lanes place = (point - binning->origin) * binning->scale;
    return __builtin_convertvector(lanes_clamp(place, 0, (float)binning->count - 1), IntLanes);
}

static inline float plane_position(const Binning *binning, int axis, int bin)
{
    return binning->origin[axis] + (float)bin / binning->scale[axis];
}

typedef struct Census Census;
struct Census {
    // Adds some of the span's references to the bins. It may be called on several threads.
    void (*fill)(const Census *census, const Reference *references, uint32_t count, Bins *bins);
    const Span *span;
    Binning binning;
    const BvhGeometry *geometry; // For cutting.
    uint32_t stride;             // For sampling: one reference stands for so many.
};

// The best of those between the bins.
Plane census_find_plane(const Census *census);
