#include "sched/pace.h"

#include <math.h>

#include "base/memory.h"

// A unit is at most this many times the largest one timed, which may have been an easy one.
#define GROWTH 8
// The time over which the rate is smoothed, and after which a slow unit is half forgotten.
#define SMOOTHING_NS 100e6
#define MEMORY_NS 3e9

void pace_record(Pace *pace, double paths, int64_t busy_ns)
{
    double duration = (double)MAX_OF(busy_ns, 1000), rate = paths / duration;
    // Small units mostly measure launch overhead, so a much larger one replaces what they said.
    if (paths >= 2 * pace->largest_timed) {
        pace->rate = pace->slowest_rate = rate;
    } else {
        double share = paths / pace->largest_timed;
        double weight = share * duration / (duration + SMOOTHING_NS);
        pace->rate += (rate - pace->rate) * MIN_OF(weight, 1);
        pace->slowest_rate += (pace->rate - pace->slowest_rate) * duration / (duration + MEMORY_NS);
        if (share > 0.1)
            pace->slowest_rate = MIN_OF(pace->slowest_rate, rate);
    }
    pace->largest_timed = MAX_OF(pace->largest_timed, paths);
    // A device that has slowed down no longer gets such units, so they stop being the measure.
    if (duration > LAUNCH_LIMIT_NS)
        pace->largest_timed = paths;
}

double pace_paths_for(const Pace *pace, int64_t target_ns)
{
    if (pace->rate == 0)
        return MIN_OF(pace->first_paths, pace->most_paths);
    double paths = MIN_OF(pace->rate * (double)target_ns, pace->slowest_rate * LAUNCH_LIMIT_NS);
    paths = MIN_OF(paths, GROWTH * pace->largest_timed);
    return CLAMPED(paths, 1, pace->most_paths);
}

double pace_launch_paths(const Pace *pace)
{
    const double least_paths = 4096;
    return fmax(pace_paths_for(pace, (int64_t)LAUNCH_LIMIT_NS),
                fmax(pace->first_paths, least_paths));
}
