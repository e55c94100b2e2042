#include "sched/backlog.h"

bool work_is_wanted(const WorkRange *range, const WorkRequest *request)
{
    return range->first_tile >= request->first_tile && range->first_tile < request->end_tile &&
           (!request->samples.end || span_holds(request->samples, work_samples(*range)));
}

bool backlog_offers(const Backlog *backlog, const WorkRequest *request)
{
    for (size_t i = 0; i < backlog->count; i++)
        if (work_is_wanted(&backlog->items[i], request))
            return true;
    return false;
}

// The smallest range that fills the request, so that small devices use up the scraps and large
// ones keep large ranges; failing that, the largest.
static WorkRange *best_fit(Backlog *backlog, const WorkRequest *request)
{
    WorkRange *best = NULL;
    uint64_t enough = request->size / 4;
    for (WorkRange *range = backlog->items; range < backlog->items + backlog->count; range++) {
        if (!work_is_wanted(range, request))
            continue;
        uint64_t size = work_size(*range);
        if (!best || (work_size(*best) < enough ? size > work_size(*best)
                                                : size >= enough && size < work_size(*best)))
            best = range;
    }
    return best;
}

// The first of the fewest equal parts of `total` that are at most `most`: no sliver is left over.
static uint32_t even_part(uint32_t total, uint64_t most)
{
    return (uint32_t)divide_up(total, divide_up(total, MAX_OF(most, 1)));
}

WorkRange backlog_take(Backlog *backlog, const WorkRequest *request)
{
    WorkRange *source = best_fit(backlog, request);
    WorkRange taken = *source;
    taken.tile_count = even_part(source->tile_count,
                                 MIN_OF(request->size / source->sample_count, request->most_tiles));
    taken.sample_count = even_part(source->sample_count, request->size);
    WorkRange deeper = {taken.first_tile, 1, taken.first_sample + taken.sample_count,
                        source->sample_count - taken.sample_count};
    source->first_tile += taken.tile_count;
    source->tile_count -= taken.tile_count;
    if (!source->tile_count)
        *source = backlog->items[--backlog->count];
    if (deeper.sample_count)
        backlog->items[backlog->count++] = deeper;
    return taken;
}

void backlog_split(Backlog *backlog, WorkRange *range, uint32_t depth)
{
    WorkRange rest = *range;
    range->sample_count = even_part(range->sample_count, depth);
    rest.first_sample += range->sample_count;
    rest.sample_count -= range->sample_count;
    if (rest.sample_count)
        backlog->items[backlog->count++] = rest;
}

uint64_t backlog_size(const Backlog *backlog)
{
    uint64_t size = 0;
    for (size_t i = 0; i < backlog->count; i++)
        size += work_size(backlog->items[i]);
    return size;
}
