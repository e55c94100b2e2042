// A device's host thread. It holds the renderer's lock except while it calls its backend, sleeps
// or adds to the film; each function here is entered and left with the lock held.
#include "base/clock.h"
#include "render/crew.h"
#include "render/merge.h"

// clFinish and clWaitForEvents spin on some drivers, so workers poll.
#define SHORTEST_POLL_NS (100 * NS_PER_US)
#define LONGEST_POLL_NS (4 * NS_PER_MS)
// An idle worker looks this often for a unit to race for.
#define IDLE_NS NS_PER_MS

typedef struct {
    UnitOrder order;
    uint64_t frame_number;
    int64_t submit_ns, submitted_ns;
} Ticket;

// What only this thread touches.
typedef struct {
    Worker *worker;
    Renderer *renderer;
    Backend *backend;
    Error error;
    bool prepared;
    uint32_t prepared_features;
    Ticket tickets[SCHED_UNITS_PER_DEVICE];
    unsigned oldest;
    int64_t activity_start_ns, waiting_from_ns, last_start_ns;
    uint64_t accounted_frame;
    int64_t accounted_cpu_ns, accounted_starved_ns;
} Shift;

static void lock(const Shift *shift)
{
    monitor_lock(&shift->renderer->monitor);
}

static void unlock(const Shift *shift)
{
    monitor_unlock(&shift->renderer->monitor);
}

static void add_span(const Shift *shift, SpanKind kind, int64_t start_ns, int64_t end_ns,
                     const Ticket *ticket)
{
    const Worker *worker = shift->worker;
    bool on_device = kind == SPAN_RUNNING || kind == SPAN_TRANSFER;
    TraceSpan span = {.kind = kind, .start_ns = start_ns, .end_ns = end_ns};
    span.track = on_device             ? worker->status.queue_track
                 : kind == SPAN_QUEUED ? worker->queued_track
                                       : worker->status.host_track;
    span.label = kind == SPAN_SETUP ? worker->status.activity : NULL;
    if (ticket) {
        const UnitOrder *order = &ticket->order;
        span.unit = order->unit.id;
        span.samples =
            work_size(order->unit.range) * order->tiling.tile_width * order->tiling.tile_height;
        span.label = order->unit.racing && kind == SPAN_RUNNING ? "running (race)" : NULL;
    }
    trace_add_span(shift->renderer->options.trace, span);
}

static void expect_progress(const Shift *shift, int64_t allowance_ns)
{
    shift->worker->patience_ns = shift->renderer->options.device_timeout_ns + allowance_ns;
    shift->worker->deadline_ns = clock_now_ns() + shift->worker->patience_ns;
}

static void set_activity(Shift *shift, const char *activity)
{
    int64_t now_ns = clock_now_ns();
    if (shift->worker->status.activity && shift->activity_start_ns)
        add_span(shift, SPAN_SETUP, shift->activity_start_ns, now_ns, NULL);
    shift->worker->status.activity = activity;
    shift->activity_start_ns = now_ns;
}

// The backend calls this, so it takes the lock itself.
static void announce(void *context, const char *activity, int64_t allowance_ns)
{
    Shift *shift = context;
    lock(shift);
    if (shift->worker->status.health == HEALTH_OK) {
        set_activity(shift, activity);
        expect_progress(shift, allowance_ns);
    }
    unlock(shift);
}

static bool open_device(Shift *shift)
{
    const RendererOptions *options = &shift->renderer->options;
    BackendParams params = {
        .device = shift->worker->status.info,
        .kernel = options->kernel,
        .cpu_threads = shift->renderer->cpu_threads,
        .build = {options->build_helper, options->build_timeout_ns, &shift->renderer->quitting},
        .retest = options->retest,
        .announce = announce,
        .context = shift};
    shift->backend = params.device.remote                ? options->create_remote_backend(&params)
                     : params.device.simulated_speed > 0 ? simulated_backend_create(&params)
                                                         : opencl_backend_create(&params);
    if (!shift->backend)
        return FAIL_MEMORY(&shift->error);
    Arithmetic arithmetic = ARITHMETIC_EXACT;
    unlock(shift);
    bool ok = shift->backend->open(shift->backend, &arithmetic, &shift->error);
    lock(shift);
    set_activity(shift, NULL);
    if (!ok || arithmetic == ARITHMETIC_EXACT)
        return ok;
    if (options->exact)
        return FAIL(&shift->error, STATUS_UNSUITABLE,
                    "its arithmetic is not bit-exact, and --exact is given");
    shift->worker->status.inexact = shift->worker->warning_due = true;
    return true;
}

