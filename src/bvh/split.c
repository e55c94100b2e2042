#include "bvh/split.h"

#include "base/thread.h"
#include "bvh/object_split.h"
#include "bvh/spatial_split.h"
#include "bvh/sweep.h"

// Shares of a node's size. There is little to gain by a cut if all references are smaller than the
// first, or if the sides overlap by less than the second and have many.
#define LEAST_CUT_SIZE 0.25f
#define LEAST_OVERLAP_DEPTH 0.03f
#define MANY_REFERENCES 128
#define NODE_COST 1.0f // Relative to one triangle test.

typedef struct {
    Box bounds, centers;
    Lanes largest;
} Extent;

static inline Extent extent_of(const Reference *references, Slice slice)
{
    Extent extent = {.bounds = box_empty(), .centers = box_empty()};
    for (size_t i = slice.first; i < slice.end; i++) {
        extent.bounds = box_union(extent.bounds, references[i]);
        extent.centers = box_with_point(extent.centers, reference_center(references[i]));
        extent.largest = lanes_max(extent.largest, references[i].high - references[i].low);
    }
    return extent;
}

typedef struct {
    const Reference *references;
    Extent extents[MOST_SLICES];
} Measuring;

static void measure_slice(void *context, Slice slice)
{
    Measuring *all = context;
    all->extents[slice.index] = extent_of(all->references, slice);
}

static Extent measure_in_slices(const Span *span)
{
    Measuring all = {.references = span->references};
    size_t slices = parallel_slices(span->count, measure_slice, &all);
    Extent sum = all.extents[0];
    for (const Extent *part = all.extents + 1; part < all.extents + slices; part++)
        sum = (Extent){.bounds = box_union(sum.bounds, part->bounds),
                       .centers = box_union(sum.centers, part->centers),
                       .largest = lanes_max(sum.largest, part->largest)};
    return sum;
}

void span_measure(Span *span)
{
    Extent extent = span->count < LARGE_SPAN
                        ? extent_of(span->references, (Slice){.end = span->count})
                        : measure_in_slices(span);
    span->bounds = extent.bounds;
    span->centers = extent.centers;
    span->largest = box_longest_edge((Box){.high = extent.largest});
}

// Shares the spare room between the halves, in proportion to their counts.
static void make_halves(const Span *span, uint32_t front, Span halves[2])
{
    uint32_t back = span->count - front;
    uint32_t gap = (uint32_t)((uint64_t)(span->capacity - span->count) * front / span->count);
    uint32_t moved = MIN_OF(gap, back);
    memcpy(span->references + span->count + gap - moved, span->references + front,
           moved * sizeof(Reference));
    halves[0] = (Span){.references = span->references, .count = front, .capacity = front + gap};
    halves[1] = (Span){.references = span->references + front + gap,
                       .count = back,
                       .capacity = span->capacity - front - gap};
    for (int side = 0; side < 2; side++)
        span_measure(&halves[side]);
}

// Whether a spatial split is worth looking for, which takes three times as long.
static bool may_gain_by_cut(const SplitRules *rules, const Span *span, const Division *sides)
{
    if (span->largest < LEAST_CUT_SIZE * box_longest_edge(span->bounds))
        return false;
    if (!isfinite(sides->cost))
        return box_area(span->bounds) > rules->least_overlap;
    Box overlap = box_overlap(sides->boxes[0], sides->boxes[1]);
    Lanes depth = overlap.high - overlap.low, size = span->bounds.high - span->bounds.low;
    return !box_is_empty(overlap) && box_area(overlap) > rules->least_overlap &&
           (span->count < MANY_REFERENCES ||
            depth[sides->axis] >= LEAST_OVERLAP_DEPTH * size[sides->axis]);
}

// Moves the first side's references to the front, and counts them.
static uint32_t partition(const SplitRules *rules, Span *span)
{
    bool is_swept = span->count <= MOST_SWEPT;
    Binning object_bins = {0};
    Plane object = is_swept ? (Plane){.sides = sweep_references(span->references, span->count)}
                            : find_object_plane(span, &object_bins);
    if (rules->geometry && span->capacity > span->count &&
        may_gain_by_cut(rules, span, &object.sides)) {
        Binning space_bins;
        Plane space = find_spatial_plane(rules->geometry, span, &space_bins);
        if (space.sides.cost < object.sides.cost)
            return partition_space(rules->geometry, span, &space_bins, space);
    }
    if (is_swept)
        return object.sides.counts[0];
    return isfinite(object.sides.cost) ? partition_objects(span, &object_bins, &object) : 0;
}

// The same for references that could make a leaf. Zero if that is better.
static uint32_t partition_few(const Span *span)
{
    float most_cost = box_area(span->bounds) * ((float)span->count - NODE_COST);
    if (span->count == 2)
        return box_area(span->references[0]) + box_area(span->references[1]) < most_cost;
    Division sides = sweep_references(span->references, span->count);
    return sides.cost < most_cost ? sides.counts[0] : 0;
}

bool split_span(const SplitRules *rules, const Span *span, bool balanced, Span halves[2])
{
    Span result = *span;
    uint32_t front = 0;
    if (span->count <= rules->leaf_size) {
        front = balanced || span->count == 1 ? 0 : partition_few(span);
        if (!front)
            return false;
    } else if (!balanced) {
        front = partition(rules, &result);
    }
    if (front == 0 || front == result.count)
        front = result.count / 2;
    make_halves(&result, front, halves);
    return true;
}
