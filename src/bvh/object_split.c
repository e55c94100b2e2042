#include "bvh/object_split.h"

// Where all references are within this share of a node's size, a sample finds as good a plane.
#define MOST_SAMPLED_SIZE 0.15f
#define LEAST_SAMPLE 256
#define LONGEST_STRIDE 8

static void bin_objects(const Census *census, const Reference *references, uint32_t count,
                        Bins *bins)
{
    const Binning binning = census->binning;
    const uint32_t stride = census->stride;
    // The place within a stride goes by the golden ratio, so as not to fall in with a grid's rows.
    for (uint32_t first = 0, share = 0; first + stride <= count;
         first += stride, share += 0x9e3779b9U) {
        Reference reference = references[first + ((uint64_t)share * stride >> 32)];
        IntLanes places = bins_of(&binning, reference_center(reference));
        for (int axis = 0; axis < 3; axis++) {
            Bin *bin = &bins->of[axis][places[axis]];
            bin->box = box_union(bin->box, reference);
            bin->leaving = bin->entering += stride;
        }
    }
}

Plane find_object_plane(const Span *span, Binning *binning)
{
    bool is_sampled = span->largest <= MOST_SAMPLED_SIZE * box_longest_edge(span->bounds);
    uint32_t stride = is_sampled ? CLAMPED(span->count / LEAST_SAMPLE, 1, LONGEST_STRIDE) : 1;
    *binning = binning_over(span->centers, (int)MIN_OF(MOST_BINS, span->count / 4));
    return census_find_plane(
        &(Census){.fill = bin_objects, .span = span, .binning = *binning, .stride = stride});
}

static inline void swap_references(Reference *first, Reference *second)
{
    Reference kept = *first;
    *first = *second;
    *second = kept;
}

// References on the wrong side are listed a block at a time, which needs no branches, and only they
// are moved (Edelkamp and Weiss, 2016).
uint32_t partition_objects(const Span *span, const Binning *binning, const Plane *plane)
{
    enum { BLOCK = 64 };
    const int axis = plane->sides.axis;
    const float limit = plane_position(binning, axis, plane->bin);
    Reference *references = span->references;
    uint32_t early[BLOCK], late[BLOCK], early_count = 0, late_count = 0;
    uint32_t first = 0, end = span->count; // Of those that have not been looked at.
    while (first < end) {
        if (!early_count) {
            uint32_t stop = first + MIN_OF(BLOCK, (end - first + 1) / 2);
            for (; first < stop; first++) {
                early[early_count] = first;
                early_count +=
                    !(references[first].low[axis] + references[first].high[axis] < limit);
            }
        }
        if (!late_count) {
            uint32_t stop = end - MIN_OF(BLOCK, end - first);
            while (end > stop) {
                late[late_count] = --end;
                late_count += references[end].low[axis] + references[end].high[axis] < limit;
            }
        }
        while (early_count && late_count)
            swap_references(&references[early[--early_count]], &references[late[--late_count]]);
    }
    // What is left of one list goes across the middle, the nearest first.
    while (early_count)
        swap_references(&references[early[--early_count]], &references[--first]);
    while (late_count)
        swap_references(&references[late[--late_count]], &references[first++]);
    return first;
}