static bool prepare_kernels(Shift *shift)
{
    shift->prepared = true;
    shift->prepared_features = shift->renderer->features;
    unlock(shift);
    bool ok = shift->backend->prepare(shift->backend, shift->prepared_features, &shift->error);
    lock(shift);
    set_activity(shift, NULL);
    return ok;
}

static bool load_scene(Shift *shift)
{
    Renderer *renderer = shift->renderer;
    Worker *worker = shift->worker;
    uint64_t number = renderer->scene_number;
    PackedScene *scene = packed_scene_retain(renderer->scene);
    shift->prepared = true;
    shift->prepared_features = renderer->features;
    worker->status.health = HEALTH_OK; // It may have been skipped for the scene before.
    Pace pace = renderer->paces[worker->place];
    unlock(shift);
    bool ok = shift->backend->load(shift->backend, scene, &pace, &shift->error);
    packed_scene_release(scene);
    lock(shift);
    set_activity(shift, NULL);
    if (!ok && shift->error.status != STATUS_UNSUITABLE)
        return false;
    if (!ok)
        worker_drop(worker, HEALTH_SKIPPED, shift->error.message);
    worker->loaded_scene = number;
    worker->status.ready_ns = clock_now_ns();
    renderer->paces[worker->place] = pace;
    crew_update_members(renderer);
    return true;
}

// Adds the thread's use of the CPU since the last call, within one frame.
static void account_host_time(Shift *shift)
{
    unlock(shift);
    int64_t cpu_ns = clock_thread_cpu_ns(), starved_ns = clock_thread_starved_ns();
    lock(shift);
    if (shift->accounted_frame == shift->renderer->frame.number) {
        shift->worker->status.work.host_cpu_ns += cpu_ns - shift->accounted_cpu_ns;
        shift->worker->status.work.host_starved_ns += starved_ns - shift->accounted_starved_ns;
    }
    shift->accounted_frame = shift->renderer->frame.number;
    shift->accounted_cpu_ns = cpu_ns;
    shift->accounted_starved_ns = starved_ns;
}

// Ends the span in which the thread had nothing to do, and returns the time.
static int64_t stop_waiting(Shift *shift)
{
    int64_t now_ns = clock_now_ns();
    const Frame *frame = &shift->renderer->frame;
    if (shift->waiting_from_ns && shift->worker->units_in_flight) {
        add_span(shift, SPAN_WAIT, shift->waiting_from_ns, now_ns, NULL);
    } else if (shift->waiting_from_ns && frame->status.start_ns) {
        int64_t from_ns = MAX_OF(shift->waiting_from_ns, frame->status.start_ns);
        add_span(shift, SPAN_BARRIER, from_ns, now_ns, NULL);
        shift->worker->status.work.barrier_ns += now_ns - from_ns;
    }
    shift->waiting_from_ns = 0;
    return now_ns;
}

static bool take_unit(Shift *shift, Ticket *ticket)
{
    Frame *frame = &shift->renderer->frame;
    // A unit of an older frame is still ahead in the queue, and the scheduler knows nothing of it.
    bool blocked = shift->worker->units_in_flight &&
                   shift->tickets[shift->oldest].frame_number != frame->number;
    Unit unit;
    if (!frame->scheduler || blocked ||
        !sched_take(frame->scheduler, shift->worker->place, clock_now_ns(), &unit))
        return false;
    *ticket =
        (Ticket){{frame->constants, frame->tiling, unit}, frame->number, stop_waiting(shift), 0};
    tile_list_retain(frame->tiling.chosen);
    if (!frame->status.start_ns)
        frame->status.start_ns = ticket->submit_ns;
    if (frame->job.lock_step)
        monitor_notify(&shift->renderer->monitor); // This may have started a round.
    return true;
}

