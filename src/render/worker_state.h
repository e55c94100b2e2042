// What only a device's host thread touches. It holds the renderer's lock except while it calls its
// backend, sleeps or adds to the film; each function is entered and left with the lock held.
#pragma once

#include "render/worker_pool.h"

typedef struct {
    UnitOrder order;
    uint64_t frame_number;
    uint64_t check; // The audit's id for it, or zero for a unit of the scheduler's.
    int64_t submit_ns, submitted_ns;
    int64_t suspended_ns; // Of the awake clock, when it was taken.
} PendingUnit;

typedef struct {
    Worker *worker;
    Renderer *renderer;
    Backend *backend;
    Error error;
    bool prepared;
    uint32_t prepared_features;
    PendingUnit pending[SCHED_UNITS_PER_DEVICE];
    unsigned oldest;
    int64_t activity_start_ns, waiting_from_ns, last_start_ns;
    uint64_t accounted_frame;
    int64_t accounted_cpu_ns, accounted_starved_ns;
} WorkerState;

static inline void lock(const WorkerState *self)
{
    monitor_lock(&self->renderer->monitor);
}

static inline void unlock(const WorkerState *self)
{
    monitor_unlock(&self->renderer->monitor);
}

// `pending` is optional.
void worker_add_span(const WorkerState *self, SpanKind kind, int64_t start_ns, int64_t end_ns,
                     const PendingUnit *pending);

// Sets its deadline to the device timeout and this much more.
void worker_expect_progress(const WorkerState *self, int64_t allowance_ns);

// One step of work on units, or of waiting for some. False if the device has failed.
bool worker_do_units(WorkerState *self);
