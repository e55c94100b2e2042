// A device's host thread. It holds the renderer's lock except while it calls its backend, sleeps
// or adds to the film; each function here is entered and left with the lock held.
#include "base/clock.h"
#include "render/merge.h"
#include "render/worker_pool.h"

// clFinish and clWaitForEvents spin on some drivers, so workers poll.
#define SHORTEST_POLL_NS (100 * NS_PER_US)
#define LONGEST_POLL_NS (4 * NS_PER_MS)
// An idle worker looks this often for a unit to race for.
#define IDLE_NS NS_PER_MS

typedef struct {
    UnitOrder order;
    uint64_t frame_number;
    int64_t submit_ns, submitted_ns;
    int64_t suspended_ns; // Of the awake clock, when it was taken.
} PendingUnit;

// What only this thread touches.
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

static void lock(const WorkerState *self)
{
    monitor_lock(&self->renderer->monitor);
}

static void unlock(const WorkerState *self)
{
    monitor_unlock(&self->renderer->monitor);
}

static void add_span(const WorkerState *self, SpanKind kind, int64_t start_ns, int64_t end_ns,
                     const PendingUnit *pending)
{
    const Worker *worker = self->worker;
    bool on_device = kind == SPAN_RUNNING || kind == SPAN_TRANSFER;
    TimelineSpan span = {.kind = kind, .start_ns = start_ns, .end_ns = end_ns};
    span.track = on_device             ? worker->status.queue_track
                 : kind == SPAN_QUEUED ? worker->queued_track
                                       : worker->status.host_track;
    span.label = kind == SPAN_SETUP ? worker->status.activity : NULL;
    if (pending) {
        const UnitOrder *order = &pending->order;
        span.unit = order->unit.id;
        span.samples =
            work_size(order->unit.range) * order->tiling.tile_width * order->tiling.tile_height;
        span.label = order->unit.racing && kind == SPAN_RUNNING ? "running (race)" : NULL;
    }
    timeline_add_span(self->renderer->options.timeline, span);
}

static void expect_progress(const WorkerState *self, int64_t allowance_ns)
{
    self->worker->patience_ns = self->renderer->options.device_timeout_ns + allowance_ns;
    self->worker->deadline_ns = pool_awake_ns(self->renderer) + self->worker->patience_ns;
}

static void set_activity(WorkerState *self, const char *activity)
{
    int64_t now_ns = clock_now_ns();
    if (self->worker->status.activity && self->activity_start_ns)
        add_span(self, SPAN_SETUP, self->activity_start_ns, now_ns, NULL);
    self->worker->status.activity = activity;
    self->activity_start_ns = now_ns;
}

// The backend calls this, so it takes the lock itself.
static void announce(void *context, const char *activity, int64_t allowance_ns)
{
    WorkerState *self = context;
    lock(self);
    if (self->worker->status.health == HEALTH_OK) {
        set_activity(self, activity);
        expect_progress(self, allowance_ns);
    }
    unlock(self);
}

static bool open_device(WorkerState *self)
{
    const RendererOptions *options = &self->renderer->options;
    BackendParams params = {.device = self->worker->status.info,
                            .kernel = options->kernel,
                            .cpu_threads = self->renderer->cpu_threads,
                            .build = {.helper = options->build_helper,
                                      .timeout_ns = options->build_timeout_ns,
                                      .cancel = &self->renderer->quitting},
                            .retest = options->retest,
                            .announce = announce,
                            .context = self};
    self->backend = params.device.remote                ? remote_backend_create(&params)
                    : params.device.simulated_speed > 0 ? simulated_backend_create(&params)
                                                        : opencl_backend_create(&params);
    if (!self->backend)
        return FAIL_MEMORY(&self->error);
    Arithmetic arithmetic = ARITHMETIC_EXACT;
    unlock(self);
    bool ok = self->backend->open(self->backend, &arithmetic, &self->error);
    lock(self);
    set_activity(self, NULL);
    if (!ok || arithmetic == ARITHMETIC_EXACT)
        return ok;
    if (options->exact)
        return FAIL(&self->error, STATUS_UNSUITABLE,
                    "its arithmetic is not bit-exact, and --exact is given");
    self->worker->status.inexact = true;
    notifier_warn(&options->notifier,
                  "device %u (%s) is right but not bit-exact, so the image may differ in its "
                  "last digits; --exact leaves it out",
                  params.device.index, params.device.name);
    return true;
}

static bool prepare_kernels(WorkerState *self)
{
    self->prepared = true;
    self->prepared_features = self->renderer->features;
    unlock(self);
    bool ok = self->backend->prepare(self->backend, self->prepared_features, &self->error);
    lock(self);
    set_activity(self, NULL);
    return ok;
}

