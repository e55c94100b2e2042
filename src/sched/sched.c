#include "sched/sched.h"

#include <math.h>
#include <string.h>

#include "sched/forecast.h"
#include "sched/slices.h"

// A CPU with under this share of the speed costs more than it gives near a frame's end, and so in
// all of a short frame: it takes the cores that feed the others and save the pictures.
#define MINOR_SHARE 0.04
#define MINOR_HORIZON_NS 2e9
#define TENTATIVE_UNIT_NS 5000000
#define LAST_UNIT_NS 3.5e6
#define MANY_SUMS 1e6 // A host of many cores takes a millisecond to check and add them.

Scheduler *sched_create(const SchedParams *params)
{
    Scheduler *scheduler = NEW(Scheduler);
    if (!scheduler)
        return NULL;
    *scheduler = (Scheduler){.params = *params,
                             .members = NEW_ARRAY(Member, params->device_count),
                             .next_sample = params->first_sample};
    if (scheduler->members &&
        LIST_RESERVE(scheduler->backlog, 64 + 16 * (size_t)params->device_count))
        return scheduler;
    sched_destroy(scheduler);
    return NULL;
}

void sched_destroy(Scheduler *scheduler)
{
    if (!scheduler)
        return;
    free(scheduler->members);
    free(scheduler->backlog.items);
    free(scheduler);
}

void sched_join(Scheduler *scheduler, uint32_t device, uint32_t group)
{
    scheduler->members[device].active = true;
    scheduler->members[device].is_expected = false;
    scheduler->members[device].group = group;
}

void sched_retire(Scheduler *scheduler, uint32_t device)
{
    scheduler->members[device].active = false;
    scheduler->members[device].allowance = 0;
    scheduler->members[device].is_expected = false;
}

void sched_expect(Scheduler *scheduler, uint32_t device, int64_t since_ns)
{
    sched_retire(scheduler, device);
    scheduler->members[device].is_expected = true;
    scheduler->members[device].expected_since_ns = since_ns;
}

void sched_wind_down(Scheduler *scheduler)
{
    scheduler->params.end_sample = scheduler->next_sample;
}

// A device's copy of a unit, or NULL. Several devices hold a unit that is being raced for.
static Holding *copy_held_by(const Scheduler *scheduler, uint32_t device, uint64_t unit_id)
{
    Member *member = &scheduler->members[device];
    for (Holding *holding = member->held; holding < member->held + member->held_count; holding++)
        if (holding->unit.id == unit_id)
            return holding;
    return NULL;
}

static uint32_t count_copies(const Scheduler *scheduler, uint64_t unit_id)
{
    uint32_t copies = 0;
    for (uint32_t device = 0; device < scheduler->params.device_count; device++)
        copies += copy_held_by(scheduler, device, unit_id) != NULL;
    return copies;
}

void sched_drop(Scheduler *scheduler, uint32_t device)
{
    Member *member = &scheduler->members[device];
    sched_retire(scheduler, device);
    // sched_take keeps room in the backlog for every unit that is out.
    for (Holding *holding = member->held; holding < member->held + member->held_count; holding++)
        if (!holding->lost && count_copies(scheduler, holding->unit.id) == 1)
            scheduler->backlog.items[scheduler->backlog.count++] = holding->unit.range;
    member->held_count = 0;
    member->slice = (SampleSpan){0};
}

static uint32_t units_out(const Scheduler *scheduler)
{
    uint32_t count = 0;
    for (uint32_t device = 0; device < scheduler->params.device_count; device++)
        for (uint32_t i = 0; i < scheduler->members[device].held_count; i++)
            count += !scheduler->members[device].held[i].lost;
    return count;
}

