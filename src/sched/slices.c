#include "sched/slices.h"

#include <math.h>

#include "sched/forecast.h"

#define NO_DEVICE UINT32_MAX

static bool may_render(const Scheduler *scheduler, uint32_t device, const WorkRange *range)
{
    const SchedParams *params = &scheduler->params;
    const Member *member = &scheduler->members[device];
    uint32_t group = range->first_tile / (params->tile_count / params->group_count);
    return member->active && (member->group == SCHED_ANY_GROUP || member->group == group);
}

static uint32_t other_owner(const Scheduler *scheduler, uint32_t device, const WorkRange *range)
{
    for (uint32_t other = 0; other < scheduler->params.device_count; other++)
        if (other != device && may_render(scheduler, other, range) &&
            span_holds(scheduler->members[other].slice, work_samples(*range)))
            return other;
    return NO_DEVICE;
}

bool slices_have_own_left(const Scheduler *scheduler, uint32_t device, WorkRequest request)
{
    request.samples = scheduler->members[device].slice;
    return request.samples.end && backlog_offers(&scheduler->backlog, &request);
}

// The earliest range that is in no other device's slice, or NULL.
static WorkRange *free_range(const Scheduler *scheduler, uint32_t device,
                             const WorkRequest *request)
{
    const Backlog *backlog = &scheduler->backlog;
    WorkRange *first = NULL;
    for (WorkRange *range = backlog->items; range < backlog->items + backlog->count; range++)
        if (work_is_wanted(range, request) && other_owner(scheduler, device, range) == NO_DEVICE &&
            (!first || range->first_sample < first->first_sample))
            first = range;
    return first;
}

bool slices_need_pass(const Scheduler *scheduler, uint32_t device, const WorkRequest *request)
{
    if (!scheduler->params.light_paths)
        return !backlog_offers(&scheduler->backlog, request);
    return !slices_have_own_left(scheduler, device, *request) &&
           !free_range(scheduler, device, request);
}

// What the device leaves of a slice costs another the light paths again. So it must be able to do
// as much as that takes, before another device could have finished the frame alone.
static bool is_worth_starting(const Scheduler *scheduler, uint32_t device, const WorkRange *range,
                              int64_t now_ns)
{
    double rate = rate_of(scheduler, device), light_paths = scheduler->params.light_paths;
    if (rate == 0)
        return true;
    double tile_paths = paths_in(scheduler, range->tile_count);
    double own_ns = time_to_drain(scheduler, device, now_ns) +
                    (light_paths + fmin(light_paths, tile_paths)) / rate;
    double left = fmax(paths_left(scheduler), light_paths + tile_paths);
    for (uint32_t other = 0; other < scheduler->params.device_count; other++)
        if (other != device && may_render(scheduler, other, range) &&
            rate_of(scheduler, other) > 0 &&
            time_to_drain(scheduler, other, now_ns) + left / rate_of(scheduler, other) < own_ns)
            return false;
    return true;
}

// The range of another's slice that would end last, if this device can reach it before then.
static WorkRange *range_to_help_with(const Scheduler *scheduler, uint32_t device,
                                     const WorkRequest *request, int64_t now_ns)
{
    const Backlog *backlog = &scheduler->backlog;
    double rate = rate_of(scheduler, device), own_ns = time_to_drain(scheduler, device, now_ns);
    double latest_ns = 0;
    WorkRange *best = NULL;
    for (WorkRange *range = backlog->items; range < backlog->items + backlog->count; range++) {
        uint32_t owner = other_owner(scheduler, device, range);
        if (!work_is_wanted(range, request) || owner == NO_DEVICE)
            continue;
        double paths = paths_in(scheduler, work_size(*range)) +
                       slices_untraced(scheduler, owner, work_samples(*range));
        double theirs_ns = rate_of(scheduler, owner) > 0 ? time_to_drain(scheduler, owner, now_ns) +
                                                               paths / rate_of(scheduler, owner)
                                                         : INFINITY;
        double untraced = slices_untraced(scheduler, device, work_samples(*range));
        double ready_ns = own_ns + (rate > 0 ? untraced / rate : 0) + SHORTEST_UNIT_NS;
        bool is_due = scheduler->params.lock_step || ready_ns < theirs_ns;
        if (is_due && theirs_ns > latest_ns) {
            best = range;
            latest_ns = theirs_ns;
        }
    }
    return best;
}

static uint32_t slice_depth(const Scheduler *scheduler, uint32_t device, const WorkRange *range,
                            int64_t now_ns)
{
    const SchedParams *params = &scheduler->params;
    const Pace *pace = &params->paces[device];
    double sample_paths = paths_in(scheduler, range->tile_count) + params->light_paths;
    double depth = fmax(pace_paths_for(pace, params->unit_ns) / sample_paths,
                        pace->rate * params->least_ns_per_pixel);
    if (pace->rate > 0 && pace->rate < total_rate(scheduler)) {
        double spare_ns = time_to_share_out(scheduler, paths_left(scheduler), now_ns) -
                          time_to_drain(scheduler, device, now_ns);
        depth = fmin(depth, pace->rate * spare_ns / sample_paths);
    }
    return (uint32_t)fmax(fmin(depth, floor((double)pace->most_light_paths / params->light_paths)),
                          1);
}

bool slices_choose(Scheduler *scheduler, uint32_t device, int64_t now_ns, WorkRequest *request)
{
    if (slices_have_own_left(scheduler, device, *request)) {
        request->samples = scheduler->members[device].slice;
        return true;
    }
    WorkRange *range = free_range(scheduler, device, request);
    if (range && !scheduler->params.lock_step &&
        !is_worth_starting(scheduler, device, range, now_ns))
        return false;
    range = range ? range : range_to_help_with(scheduler, device, request, now_ns);
    if (!range)
        return false;
    backlog_split(&scheduler->backlog, range, slice_depth(scheduler, device, range, now_ns));
    request->samples = work_samples(*range);
    return true;
}

static double light_paths_of(const Scheduler *scheduler, SampleSpan samples)
{
    return (double)scheduler->params.light_paths * (samples.end - samples.first);
}

double slices_untraced(const Scheduler *scheduler, uint32_t device, SampleSpan samples)
{
    const Member *member = &scheduler->members[device];
    return span_holds(member->slice, samples)
               ? light_paths_of(scheduler, member->slice) - member->traced
               : light_paths_of(scheduler, samples);
}

void slices_make_light_unit(const Scheduler *scheduler, uint32_t device, SampleSpan samples,
                            double paths, Unit *unit)
{
    double traced =
        light_paths_of(scheduler, samples) - slices_untraced(scheduler, device, samples);
    unit->range =
        (WorkRange){.first_sample = samples.first, .sample_count = samples.end - samples.first};
    unit->light_path_end = (uint32_t)(traced + ceil(paths));
}

double slices_trace(Scheduler *scheduler, uint32_t device, const Unit *unit)
{
    Member *member = &scheduler->members[device];
    if (!scheduler->params.light_paths)
        return 0;
    if (!span_holds(member->slice, work_samples(unit->range))) {
        member->slice = work_samples(unit->range);
        member->traced = 0;
    }
    uint32_t before = member->traced;
    member->traced = unit->range.tile_count ? (uint32_t)light_paths_of(scheduler, member->slice)
                                            : unit->light_path_end;
    return member->traced - before;
}
