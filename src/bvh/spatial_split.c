#include "bvh/spatial_split.h"

#define SPATIAL_BINS 16

// A triangle's corners in order along one axis, ready to be cut across it.
typedef struct {
    Lanes low, middle, high;
    Lanes long_slope, low_slope, high_slope;
    int axis;
} Cutter;

static inline Lanes slope_between(Lanes from, Lanes to, int axis)
{
    float run = to[axis] - from[axis];
    return (to - from) * (run > 1e-30f ? 1 / run : 0);
}

static inline Cutter cutter_for(const BvhGeometry *geometry, uint32_t triangle, int axis)
{
    Lanes corners[3];
    bvh_load_corners(geometry, triangle, corners);
    int low = corners[1][axis] < corners[0][axis], high = 1 - low, middle = 2;
    if (corners[2][axis] < corners[low][axis]) {
        middle = low;
        low = 2;
    } else if (corners[2][axis] > corners[high][axis]) {
        middle = high;
        high = 2;
    }
    return (Cutter){corners[low],
                    corners[middle],
                    corners[high],
                    slope_between(corners[low], corners[high], axis),
                    slope_between(corners[low], corners[middle], axis),
                    slope_between(corners[middle], corners[high], axis),
                    axis};
}

// Bounds the line in which the triangle meets a plane across the axis.
static inline Box cross_section(const Cutter *cutter, float position)
{
    int axis = cutter->axis;
    position = CLAMPED(position, cutter->low[axis], cutter->high[axis]);
    Lanes on_long = cutter->low + cutter->long_slope * (position - cutter->low[axis]);
    Lanes slope = position < cutter->middle[axis] ? cutter->low_slope : cutter->high_slope;
    Lanes on_short = cutter->middle + slope * (position - cutter->middle[axis]);
    return (Box){lanes_min(on_long, on_short), lanes_max(on_long, on_short)};
}

// The same at one end of a reference, or a little beyond it. That end has been rounded, and on a
// triangle that nearly lies in the plane, an ulp across it is a long way along it.
static inline Box end_section(const Cutter *cutter, Reference reference, bool is_high)
{
    int axis = cutter->axis;
    float doubt = MAX_OF(-cutter->low[axis], cutter->high[axis]) * 0x1p-20f;
    return cross_section(cutter,
                         is_high ? reference.high[axis] + doubt : reference.low[axis] - doubt);
}

// Bounds the triangle between two cross sections, within its reference. Rounding may leave the
// slice just outside the reference, so it is clamped instead of intersected.
static inline Box slice(const Cutter *cutter, Box from, Box to, Reference reference)
{
    Box box = box_union(from, to);
    float middle = cutter->middle[cutter->axis];
    if (middle >= box.low[cutter->axis] && middle <= box.high[cutter->axis])
        box = box_with_point(box, cutter->middle);
    return (Box){lanes_min(lanes_max(box.low, reference.low), reference.high),
                 lanes_max(lanes_min(box.high, reference.high), reference.low)};
}

static void bin_space(const Census *census, const Reference *references, uint32_t count, Bins *bins)
{
    const Binning *binning = &census->binning;
    float positions[3][SPATIAL_BINS];
    for (int axis = 0; axis < 3; axis++)
        for (int bin = 0; bin < binning->count; bin++)
            positions[axis][bin] = plane_position(binning, axis, bin);
    for (uint32_t i = 0; i < count; i++) {
        Reference reference = references[i];
        IntLanes first = bins_of(binning, reference.low), last = bins_of(binning, reference.high);
        for (int axis = 0; axis < 3; axis++) {
            Bin *row = bins->of[axis];
            row[first[axis]].entering++;
            row[last[axis]].leaving++;
            if (first[axis] == last[axis]) {
                row[first[axis]].box = box_union(row[first[axis]].box, reference);
                continue;
            }
            Cutter cutter = cutter_for(census->geometry, reference_item(reference), axis);
            Box from = end_section(&cutter, reference, false);
            for (int bin = first[axis]; bin <= last[axis]; bin++) {
                Box to = bin < last[axis] ? cross_section(&cutter, positions[axis][bin + 1])
                                          : end_section(&cutter, reference, true);
                row[bin].box = box_union(row[bin].box, slice(&cutter, from, to, reference));
                from = to;
            }
        }
    }
}

Plane find_spatial_plane(const BvhGeometry *geometry, const Span *span, Binning *binning)
{
    *binning = binning_over(span->bounds, span->count < 64 ? SPATIAL_BINS / 2 : SPATIAL_BINS);
    return census_find_plane(
        &(Census){.fill = bin_space, .geometry = geometry, .span = span, .binning = *binning});
}

uint32_t partition_space(const BvhGeometry *geometry, Span *span, const Binning *binning,
                         Plane plane)
{
    Division sides = plane.sides;
    int axis = sides.axis;
    float position = plane_position(binning, axis, plane.bin);
    uint32_t front = 0, count = span->count;
    for (uint32_t i = 0; i < count; i++) {
        Reference reference = span->references[i];
        bool first = bins_of(binning, reference.low)[axis] < plane.bin;
        if (first && bins_of(binning, reference.high)[axis] >= plane.bin) {
            // Keeping a reference whole on one side is often cheaper than cutting it.
            float whole[2];
            for (int side = 0; side < 2; side++)
                whole[side] = (box_area(box_union(sides.boxes[side], reference)) -
                               box_area(sides.boxes[side])) *
                                  (float)sides.counts[side] -
                              box_area(sides.boxes[!side]);
            int side = whole[1] < whole[0];
            if ((whole[side] < 0 && sides.counts[!side] > 1) || span->count == span->capacity) {
                sides.boxes[side] = box_union(sides.boxes[side], reference);
                sides.counts[!side]--;
                first = side == 0;
            } else {
                uint32_t item = reference_item(reference);
                float size = reference_item_size(reference);
                Cutter cutter = cutter_for(geometry, item, axis);
                Box cut = cross_section(&cutter, position);
                Box start = end_section(&cutter, reference, false);
                Box end = end_section(&cutter, reference, true);
                span->references[span->count++] =
                    reference_make(slice(&cutter, cut, end, reference), item, size);
                reference = reference_make(slice(&cutter, start, cut, reference), item, size);
            }
        }
        span->references[i] = span->references[front];
        span->references[front] = reference;
        front += first;
    }
    return front;
}
