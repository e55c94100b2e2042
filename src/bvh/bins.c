#include "bvh/bins.h"

#include "base/thread.h"

static void clear_bins(Bin *bins, int count)
{
    for (int i = 0; i < count; i++)
        bins[i] = (Bin){box_empty(), 0, 0};
}

// What a sample has missed lies near the ends of a gap. Some later bin is not empty.
static int middle_of_gap(const Bin *bins, int first)
{
    int end = first;
    while (!bins[end].leaving && box_is_empty(bins[end].box))
        end++;
    return (first + end) / 2;
}

// Improves `best` with the planes between one axis's bins.
static void sweep(const Bin *bins, int count, int axis, Plane *best)
{
    Bin after[MOST_BINS];
    Bin sum = {box_empty(), 0, 0};
    for (int i = count - 1; i > 0; i--) {
        sum.box = box_union(sum.box, bins[i].box);
        sum.leaving += bins[i].leaving;
        after[i] = sum;
    }
    Box before = box_empty();
    uint32_t entered = 0;
    for (int i = 1; i < count; i++) {
        before = box_union(before, bins[i - 1].box);
        entered += bins[i - 1].entering;
        if (!entered || !after[i].leaving)
            continue;
        float cost =
            box_area(before) * (float)entered + box_area(after[i].box) * (float)after[i].leaving;
        if (cost < best->sides.cost)
            *best = (Plane){.sides = {.cost = cost,
                                      .axis = axis,
                                      .boxes = {before, after[i].box},
                                      .counts = {entered, after[i].leaving}},
                            .bin = middle_of_gap(bins, i)};
    }
}

static void fill_from_empty(const Census *census, uint32_t first, uint32_t count, Bins *bins)
{
    for (int axis = 0; axis < 3; axis++)
        clear_bins(bins->of[axis], census->binning.count);
    if (count)
        census->fill(census, census->span->references + first, count, bins);
}

typedef struct {
    const Census *census;
    Bins *bins;
    pthread_mutex_t lock;
} Tally;

// Unions and counts are exact, so the order of the slices does not matter.
static void bin_slice(void *context, Slice slice)
{
    Tally *tally = context;
    const Census *census = tally->census;
    Bins own;
    fill_from_empty(census, (uint32_t)slice.first, (uint32_t)(slice.end - slice.first), &own);
    pthread_mutex_lock(&tally->lock);
    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i < census->binning.count; i++) {
            Bin *sum = &tally->bins->of[axis][i], *part = &own.of[axis][i];
            *sum = (Bin){box_union(sum->box, part->box), sum->entering + part->entering,
                         sum->leaving + part->leaving};
        }
    }
    pthread_mutex_unlock(&tally->lock);
}

Plane census_find_plane(const Census *census)
{
    Bins bins;
    uint32_t count = census->span->count;
    bool is_large = count >= LARGE_SPAN;
    fill_from_empty(census, 0, is_large ? 0 : count, &bins);
    if (is_large)
        parallel_slices(
            count, bin_slice,
            &(Tally){.census = census, .bins = &bins, .lock = PTHREAD_MUTEX_INITIALIZER});
    Plane best = {.sides.cost = INFINITY};
    for (int axis = 0; axis < 3; axis++)
        sweep(bins.of[axis], census->binning.count, axis, &best);
    return best;
}
