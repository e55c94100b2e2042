#include "sched/forecast.h"

#include <math.h>

double rate_of(const Scheduler *scheduler, uint32_t device)
{
    return scheduler->members[device].active ? scheduler->params.paces[device].rate : 0;
}

double total_rate(const Scheduler *scheduler)
{
    double rate = 0;
    for (uint32_t device = 0; device < scheduler->params.device_count; device++)
        rate += rate_of(scheduler, device);
    return rate;
}

double lock_step_rate(const Scheduler *scheduler)
{
    double slowest = INFINITY, count = 0;
    for (uint32_t device = 0; device < scheduler->params.device_count; device++) {
        if (rate_of(scheduler, device) > 0) {
            slowest = fmin(slowest, rate_of(scheduler, device));
            count++;
        }
    }
    return count > 0 ? count * slowest : 0;
}

// On the oldest unit that it holds.
static double time_spent(const Member *member, int64_t now_ns)
{
    return (double)(now_ns - MAX_OF(member->held[0].taken_ns, member->last_finish_ns));
}

double steady_rate(const Scheduler *scheduler, int64_t now_ns)
{
    double total = 0;
    for (uint32_t device = 0; device < scheduler->params.device_count; device++) {
        const Member *member = &scheduler->members[device];
        double rate = rate_of(scheduler, device);
        bool has_stalled = rate > 0 && member->held_count &&
                           time_spent(member, now_ns) >
                               OVERDUE_FACTOR * member->held[0].paths / rate + STALLED_MARGIN_NS;
        total += has_stalled || member->group != SCHED_ANY_GROUP ? 0 : rate;
        if (member->is_expected && (double)(now_ns - member->expected_since_ns) < STALLED_MARGIN_NS)
            total += scheduler->params.paces[device].rate;
    }
    return total;
}

double time_to_finish(const Scheduler *scheduler, uint32_t device, uint32_t count, int64_t now_ns)
{
    const Member *member = &scheduler->members[device];
    double rate = scheduler->params.paces[device].rate, left_ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        double expected_ns = rate > 0 ? member->held[i].paths / rate : 0;
        double spent_ns = i ? 0 : time_spent(member, now_ns);
        if (spent_ns > OVERDUE_FACTOR * expected_ns + OVERDUE_MARGIN_NS)
            return INFINITY;
        left_ns += MAX_OF(expected_ns - spent_ns, 0);
    }
    return left_ns;
}

double time_to_drain(const Scheduler *scheduler, uint32_t device, int64_t now_ns)
{
    return time_to_finish(scheduler, device, scheduler->members[device].held_count, now_ns);
}

double time_to_share_out(const Scheduler *scheduler, double paths, int64_t now_ns)
{
    double horizon_ns = INFINITY;
    for (uint32_t round = 0; round <= scheduler->params.device_count; round++) {
        double rate = 0, held_paths = 0;
        for (uint32_t device = 0; device < scheduler->params.device_count; device++) {
            double drain_ns = time_to_drain(scheduler, device, now_ns);
            if (drain_ns < horizon_ns) {
                rate += rate_of(scheduler, device);
                held_paths += rate_of(scheduler, device) * drain_ns;
            }
        }
        if (rate == 0 || !((paths + held_paths) / rate < horizon_ns))
            break;
        horizon_ns = (paths + held_paths) / rate;
    }
    return horizon_ns;
}

double paths_left(const Scheduler *scheduler)
{
    const SchedParams *params = &scheduler->params;
    uint64_t unopened =
        (uint64_t)(params->end_sample - scheduler->next_sample) * params->tile_count;
    double paths = paths_in(scheduler, backlog_size(&scheduler->backlog) + unopened);
    return paths * (1 + params->light_paths / paths_in(scheduler, params->tile_count));
}