static uint32_t choose_pass_depth(Scheduler *scheduler, int64_t now_ns)
{
    SchedParams *params = &scheduler->params;
    uint32_t done = scheduler->next_sample - params->first_sample;
    // Speeds that are known from an earlier frame spare a render its shallow first pass.
    bool is_known =
        total_rate(scheduler) > 0 && params->least_ns_per_pixel > 0 && !params->budget_ns;
    if (!done && !is_known)
        return CLAMPED(params->first_depth, 1, params->end_sample - params->first_sample);
    double rate = params->lock_step ? lock_step_rate(scheduler) : total_rate(scheduler),
           layer_paths = paths_in(scheduler, params->tile_count) + params->light_paths;
    // Depths grow with the samples so far, so that each pass visibly improves the picture.
    double depth = MIN_OF(3.0 * done, rate * (double)params->pass_ns / layer_paths);
    depth = MAX_OF(depth, rate * params->least_ns_per_pixel);
    // The fastest device may not have started yet.
    depth = done ? depth : MAX_OF(depth, params->first_depth);
    depth = CLAMPED(depth, 1, 0.5 * SCHED_MAX_PASS_DEPTH);
    double left = params->end_sample - scheduler->next_sample;
    if (params->budget_ns) {
        double spare_ns = (double)(scheduler->start_ns + params->budget_ns - now_ns);
        double backlog_layers = (double)backlog_size(&scheduler->backlog) / params->tile_count;
        double busy_ns = time_to_share_out(scheduler, backlog_layers * layer_paths, now_ns);
        double fitting = rate * (spare_ns - (isfinite(busy_ns) ? busy_ns : 0)) / layer_paths;
        // Half of what fits, so that a wrong estimate is corrected by the next pass.
        bool last = fitting <= 4 || spare_ns < 4.0 * (double)params->unit_ns;
        if (rate > 0 || spare_ns <= 0) {
            left = MIN_OF(left, last ? floor(MAX_OF(fitting, 0) + 0.5) : floor(fitting / 2));
            if (last)
                params->end_sample = scheduler->next_sample + (uint32_t)left;
        }
    }
    return (uint32_t)(left < 1.5 * depth ? left : depth);
}

static void open_pass(Scheduler *scheduler, int64_t now_ns)
{
    SchedParams *params = &scheduler->params;
    uint32_t depth = choose_pass_depth(scheduler, now_ns);
    uint32_t tiles = params->tile_count / params->group_count;
    for (uint32_t group = 0; depth && group < params->group_count; group++)
        scheduler->backlog.items[scheduler->backlog.count++] =
            (WorkRange){group * tiles, tiles, scheduler->next_sample, depth};
    scheduler->next_sample += depth;
    if (!depth)
        params->end_sample = scheduler->next_sample;
}

static WorkRequest request_for(const Scheduler *scheduler, uint32_t device)
{
    const SchedParams *params = &scheduler->params;
    const Pace *pace = &params->paces[device];
    uint64_t pixels = pace->most_pixels;
    if (pace->channels && params->channels > pace->channels)
        pixels = pixels * pace->channels / params->channels;
    WorkRequest request = {.most_tiles = (uint32_t)MAX_OF(pixels / params->tile_pixels, 1),
                           .end_tile = params->tile_count};
    uint32_t group = scheduler->members[device].group;
    if (group != SCHED_ANY_GROUP) {
        request.first_tile = params->tile_count / params->group_count * group;
        request.end_tile = request.first_tile + params->tile_count / params->group_count;
    }
    return request;
}

static bool is_minor(const Scheduler *scheduler, uint32_t device, int64_t now_ns)
{
    const Pace *pace = &scheduler->params.paces[device];
    return pace->is_host && pace->rate > 0 &&
           pace->rate < MINOR_SHARE * steady_rate(scheduler, now_ns);
}

static bool ends_soon(const Scheduler *scheduler, int64_t now_ns)
{
    return paths_left(scheduler) < steady_rate(scheduler, now_ns) * MINOR_HORIZON_NS;
}

