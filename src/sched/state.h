// What the parts of the scheduler share.
#pragma once

#include "sched/sched.h"

// Units do not shrink below this at the end of a frame.
#define SHORTEST_UNIT_NS 1.5e6

typedef struct {
    Unit unit;
    double paths; // With the light paths that it has to trace.
    int64_t taken_ns;
    bool lost; // Another device's result came first, or it has none.
} Holding;

typedef struct {
    bool active;
    bool is_expected; // Instead.
    int64_t expected_since_ns;
    uint32_t group;
    Holding held[SCHED_UNITS_PER_DEVICE]; // Oldest first.
    uint32_t held_count;
    int64_t last_finish_ns;
    uint64_t allowance; // In lock-step: what is left of its share of the round.
    SampleSpan slice;   // The samples whose light paths it has, or is tracing.
    uint32_t traced;    // So many of those, once it has done what it holds.
} Member;

struct Scheduler {
    SchedParams params;
    Member *members;
    Backlog backlog;
    uint32_t next_sample; // The start of the next pass.
    uint64_t units_made, finished_size;
    int64_t start_ns;
};

static inline double paths_in(const Scheduler *scheduler, uint64_t size)
{
    return (double)size * scheduler->params.tile_pixels;
}