static bool load_scene(WorkerState *self)
{
    Renderer *renderer = self->renderer;
    Worker *worker = self->worker;
    uint64_t number = renderer->scene_number;
    SceneOrder scene = renderer->scene;
    packed_scene_retain(scene.packed);
    self->prepared = true;
    self->prepared_features = renderer->features;
    worker->status.health = HEALTH_OK; // It may have been skipped for the scene before.
    Pace pace = renderer->paces[worker->place];
    unlock(self);
    bool ok = self->backend->load(self->backend, &scene, &pace, &self->error);
    packed_scene_release(scene.packed);
    lock(self);
    set_activity(self, NULL);
    if (!ok && self->error.status != STATUS_UNSUITABLE)
        return false;
    if (!ok)
        worker_drop(worker, HEALTH_SKIPPED, self->error.message);
    worker->loaded_scene = number;
    worker->status.ready_ns = clock_now_ns();
    renderer->paces[worker->place] = pace;
    pool_update_members(renderer);
    return true;
}

// Adds the thread's use of the CPU since the last call, within one frame.
static void account_host_time(WorkerState *self)
{
    unlock(self);
    int64_t cpu_ns = clock_thread_cpu_ns(), starved_ns = clock_thread_starved_ns();
    lock(self);
    if (self->accounted_frame == self->renderer->frame.number) {
        self->worker->status.work.host_cpu_ns += cpu_ns - self->accounted_cpu_ns;
        self->worker->status.work.host_starved_ns += starved_ns - self->accounted_starved_ns;
    }
    self->accounted_frame = self->renderer->frame.number;
    self->accounted_cpu_ns = cpu_ns;
    self->accounted_starved_ns = starved_ns;
}

// Ends the span in which the thread had nothing to do, and returns the time.
static int64_t stop_waiting(WorkerState *self)
{
    int64_t now_ns = clock_now_ns();
    const Frame *frame = &self->renderer->frame;
    if (self->waiting_from_ns && self->worker->units_in_flight) {
        add_span(self, SPAN_WAIT, self->waiting_from_ns, now_ns, NULL);
    } else if (self->waiting_from_ns && frame->status.start_ns) {
        int64_t from_ns = MAX_OF(self->waiting_from_ns, frame->status.start_ns);
        add_span(self, SPAN_BARRIER, from_ns, now_ns, NULL);
        self->worker->status.work.barrier_ns += now_ns - from_ns;
    }
    self->waiting_from_ns = 0;
    return now_ns;
}

static bool take_unit(WorkerState *self, PendingUnit *pending)
{
    Frame *frame = &self->renderer->frame;
    // A unit of an older frame is still ahead in the queue, and the scheduler knows nothing of it.
    bool blocked =
        self->worker->units_in_flight && self->pending[self->oldest].frame_number != frame->number;
    Unit unit;
    if (!frame->scheduler || blocked ||
        !sched_take(frame->scheduler, self->worker->place, pool_awake_ns(self->renderer), &unit))
        return false;
    *pending = (PendingUnit){
        .order = {.constants = frame->constants, .tiling = frame->tiling, .unit = unit},
        .frame_number = frame->number,
        .submit_ns = stop_waiting(self),
        .suspended_ns = self->renderer->awake.suspended_ns};
    tile_list_retain(frame->tiling.chosen);
    if (!frame->status.start_ns)
        frame->status.start_ns = pending->submit_ns;
    if (frame->job.lock_step)
        monitor_notify(&self->renderer->monitor); // This may have started a round.
    return true;
}

static bool submit_unit(WorkerState *self, unsigned slot)
{
    PendingUnit *pending = &self->pending[slot];
    bool lock_step = self->renderer->frame.job.lock_step;
    if (!self->worker->units_in_flight++)
        expect_progress(self, 0);
    if (self->accounted_frame != pending->frame_number)
        account_host_time(self);
    unlock(self);
    bool ok = self->backend->submit(self->backend, slot, &pending->order, &self->error);
    pending->submitted_ns = clock_now_ns();
    ok = ok && (!lock_step || self->backend->finish(self->backend, &self->error));
    lock(self);
    add_span(self, SPAN_SUBMIT, pending->submit_ns, pending->submitted_ns, pending);
    self->waiting_from_ns = pending->submitted_ns;
    return ok;
}