// A CPU's units are short while a GPU starts, so that it frees the cores soon if it proves minor.
static int64_t unit_duration_ns(const Scheduler *scheduler, uint32_t device, int64_t now_ns)
{
    const SchedParams *params = &scheduler->params;
    bool is_early = (double)(now_ns - scheduler->start_ns) < MINOR_HORIZON_NS;
    if (!is_early || !params->paces[device].is_host)
        return params->unit_ns;
    for (uint32_t other = 0; other < params->device_count; other++) {
        const Member *member = &scheduler->members[other];
        const Pace *pace = &params->paces[other];
        if ((member->active || member->is_expected) && !pace->is_host &&
            pace->largest_timed <= pace->useful_paths)
            return MIN_OF(params->unit_ns, TENTATIVE_UNIT_NS);
    }
    return params->unit_ns;
}

static bool all_others_are_minor(const Scheduler *scheduler, uint32_t device, int64_t now_ns)
{
    for (uint32_t other = 0; other < scheduler->params.device_count; other++)
        if (other != device && rate_of(scheduler, other) > 0 && !is_minor(scheduler, other, now_ns))
            return false;
    return true;
}

// Near the end of the frame: the part of `paths` that lets this device finish with the others.
// Zero if even its smallest unit would hold them up.
static double fair_share(const Scheduler *scheduler, uint32_t device, double paths, int64_t now_ns)
{
    const SchedParams *params = &scheduler->params;
    const Pace *pace = &params->paces[device];
    double rate = total_rate(scheduler);
    if (pace->rate == 0 || pace->rate == rate ||
        scheduler->members[device].group != SCHED_ANY_GROUP)
        return paths;
    double left = paths_left(scheduler);
    double horizon_ns = time_to_share_out(scheduler, left, now_ns);
    double own_ns = time_to_drain(scheduler, device, now_ns);
    if (!isfinite(own_ns))
        return 0;
    if (ends_soon(scheduler, now_ns) && all_others_are_minor(scheduler, device, now_ns))
        return paths;
    double share = pace->rate * (horizon_ns - own_ns);
    if (share < params->tile_pixels)
        for (uint32_t other = 0; other < params->device_count; other++)
            if (rate_of(scheduler, other) > 0 &&
                scheduler->members[other].group == SCHED_ANY_GROUP &&
                time_to_drain(scheduler, other, now_ns) + left / rate_of(scheduler, other) <
                    own_ns + paths_in(scheduler, 1) / pace->rate)
                return 0;
    // Take half and ask again, unless the others are too slow to even out an error anyway.
    double least = MAX_OF(pace->useful_paths, pace->rate * SHORTEST_UNIT_NS);
    share = MAX_OF(share * MAX_OF(0.5, pace->rate / rate), least);
    return MIN_OF(paths, share);
}

// Starts a round of equal shares once every device has met the barrier of the last.
static void start_round_if_all_met(Scheduler *scheduler, int64_t now_ns)
{
    uint32_t active = 0;
    for (uint32_t device = 0; device < scheduler->params.device_count; device++) {
        const Member *member = &scheduler->members[device];
        WorkRequest request = request_for(scheduler, device);
        if (member->held_count ||
            (member->allowance && backlog_offers(&scheduler->backlog, &request)))
            return;
        active += member->active;
    }
    if (!scheduler->backlog.count && scheduler->next_sample < scheduler->params.end_sample)
        open_pass(scheduler, now_ns);
    uint64_t share = divide_up(backlog_size(&scheduler->backlog), MAX_OF(active, 1));
    for (uint32_t device = 0; device < scheduler->params.device_count; device++)
        scheduler->members[device].allowance = scheduler->members[device].active ? share : 0;
}

// The devices idle while the host adds a frame's last result, so a large unit leaves some tiles for
// a small one. That runs for as long as the host needs for the one before.
static void keep_last_unit_small(Scheduler *scheduler, uint32_t device, WorkRange *range)
{
    const SchedParams *params = &scheduler->params;
    double tiles =
        params->paces[device].rate * LAST_UNIT_NS / paths_in(scheduler, range->sample_count);
    double sums = paths_in(scheduler, range->tile_count) * params->channels;
    if (paths_left(scheduler) > 0 || sums < MANY_SUMS || tiles < 1 ||
        tiles > range->tile_count / 3.0)
        return;
    WorkRange rest = *range;
    rest.tile_count = (uint32_t)tiles;
    range->tile_count -= rest.tile_count;
    rest.first_tile += range->tile_count;
    scheduler->backlog.items[scheduler->backlog.count++] = rest;
}

