#include "bvh/object_split.h"

#include "base/thread.h"

// Where all references are within this share of a node's size, a sample finds as good a plane.
#define MOST_SAMPLED_SIZE 0.15f
#define LEAST_SAMPLE 256
#define LONGEST_STRIDE 8
// From here on a partition takes long enough to pay for moving many references twice.
#define LEAST_SLICED_PARTITION (8 * LARGE_SPAN)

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
static uint32_t partition_at(Reference *references, uint32_t count, int axis, float limit)
{
    enum { BLOCK = 64 };
    uint32_t early[BLOCK], late[BLOCK], early_count = 0, late_count = 0;
    uint32_t first = 0, end = count; // Of those that have not been looked at.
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

typedef struct {
    Reference *references;
    int axis;
    float limit;
    Slice slices[MOST_SLICES];
    size_t middles[MOST_SLICES];
    // The strays of each slice: those that lie on the wrong side of the whole's middle.
    Slice early[MOST_SLICES], late[MOST_SLICES];
} Partition;

static void partition_slice(void *context, Slice slice)
{
    Partition *all = context;
    all->slices[slice.index] = slice;
    all->middles[slice.index] =
        slice.first + partition_at(all->references + slice.first,
                                   (uint32_t)(slice.end - slice.first), all->axis, all->limit);
}

// Goes on by `count` strays, to one that exists. Returns its place.
static size_t skip_strays(const Slice **row, size_t place, size_t count)
{
    for (place += count; place >= (*row)->end; ++*row)
        place = (*row)[1].first + (place - (*row)->end);
    return place;
}

static void swap_strays(void *context, Slice slice)
{
    const Partition *all = context;
    const Slice *early_row = all->early, *late_row = all->late;
    size_t early = early_row->first, late = late_row->first;
    for (size_t i = slice.first, step = i; i < slice.end; i++, step = 1) {
        early = skip_strays(&early_row, early, step);
        late = skip_strays(&late_row, late, step);
        swap_references(&all->references[early], &all->references[late]);
    }
}

// Each slice is partitioned by itself, and then what lies on the wrong side is exchanged.
static uint32_t partition_in_slices(const Span *span, int axis, float limit)
{
    Partition all = {.references = span->references, .axis = axis, .limit = limit};
    size_t count = parallel_slices(span->count, partition_slice, &all), middle = 0, strays = 0;
    for (size_t i = 0; i < count; i++)
        middle += all.middles[i] - all.slices[i].first;
    for (size_t i = 0; i < count; i++) {
        all.early[i] = (Slice){.first = MIN_OF(all.middles[i], middle),
                               .end = MIN_OF(all.slices[i].end, middle)};
        all.late[i] = (Slice){.first = MAX_OF(all.slices[i].first, middle),
                              .end = MAX_OF(all.middles[i], middle)};
        strays += all.early[i].end - all.early[i].first;
    }
    parallel_slices(strays, swap_strays, &all);
    return (uint32_t)middle;
}

uint32_t partition_objects(const Span *span, const Binning *binning, const Plane *plane)
{
    int axis = plane->sides.axis;
    float limit = plane_position(binning, axis, plane->bin);
    return span->count < LEAST_SLICED_PARTITION
               ? partition_at(span->references, span->count, axis, limit)
               : partition_in_slices(span, axis, limit);
}