static void record_unit(WorkerState *self, const PendingUnit *pending, const UnitTimes *times,
                        int64_t seen_ns)
{
    const DeviceStatus *status = &self->worker->status;
    Timeline *timeline = self->renderer->options.timeline;
    add_span(self, SPAN_QUEUED, MAX_OF(pending->submit_ns, self->last_start_ns), times->start_ns,
             pending);
    add_span(self, SPAN_RUNNING, times->start_ns, times->kernels_end_ns, pending);
    add_span(self, SPAN_TRANSFER, times->transfer_start_ns, times->end_ns, pending);
    self->last_start_ns = times->start_ns;
    // An arrow belongs to the spans that its ends lie in, hence the nanoseconds inward.
    timeline_add_arrow(timeline, (TimelineArrow){status->host_track, status->queue_track,
                                                 pending->submit_ns + 1, times->start_ns + 1});
    timeline_add_arrow(timeline,
                       (TimelineArrow){status->queue_track, status->queue_track,
                                       times->kernels_end_ns - 1, times->transfer_start_ns + 1});
    timeline_add_arrow(timeline, (TimelineArrow){status->queue_track, status->host_track,
                                                 times->end_ns - 1, seen_ns + 1});
}

static void count_unit(DeviceWork *work, const UnitResult *result, bool kept, bool is_pilot)
{
    const UnitTimes *times = &result->times;
    work->busy_ns += times->kernels_end_ns - times->start_ns;
    work->transfer_ns += times->end_ns - times->transfer_start_ns;
    work->longest_launch_ns = MAX_OF(work->longest_launch_ns, times->longest_launch_ns);
    work->first_start_ns = work->first_start_ns ? work->first_start_ns : times->start_ns;
    work->last_end_ns = times->end_ns;
    if (is_pilot)
        return;
    if (!kept) {
        work->duplicate_samples += result->tally.samples;
        return;
    }
    work->units++;
    work->samples += result->tally.samples;
    work->rays += result->tally.rays;
    work->dropped_samples += result->tally.dropped;
    work->clipped_samples += result->tally.clipped;
}

// The scheduler counts whole tiles. A sliver of a large one would make the device seem so fast
// that its next launches ran far too long, so it is told how long whole ones would have taken.
static int64_t time_for_whole_tiles(const UnitOrder *order, const UnitResult *result)
{
    double tile_pixels = (double)order->tiling.tile_width * order->tiling.tile_height;
    double whole_paths = tile_pixels * (double)work_size(order->unit.range);
    double factor =
        tile_pixels > FILM_BLOCK_PIXELS ? whole_paths / MAX_OF(result->tally.samples, 1) : 1;
    return (int64_t)(MIN_OF(factor, 1000) *
                     (double)(result->times.end_ns - result->times.start_ns));
}

static void collect_unit(WorkerState *self, const UnitResult *result)
{
    Worker *worker = self->worker;
    Frame *frame = &self->renderer->frame;
    const PendingUnit *pending = &self->pending[self->oldest];
    int64_t seen_ns = stop_waiting(self);
    record_unit(self, pending, &result->times, seen_ns);
    expect_progress(self, 0);
    // A device that was given up as hung may still answer; its units are no longer its own.
    if (pending->frame_number == frame->number && frame->scheduler &&
        worker->status.health == HEALTH_OK) {
        int64_t awake_ns = pool_awake_ns(self->renderer);
        int64_t busy_ns = time_for_whole_tiles(&pending->order, result);
        int64_t suspended_ns = self->renderer->awake.suspended_ns - pending->suspended_ns;
        if (suspended_ns < busy_ns) // Otherwise the device ran on while the host was stopped.
            busy_ns -= suspended_ns;
        bool kept = sched_finish(frame->scheduler, worker->place, awake_ns, busy_ns);
        if (kept || !frame->status.end_ns)
            count_unit(&worker->status.work, result, kept, frame->job.is_pilot);
        if (kept) {
            FrameJob job = frame->job;
            frame->merging++;
            unlock(self);
            merge_unit(&job, &pending->order, result->sums, worker->place);
            lock(self);
            frame->merging--;
            frame->status.merged_units++;
            if (frame->scheduler && !frame->merging && sched_is_done(frame->scheduler))
                frame->status.end_ns = clock_now_ns();
        }
        add_span(self, SPAN_MERGE, seen_ns, clock_now_ns(), pending);
    }
    tile_list_release(pending->order.tiling.chosen);
    self->oldest = (self->oldest + 1) % SCHED_UNITS_PER_DEVICE;
    worker->units_in_flight--;
    monitor_notify(&self->renderer->monitor);
    account_host_time(self);
}