static bool take_new(Scheduler *scheduler, uint32_t device, int64_t now_ns, Unit *unit)
{
    const SchedParams *params = &scheduler->params;
    Member *member = &scheduler->members[device];
    WorkRequest request = request_for(scheduler, device);
    double paths =
        pace_paths_for(&params->paces[device], unit_duration_ns(scheduler, device, now_ns));
    if (params->lock_step) {
        start_round_if_all_met(scheduler, now_ns);
        paths = MIN_OF(paths, paths_in(scheduler, member->allowance));
    } else {
        bool gives_way = member->group == SCHED_ANY_GROUP && ends_soon(scheduler, now_ns) &&
                         is_minor(scheduler, device, now_ns);
        if (!gives_way && scheduler->next_sample < params->end_sample &&
            slices_need_pass(scheduler, device, &request))
            open_pass(scheduler, now_ns);
        paths = gives_way ? 0 : fair_share(scheduler, device, paths, now_ns);
        // Faster devices lack its light paths, and so leave these tiles to it.
        if (paths == 0 && slices_have_own_left(scheduler, device, request))
            paths = params->tile_pixels;
    }
    if (paths == 0 || !backlog_offers(&scheduler->backlog, &request))
        return false;
    if (params->light_paths && !slices_choose(scheduler, device, now_ns, &request))
        return false;
    *unit = (Unit){.id = ++scheduler->units_made};
    double untraced = slices_untraced(scheduler, device, request.samples);
    double most_traced = pace_paths_for(&params->paces[device], params->unit_ns);
    if (untraced > most_traced) {
        slices_make_light_unit(scheduler, device, request.samples, most_traced, unit);
        return true;
    }
    paths = MAX_OF(MIN_OF(paths, 1.5 * most_traced - untraced), 1);
    request.size = (uint64_t)MAX_OF(paths / params->tile_pixels, 1);
    unit->range = backlog_take(&scheduler->backlog, &request);
    if (!params->lock_step)
        keep_last_unit_small(scheduler, device, &unit->range);
    member->allowance -= MIN_OF(member->allowance, work_size(unit->range));
    return true;
}

static bool all_copies_are_overdue(const Scheduler *scheduler, uint64_t unit_id, int64_t now_ns)
{
    for (uint32_t device = 0; device < scheduler->params.device_count; device++)
        if (copy_held_by(scheduler, device, unit_id) &&
            isfinite(time_to_drain(scheduler, device, now_ns)))
            return false;
    return true;
}

// Copies the unit that would end last, of those that this device would finish clearly sooner. A
// device that has not been timed, or that would be the third in a race, only rescues overdue ones.
static bool take_race(Scheduler *scheduler, uint32_t device, int64_t now_ns, Unit *unit)
{
    const SchedParams *params = &scheduler->params;
    const Pace *pace = &params->paces[device];
    WorkRequest request = request_for(scheduler, device);
    if (params->lock_step || backlog_offers(&scheduler->backlog, &request) ||
        is_minor(scheduler, device, now_ns))
        return false;
    double own_ns = time_to_drain(scheduler, device, now_ns), latest_ns = 0;
    for (uint32_t other = 0; other < params->device_count; other++) {
        const Member *holder = &scheduler->members[other];
        for (uint32_t i = 0; other != device && i < holder->held_count; i++) {
            const Holding *holding = &holder->held[i];
            WorkRange range = holding->unit.range;
            double paths = paths_in(scheduler, work_size(range));
            double untraced = slices_untraced(scheduler, device, work_samples(range));
            double theirs_ns = time_to_finish(scheduler, other, i + 1, now_ns);
            bool fits = range.tile_count <= request.most_tiles &&
                        paths <= MAX_OF(pace->most_paths, params->tile_pixels) &&
                        range.first_tile >= request.first_tile &&
                        range.first_tile < request.end_tile;
            if (!fits || holding->lost || theirs_ns <= latest_ns || !isfinite(own_ns))
                continue;
            if (pace->rate > 0 && count_copies(scheduler, holding->unit.id) == 1
                    ? own_ns + (paths + untraced) / pace->rate + OVERDUE_MARGIN_NS < theirs_ns
                    : all_copies_are_overdue(scheduler, holding->unit.id, now_ns)) {
                latest_ns = theirs_ns;
                *unit = holding->unit;
                unit->racing = true;
            }
        }
    }
    return latest_ns > 0;
}

