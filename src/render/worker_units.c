// A worker's units: taking, submitting and collecting them, and the frame's barrier.
#include "render/merge.h"
#include "render/worker_state.h"

// An idle worker looks this often for a unit to race for.
#define IDLE_NS NS_PER_MS

void worker_add_span(const WorkerState *self, SpanKind kind, int64_t start_ns, int64_t end_ns,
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
        if (!order->unit.range.tile_count && kind == SPAN_RUNNING)
            span.label = "running (light paths)";
        if (pending->check && kind == SPAN_RUNNING)
            span.label = "running (audit)";
    }
    timeline_add_span(self->renderer->options.timeline, span);
}

void worker_expect_progress(const WorkerState *self, int64_t allowance_ns)
{
    self->worker->patience_ns = self->renderer->options.device_timeout_ns + allowance_ns;
    self->worker->deadline_ns = pool_awake_ns(self->renderer) + self->worker->patience_ns;
}

// Adds the thread's use of the CPU since the last call, within one frame.
static void account_host_time(WorkerState *self)
{
    unlock(self);
    int64_t cpu_ns = clock_thread_cpu_ns(), starved_ns = clock_thread_starved_ns();
    lock(self);
    if (self->accounted_frame == self->renderer->frame->number) {
        self->worker->status.work.host_cpu_ns += cpu_ns - self->accounted_cpu_ns;
        self->worker->status.work.host_starved_ns += starved_ns - self->accounted_starved_ns;
    }
    self->accounted_frame = self->renderer->frame->number;
    self->accounted_cpu_ns = cpu_ns;
    self->accounted_starved_ns = starved_ns;
}

// Ends the span in which the thread had nothing to do, and returns the time.
static int64_t stop_waiting(WorkerState *self)
{
    int64_t now_ns = clock_now_ns();
    const Frame *frame = self->renderer->frame;
    if (self->waiting_from_ns && self->worker->units_in_flight) {
        worker_add_span(self, SPAN_WAIT, self->waiting_from_ns, now_ns, NULL);
    } else if (self->waiting_from_ns && frame->status.start_ns) {
        int64_t from_ns = MAX_OF(self->waiting_from_ns, frame->status.start_ns);
        worker_add_span(self, SPAN_BARRIER, from_ns, now_ns, NULL);
        self->worker->status.work.barrier_ns += now_ns - from_ns;
    }
    self->waiting_from_ns = 0;
    return now_ns;
}

static bool take_unit_of(WorkerState *self, Frame *frame, PendingUnit *pending)
{
    int64_t awake_ns = pool_awake_ns(self->renderer);
    UnitOrder order = {.constants = frame->constants,
                       .photon_plan = frame->job.photon_plan,
                       .tiling = frame->tiling};
    uint64_t check = frame == self->renderer->frame ? audit_take(self->worker, &order) : 0;
    if (!check && !sched_take(frame->scheduler, self->worker->place, awake_ns, &order.unit))
        return false;
    if (!check)
        tile_list_retain(frame->tiling.chosen);
    order.drain_ns = sched_time_to_drain(frame->scheduler, self->worker->place, awake_ns);
    order.spins = self->renderer->options.spin;
    *pending = (PendingUnit){.order = order,
                             .frame_number = frame->number,
                             .check = check,
                             .submit_ns = stop_waiting(self),
                             .suspended_ns = self->renderer->awake.suspended_ns};
    if (!frame->status.start_ns)
        frame->status.start_ns = pending->submit_ns;
    if (frame->job.lock_step)
        monitor_notify(&self->renderer->monitor); // This may have started a round.
    return true;
}

static bool take_unit(WorkerState *self, PendingUnit *pending)
{
    Renderer *renderer = self->renderer;
    if (self->worker->is_stopped || worker_holds_stale_unit(self->worker))
        return false;
    for (uint32_t turn = 0; turn <= renderer->queued_count; turn++) {
        Frame *frame = pool_frame(renderer, turn);
        if (frame->scheduler && take_unit_of(self, frame, pending))
            return true;
    }
    return false;
}