static bool submit_unit(Shift *shift, unsigned slot)
{
    Ticket *ticket = &shift->tickets[slot];
    bool lock_step = shift->renderer->frame.job.lock_step;
    if (!shift->worker->units_in_flight++)
        expect_progress(shift, 0);
    if (shift->accounted_frame != ticket->frame_number)
        account_host_time(shift);
    unlock(shift);
    bool ok = shift->backend->submit(shift->backend, slot, &ticket->order, &shift->error);
    ticket->submitted_ns = clock_now_ns();
    ok = ok && (!lock_step || shift->backend->finish(shift->backend, &shift->error));
    lock(shift);
    add_span(shift, SPAN_SUBMIT, ticket->submit_ns, ticket->submitted_ns, ticket);
    shift->waiting_from_ns = ticket->submitted_ns;
    return ok;
}

static void trace_unit(Shift *shift, const Ticket *ticket, const UnitTimes *times, int64_t seen_ns)
{
    const DeviceStatus *status = &shift->worker->status;
    Trace *trace = shift->renderer->options.trace;
    add_span(shift, SPAN_QUEUED, MAX_OF(ticket->submit_ns, shift->last_start_ns), times->start_ns,
             ticket);
    add_span(shift, SPAN_RUNNING, times->start_ns, times->kernels_end_ns, ticket);
    add_span(shift, SPAN_TRANSFER, times->transfer_start_ns, times->end_ns, ticket);
    shift->last_start_ns = times->start_ns;
    // An arrow belongs to the spans that its ends lie in, hence the nanoseconds inward.
    trace_add_arrow(trace, (TraceArrow){status->host_track, status->queue_track,
                                        ticket->submit_ns + 1, times->start_ns + 1});
    trace_add_arrow(trace, (TraceArrow){status->queue_track, status->queue_track,
                                        times->kernels_end_ns - 1, times->transfer_start_ns + 1});
    trace_add_arrow(trace, (TraceArrow){status->queue_track, status->host_track, times->end_ns - 1,
                                        seen_ns + 1});
}