// The frame's barrier: drain the queue, then tell the host.
static bool meet_barrier(WorkerState *self)
{
    uint64_t number = self->renderer->frame.number;
    int64_t start_ns = stop_waiting(self);
    expect_progress(self, 0);
    self->worker->finishing = true;
    unlock(self);
    bool ok = self->backend->finish(self->backend, &self->error);
    lock(self);
    self->worker->finishing = false;
    add_span(self, SPAN_BARRIER, start_ns, clock_now_ns(), NULL);
    self->worker->met_frame = number;
    monitor_notify(&self->renderer->monitor);
    return ok;
}

// A fraction of the time until the queue should run dry, so the device is never kept waiting.
static int64_t poll_interval(const WorkerState *self)
{
    const Frame *frame = &self->renderer->frame;
    if (!frame->scheduler || self->pending[self->oldest].frame_number != frame->number)
        return 5 * SHORTEST_POLL_NS;
    int64_t drain_ns =
        sched_time_to_drain(frame->scheduler, self->worker->place, pool_awake_ns(self->renderer));
    return CLAMPED(drain_ns / 8, SHORTEST_POLL_NS, LONGEST_POLL_NS);
}

// Collects the oldest unit if it is done; else queues another behind it, or sleeps a moment.
static bool tend_queue(WorkerState *self)
{
    UnitResult result;
    bool done = false;
    unlock(self);
    bool ok = self->backend->poll(self->backend, self->oldest, &done, &result, &self->error);
    lock(self);
    if (!ok || done) {
        if (ok)
            collect_unit(self, &result);
        return ok;
    }
    bool full = self->worker->units_in_flight == SCHED_UNITS_PER_DEVICE;
    unsigned slot = (self->oldest + self->worker->units_in_flight) % SCHED_UNITS_PER_DEVICE;
    if (!full && take_unit(self, &self->pending[slot]))
        return submit_unit(self, slot);
    self->waiting_from_ns = self->waiting_from_ns ? self->waiting_from_ns : clock_now_ns();
    int64_t pause_ns = self->renderer->options.spin ? 0 : poll_interval(self);
    unlock(self);
    clock_sleep_ns(pause_ns);
    lock(self);
    return true;
}

static bool take_step(WorkerState *self)
{
    Renderer *renderer = self->renderer;
    Worker *worker = self->worker;
    Frame *frame = &renderer->frame;
    if (worker->units_in_flight)
        return tend_queue(self);
    worker->deadline_ns = 0;
    if (worker->behind) {
        worker->behind = false;
        pool_update_members(renderer);
    }
    if (renderer->scene.packed && worker->loaded_scene != renderer->scene_number)
        return load_scene(self);
    if (!renderer->scene.packed && renderer->features_known &&
        !(self->prepared && self->prepared_features == renderer->features))
        return prepare_kernels(self);
    bool in_frame =
        frame->scheduler && worker_is_ready(worker) && worker->met_frame != frame->number;
    if (!in_frame) {
        self->waiting_from_ns = 0;
        monitor_wait(&renderer->monitor);
        return true;
    }
    if (take_unit(self, &self->pending[self->oldest]))
        return submit_unit(self, self->oldest);
    if (!frame->merging && sched_is_done(frame->scheduler)) {
        frame->status.end_ns = frame->status.end_ns ? frame->status.end_ns : clock_now_ns();
        return meet_barrier(self);
    }
    self->waiting_from_ns = self->waiting_from_ns ? self->waiting_from_ns : clock_now_ns();
    monitor_wait_until(&renderer->monitor, clock_now_ns() + IDLE_NS);
    return true;
}

void *worker_run(void *argument)
{
    Worker *worker = argument;
    WorkerState self = {.worker = worker, .renderer = worker->renderer};
    lock(&self);
    bool ok = open_device(&self);
    while (ok && !self.renderer->quitting && worker->status.health != HEALTH_HUNG)
        ok = take_step(&self);
    Status cause = self.error.status;
    if (!ok && cause != STATUS_INTERRUPTED)
        worker_drop(worker,
                    cause == STATUS_UNSUITABLE  ? HEALTH_SKIPPED
                    : cause == STATUS_TIMED_OUT ? HEALTH_HUNG
                                                : HEALTH_FAILED,
                    self.error.message);
    unlock(&self);
    if (self.backend)
        self.backend->destroy(self.backend);
    lock(&self);
    for (unsigned i = 0; i < worker->units_in_flight; i++)
        tile_list_release(
            self.pending[(self.oldest + i) % SCHED_UNITS_PER_DEVICE].order.tiling.chosen);
    worker->ended = true;
    pool_release_and_unlock(self.renderer);
    return NULL;
}
