#include "render/merge.h"

#include "base/thread.h"

// One core adds this many in about half a millisecond.
#define SUMS_PER_SLICE 200000

typedef struct {
    const FrameJob *job;
    const UnitOrder *order;
    const uint64_t *sums;
    uint32_t place;
    size_t slices;
} Merge;

static void merge_slice(void *context, size_t slice)
{
    const Merge *merge = context;
    const Tiling *tiling = &merge->order->tiling;
    WorkRange range = merge->order->unit.range;
    size_t tile_sums =
        (size_t)tiling->tile_width * tiling->tile_height * film_shape_channels(tiling->shape);
    for (size_t i = slice; i < range.tile_count; i += merge->slices) {
        Tile tile = tiling_tile(tiling, range.first_tile + (uint32_t)i);
        film_add_tile(merge->job->film, &tile, merge->sums + i * tile_sums, tiling->tile_width,
                      range.sample_count);
        if (merge->job->tile_owners)
            atomic_store_explicit(&merge->job->tile_owners[range.first_tile + i],
                                  (uint8_t)(merge->place + 1), memory_order_relaxed);
    }
}

// A GPU can take less time for a unit than one core needs to add it, and a frame waits for its
// last.
void merge_unit(const FrameJob *job, const UnitOrder *order, const uint64_t *sums, uint32_t place)
{
    Merge merge = {.job = job,
                   .order = order,
                   .sums = sums,
                   .place = place,
                   .slices = divide_up(unit_sum_count(order), SUMS_PER_SLICE)};
    if (sums)
        parallel_for(merge.slices, merge_slice, &merge);
}