static void count_unit(DeviceWork *work, const UnitResult *result, bool kept)
{
    const UnitTimes *times = &result->times;
    work->busy_ns += times->kernels_end_ns - times->start_ns;
    work->transfer_ns += times->end_ns - times->transfer_start_ns;
    work->longest_launch_ns = MAX_OF(work->longest_launch_ns, times->longest_launch_ns);
    work->first_start_ns = work->first_start_ns ? work->first_start_ns : times->start_ns;
    work->last_end_ns = times->end_ns;
    if (!kept) {
        work->duplicate_samples += result->tally.samples;
        return;
    }
    work->units++;
    work->samples += result->tally.samples;
    work->rays += result->tally.rays;
    work->dropped_samples += result->tally.dropped;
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

static void collect_unit(Shift *shift, const UnitResult *result)
{
    Worker *worker = shift->worker;
    Frame *frame = &shift->renderer->frame;
    const Ticket *ticket = &shift->tickets[shift->oldest];
    int64_t seen_ns = stop_waiting(shift);
    trace_unit(shift, ticket, &result->times, seen_ns);
    expect_progress(shift, 0);
    // A device that was given up as hung may still answer; its units are no longer its own.
    if (ticket->frame_number == frame->number && frame->scheduler &&
        worker->status.health == HEALTH_OK) {
        bool kept = sched_finish(frame->scheduler, worker->place, seen_ns,
                                 time_for_whole_tiles(&ticket->order, result));
        if (kept || !frame->status.end_ns)
            count_unit(&worker->status.work, result, kept);
        if (kept) {
            FrameJob job = frame->job;
            frame->merging++;
            unlock(shift);
            merge_unit(&job, &ticket->order, result->sums, worker->place);
            lock(shift);
            frame->merging--;
            frame->status.merged_units++;
            if (frame->scheduler && !frame->merging && sched_is_done(frame->scheduler))
                frame->status.end_ns = clock_now_ns();
        }
        add_span(shift, SPAN_MERGE, seen_ns, clock_now_ns(), ticket);
    }
    tile_list_release(ticket->order.tiling.chosen);
    shift->oldest = (shift->oldest + 1) % SCHED_UNITS_PER_DEVICE;
    worker->units_in_flight--;
    monitor_notify(&shift->renderer->monitor);
    account_host_time(shift);
}

// The frame's barrier: drain the queue, then tell the host.
static bool meet_barrier(Shift *shift)
{
    uint64_t number = shift->renderer->frame.number;
    int64_t start_ns = stop_waiting(shift);
    expect_progress(shift, 0);
    shift->worker->finishing = true;
    unlock(shift);
    bool ok = shift->backend->finish(shift->backend, &shift->error);
    lock(shift);
    shift->worker->finishing = false;
    add_span(shift, SPAN_BARRIER, start_ns, clock_now_ns(), NULL);
    shift->worker->met_frame = number;
    monitor_notify(&shift->renderer->monitor);
    return ok;
}

// A fraction of the time until the queue should run dry, so the device is never kept waiting.
static int64_t poll_interval(const Shift *shift)
{
    const Frame *frame = &shift->renderer->frame;
    if (!frame->scheduler || shift->tickets[shift->oldest].frame_number != frame->number)
        return 5 * SHORTEST_POLL_NS;
    int64_t drain_ns = sched_time_to_drain(frame->scheduler, shift->worker->place, clock_now_ns());
    return CLAMPED(drain_ns / 8, SHORTEST_POLL_NS, LONGEST_POLL_NS);
}

// Collects the oldest unit if it is done; else queues another behind it, or sleeps a moment.
static bool tend_queue(Shift *shift)
{
    UnitResult result;
    bool done = false;
    unlock(shift);
    bool ok = shift->backend->poll(shift->backend, shift->oldest, &done, &result, &shift->error);
    lock(shift);
    if (!ok || done) {
        if (ok)
            collect_unit(shift, &result);
        return ok;
    }
    bool full = shift->worker->units_in_flight == SCHED_UNITS_PER_DEVICE;
    unsigned slot = (shift->oldest + shift->worker->units_in_flight) % SCHED_UNITS_PER_DEVICE;
    if (!full && take_unit(shift, &shift->tickets[slot]))
        return submit_unit(shift, slot);
    shift->waiting_from_ns = shift->waiting_from_ns ? shift->waiting_from_ns : clock_now_ns();
    int64_t pause_ns = shift->renderer->options.spin ? 0 : poll_interval(shift);
    unlock(shift);
    clock_sleep_ns(pause_ns);
    lock(shift);
    return true;
}

static bool take_step(Shift *shift)
{
    Renderer *renderer = shift->renderer;
    Worker *worker = shift->worker;
    Frame *frame = &renderer->frame;
    if (worker->units_in_flight)
        return tend_queue(shift);
    worker->deadline_ns = 0;
    if (worker->behind) {
        worker->behind = false;
        crew_update_members(renderer);
    }
    if (renderer->scene && worker->loaded_scene != renderer->scene_number)
        return load_scene(shift);
    if (!renderer->scene && renderer->features_known &&
        !(shift->prepared && shift->prepared_features == renderer->features))
        return prepare_kernels(shift);
    bool in_frame =
        frame->scheduler && worker_is_ready(worker) && worker->met_frame != frame->number;
    if (!in_frame) {
        shift->waiting_from_ns = 0;
        monitor_wait(&renderer->monitor);
        return true;
    }
    if (take_unit(shift, &shift->tickets[shift->oldest]))
        return submit_unit(shift, shift->oldest);
    if (!frame->merging && sched_is_done(frame->scheduler)) {
        frame->status.end_ns = frame->status.end_ns ? frame->status.end_ns : clock_now_ns();
        return meet_barrier(shift);
    }
    shift->waiting_from_ns = shift->waiting_from_ns ? shift->waiting_from_ns : clock_now_ns();
    monitor_wait_until(&renderer->monitor, clock_now_ns() + IDLE_NS);
    return true;
}

void *worker_run(void *argument)
{
    Worker *worker = argument;
    Shift shift = {.worker = worker, .renderer = worker->renderer};
    lock(&shift);
    bool ok = open_device(&shift);
    while (ok && !shift.renderer->quitting && worker->status.health != HEALTH_HUNG)
        ok = take_step(&shift);
    Status cause = shift.error.status;
    if (!ok && cause != STATUS_INTERRUPTED)
        worker_drop(worker,
                    cause == STATUS_UNSUITABLE  ? HEALTH_SKIPPED
                    : cause == STATUS_TIMED_OUT ? HEALTH_HUNG
                                                : HEALTH_FAILED,
                    shift.error.message);
    unlock(&shift);
    if (shift.backend)
        shift.backend->destroy(shift.backend);
    lock(&shift);
    for (unsigned i = 0; i < worker->units_in_flight; i++)
        tile_list_release(
            shift.tickets[(shift.oldest + i) % SCHED_UNITS_PER_DEVICE].order.tiling.chosen);
    worker->ended = true;
    crew_release_and_unlock(shift.renderer);
    return NULL;
}
