// When the devices will be done, going by their speeds so far. Rates are in paths a nanosecond.
#pragma once

#include "sched/state.h"

// A holder is overdue once it has taken this much longer than expected.
#define OVERDUE_FACTOR 1.5
#define OVERDUE_MARGIN_NS 2e6
// With this margin it has stalled. A busy host alone can be late by tens of milliseconds.
#define STALLED_MARGIN_NS 200e6

// Zero for a device that takes no work, or has not been timed.
double rate_of(const Scheduler *scheduler, uint32_t device);
double total_rate(const Scheduler *scheduler);

// Of the devices that may take any tile and have not stalled, with those that are expected.
double steady_rate(const Scheduler *scheduler, int64_t now_ns);

// With equal shares, all go at the pace of the slowest.
double lock_step_rate(const Scheduler *scheduler);

// The time from now until a device has done its first `count` units; infinite if it is overdue.
double time_to_finish(const Scheduler *scheduler, uint32_t device, uint32_t count, int64_t now_ns);
double time_to_drain(const Scheduler *scheduler, uint32_t device, int64_t now_ns);

// How long from now the devices need for what they hold and `paths` more, if shared out ideally.
double time_to_share_out(const Scheduler *scheduler, double paths, int64_t now_ns);

// Those that no device holds yet, with their share of the light paths.
double paths_left(const Scheduler *scheduler);