static bool submit_unit(WorkerState *self, unsigned slot)
{
    PendingUnit *pending = &self->pending[slot];
    bool lock_step = pool_find_frame(self->renderer, pending->frame_number)->job.lock_step;
    if (!self->worker->units_in_flight++) {
        self->worker->oldest_frame = pending->frame_number;
        worker_expect_progress(self, 0);
    }
    if (self->accounted_frame != self->renderer->frame->number)
        account_host_time(self);
    unlock(self);
    bool ok = self->backend->submit(self->backend, slot, &pending->order, &self->error);
    pending->submitted_ns = clock_now_ns();
    ok = ok && (!lock_step || self->backend->finish(self->backend, &self->error));
    lock(self);
    worker_add_span(self, SPAN_SUBMIT, pending->submit_ns, pending->submitted_ns, pending);
    self->waiting_from_ns = pending->submitted_ns;
    return ok;
}

static void record_unit(WorkerState *self, const PendingUnit *pending, const UnitTimes *times,
                        int64_t seen_ns)
{
    const DeviceStatus *status = &self->worker->status;
    Timeline *timeline = self->renderer->options.timeline;
    worker_add_span(self, SPAN_QUEUED, MAX_OF(pending->submit_ns, self->last_start_ns),
                    times->start_ns, pending);
    worker_add_span(self, SPAN_RUNNING, times->start_ns, times->kernels_end_ns, pending);
    worker_add_span(self, SPAN_TRANSFER, times->transfer_start_ns, times->end_ns, pending);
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

static void count_unit(DeviceWork *work, const UnitResult *result, bool kept, bool is_overhead)
{
    const UnitTimes *times = &result->times;
    work->busy_ns += times->kernels_end_ns - times->start_ns;
    work->transfer_ns += times->end_ns - times->transfer_start_ns;
    work->longest_launch_ns = MAX_OF(work->longest_launch_ns, times->longest_launch_ns);
    work->first_start_ns = work->first_start_ns ? work->first_start_ns : times->start_ns;
    work->last_end_ns = times->end_ns;
    work->host_cpu_ns += result->driver_cpu_ns;
    work->host_starved_ns += result->driver_starved_ns;
    if (is_overhead)
        return;
    if (!kept) {
        work->duplicate_samples += result->tally.samples;
        return;
    }
    work->units++;
    work->general_samples += result->ran_general_kernels ? result->tally.samples : 0;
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
    double factor = tile_pixels > FILM_BLOCK_PIXELS && whole_paths > 0
                        ? whole_paths / MAX_OF(result->tally.samples, 1)
                        : 1;
    return (int64_t)(MIN_OF(factor, 1000) *
                     (double)(result->times.end_ns - result->times.start_ns));
}

static void finish_unit(WorkerState *self, Frame *frame, const PendingUnit *pending,
                        const UnitResult *result)
{
    Worker *worker = self->worker;
    int64_t awake_ns = pool_awake_ns(self->renderer);
    int64_t busy_ns = time_for_whole_tiles(&pending->order, result);
    int64_t suspended_ns = self->renderer->awake.suspended_ns - pending->suspended_ns;
    if (suspended_ns < busy_ns) // Otherwise the device ran on while the host was stopped.
        busy_ns -= suspended_ns;
    bool kept = sched_finish(frame->scheduler, worker->place, awake_ns, busy_ns);
    if (kept || !frame->status.end_ns)
        count_unit(&worker->status.work, result, kept, frame->job.is_pilot);
    if (!kept)
        return;
    if (frame == self->renderer->frame)
        audit_note_result(worker, &pending->order, result->sums);
    FrameJob job = frame->job;
    frame->merging++;
    unlock(self);
    merge_unit(&job, &pending->order, result->sums, worker->place);
    lock(self);
    frame->merging--;
    frame->status.merged_units++;
}

static void collect_unit(WorkerState *self, const UnitResult *result)
{
    Worker *worker = self->worker;
    const PendingUnit *pending = &self->pending[self->oldest];
    Frame *frame = pool_find_frame(self->renderer, pending->frame_number);
    int64_t seen_ns = stop_waiting(self);
    record_unit(self, pending, &result->times, seen_ns);
    worker_expect_progress(self, 0);
    worker->has_worked = true;
    worker->working_since_ns = worker->working_since_ns ? worker->working_since_ns : seen_ns;
    worker->status.recovering_from = HEALTH_OK;
    worker->status.peak_memory_bytes =
        MAX_OF(worker->status.peak_memory_bytes, result->driver_peak_bytes);
    if (frame) {
        if (pending->check) {
            count_unit(&worker->status.work, result, false, true);
            audit_finish(worker, pending->check, row_order_digest(&pending->order, result->sums));
        } else {
            finish_unit(self, frame, pending, result);
        }
        pool_note_frame_end(self->renderer, frame);
        worker_add_span(self, SPAN_MERGE, seen_ns, clock_now_ns(), pending);
    }
    tile_list_release(pending->order.tiling.chosen);
    self->oldest = (self->oldest + 1) % SCHED_UNITS_PER_DEVICE;
    worker->oldest_frame = self->pending[self->oldest].frame_number;
    worker->units_in_flight--;
    monitor_notify(&self->renderer->monitor);
    account_host_time(self);
}

// The frame's barrier: drain the queue, then tell the host.
static bool meet_barrier(WorkerState *self)
{
    uint64_t number = self->renderer->frame->number;
    int64_t start_ns = stop_waiting(self);
    worker_expect_progress(self, 0);
    self->worker->finishing = true;
    unlock(self);
    bool ok = self->backend->finish(self->backend, &self->error);
    lock(self);
    self->worker->finishing = false;
    worker_add_span(self, SPAN_BARRIER, start_ns, clock_now_ns(), NULL);
    self->worker->met_frame = number;
    monitor_notify(&self->renderer->monitor);
    return ok;
}

static int64_t poll_interval(const WorkerState *self)
{
    const Frame *frame = pool_find_frame(self->renderer, self->worker->oldest_frame);
    if (self->renderer->options.spin)
        return 0;
    if (!frame)
        return NS_PER_MS / 2;
    return poll_interval_ns(
        sched_time_to_drain(frame->scheduler, self->worker->place, pool_awake_ns(self->renderer)));
}

// Collects the oldest unit if it is done; else queues another behind it, or sleeps a moment.
static bool tend_queue(WorkerState *self)
{
    UnitResult result;
    bool done = false;
    unlock(self);
    bool ok = self->backend->poll(self->backend, self->oldest, &done, &result, &self->error);
    if (ok && done)
        ok = unit_result_verify(&self->pending[self->oldest].order, &result, &self->error);
    lock(self);
    // A device that was given up may still answer, but its units are no longer its own.
    if (!ok || self->worker->is_stopped)
        return ok;
    if (done) {
        collect_unit(self, &result);
        return true;
    }
    bool full = self->worker->units_in_flight == SCHED_UNITS_PER_DEVICE;
    unsigned slot = (self->oldest + self->worker->units_in_flight) % SCHED_UNITS_PER_DEVICE;
    if (!full && take_unit(self, &self->pending[slot]))
        return submit_unit(self, slot);
    self->waiting_from_ns = self->waiting_from_ns ? self->waiting_from_ns : clock_now_ns();
    int64_t pause_ns = poll_interval(self);
    unlock(self);
    backend_wait(self->backend, pause_ns);
    lock(self);
    return true;
}

bool worker_do_units(WorkerState *self)
{
    Renderer *renderer = self->renderer;
    Worker *worker = self->worker;
    Frame *frame = renderer->frame;
    if (worker->units_in_flight)
        return tend_queue(self);
    worker->deadline_ns = 0;
    if (worker->behind) {
        worker->behind = false;
        pool_update_members(renderer);
    }
    bool in_frame = frame->scheduler && worker->met_frame != frame->number;
    if (!worker_is_ready(worker) || (!in_frame && !renderer->queued_count)) {
        self->waiting_from_ns = 0;
        monitor_wait(&renderer->monitor);
        return true;
    }
    if (take_unit(self, &self->pending[self->oldest]))
        return submit_unit(self, self->oldest);
    if (in_frame && pool_note_frame_end(renderer, frame))
        return meet_barrier(self);
    self->waiting_from_ns = self->waiting_from_ns ? self->waiting_from_ns : clock_now_ns();
    monitor_wait_until(&renderer->monitor, clock_now_ns() + IDLE_NS);
    return true;
}