bool sched_take(Scheduler *scheduler, uint32_t device, int64_t now_ns, Unit *unit)
{
    const SchedParams *params = &scheduler->params;
    Member *member = &scheduler->members[device];
    bool one_at_a_time = params->lock_step || params->paces[device].rate == 0;
    size_t room = scheduler->backlog.count + params->group_count + 2 +
                  (size_t)params->device_count * SCHED_UNITS_PER_DEVICE;
    if (!member->active || member->held_count >= (one_at_a_time ? 1 : SCHED_UNITS_PER_DEVICE) ||
        !LIST_RESERVE(scheduler->backlog, room))
        return false;
    if (!scheduler->units_made)
        scheduler->start_ns = now_ns;
    if (!take_new(scheduler, device, now_ns, unit) && !take_race(scheduler, device, now_ns, unit))
        return false;
    unit->launch_paths = pace_launch_paths(&params->paces[device]);
    double paths =
        paths_in(scheduler, work_size(unit->range)) + slices_trace(scheduler, device, unit);
    member->held[member->held_count++] = (Holding){
        .unit = *unit, .paths = paths, .taken_ns = now_ns, .lost = !unit->range.tile_count};
    return true;
}

bool sched_finish(Scheduler *scheduler, uint32_t device, int64_t now_ns, int64_t busy_ns)
{
    Member *member = &scheduler->members[device];
    if (!member->held_count)
        return false;
    Holding holding = member->held[0];
    for (uint32_t other = 0; other < scheduler->params.device_count; other++) {
        Holding *copy = copy_held_by(scheduler, other, holding.unit.id);
        if (copy)
            copy->lost = true;
    }
    memmove(member->held, member->held + 1, --member->held_count * sizeof holding);
    member->last_finish_ns = now_ns;
    pace_record(&scheduler->params.paces[device], holding.paths, busy_ns);
    scheduler->finished_size += holding.lost ? 0 : work_size(holding.unit.range);
    return !holding.lost;
}

int64_t sched_time_to_drain(const Scheduler *scheduler, uint32_t device, int64_t now_ns)
{
    double drain_ns = time_to_drain(scheduler, device, now_ns);
    return isfinite(drain_ns) ? (int64_t)drain_ns : 0;
}

bool sched_is_done(const Scheduler *scheduler)
{
    return scheduler->next_sample == scheduler->params.end_sample && !scheduler->backlog.count &&
           !units_out(scheduler);
}

double sched_progress(const Scheduler *scheduler, int64_t now_ns)
{
    const SchedParams *params = &scheduler->params;
    double total = (double)params->tile_count * (params->end_sample - params->first_sample);
    double progress = total > 0 ? (double)scheduler->finished_size / total : 1;
    if (params->budget_ns && scheduler->units_made)
        progress =
            fmax(progress,
                 fmin((double)(now_ns - scheduler->start_ns) / (double)params->budget_ns, 0.99));
    return progress;
}

uint32_t sched_complete_samples(const Scheduler *scheduler)
{
    uint32_t complete = scheduler->next_sample;
    for (size_t i = 0; i < scheduler->backlog.count; i++)
        complete = MIN_OF(complete, scheduler->backlog.items[i].first_sample);
    for (uint32_t device = 0; device < scheduler->params.device_count; device++) {
        const Member *member = &scheduler->members[device];
        for (uint32_t i = 0; i < member->held_count; i++)
            if (!member->held[i].lost)
                complete = MIN_OF(complete, member->held[i].unit.range.first_sample);
    }
    return complete;
}
