// The callers' side of a renderer: scenes, frames and the host barrier.
#include "base/clock.h"
#include "render/dispute.h"
#include "render/worker_pool.h"
#include "shared/exact_math.h"

// How long renderer_destroy waits for a worker that may be in a driver, and for one that only has
// to end a driver's process.
#define PARTING_NS (500 * NS_PER_MS)
#define ISOLATED_PARTING_NS (3 * NS_PER_SECOND)

uint32_t cpu_thread_allowance(const DeviceList *devices)
{
    uint32_t cores = thread_core_count(), feeders = 0;
    for (size_t i = 0; i < devices->count; i++)
        feeders += device_is_discrete(&devices->items[i]) && !devices->items[i].remote;
    feeders += feeders && cores > 4;
    return cores > feeders ? cores - feeders : 1;
}

static void start_worker(Renderer *renderer, uint32_t place, const DeviceInfo *device)
{
    Timeline *timeline = renderer->options.timeline;
    Worker *worker = &renderer->workers[place];
    *worker = (Worker){.renderer = renderer,
                       .place = place,
                       .status = {.info = *device, .enabled = true, .activity = "starting"}};
    worker->status.host_track =
        timeline_add_track(timeline, "%u host thread: %s", device->index, device->name);
    worker->queued_track =
        timeline_add_track(timeline, "%u queue, waiting: %s", device->index, device->name);
    worker->status.queue_track =
        timeline_add_track(timeline, "%u queue: %s", device->index, device->name);
    worker->has_thread = thread_start(&worker->thread, worker_run, worker);
    renderer->references += worker->has_thread;
    if (!worker->has_thread)
        worker_drop(worker, HEALTH_FAILED, "its thread cannot be started");
}

Renderer *renderer_create(const RendererOptions *options, Error *error)
{
    const DeviceList *devices = options->devices;
    Renderer *renderer = NEW(Renderer);
    Worker *workers = NEW_ARRAY(Worker, devices->count);
    Pace *paces = NEW_ARRAY(Pace, devices->count);
    if (!renderer || !workers || !paces) {
        free(renderer);
        free(workers);
        free(paces);
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    *renderer = (Renderer){.references = 1,
                           .options = *options,
                           .workers = workers,
                           .paces = paces,
                           .worker_count = (uint32_t)devices->count,
                           .cpu_threads = cpu_thread_allowance(devices),
                           .awake = stopwatch_start()};
    RendererOptions *own = &renderer->options;
    own->devices = NULL;
    timeline_retain(own->timeline);
    if (!own->device_timeout_ns)
        own->device_timeout_ns = DEFAULT_DEVICE_TIMEOUT_SECONDS * NS_PER_SECOND;
    if (!own->build_timeout_ns)
        own->build_timeout_ns = 10 * own->device_timeout_ns;
    monitor_init(&renderer->monitor);
    bool is_watched = watchdog_start(renderer);
    monitor_lock(&renderer->monitor);
    if (!is_watched) {
        pool_release_and_unlock(renderer);
        error_set(error, STATUS_SYSTEM, "cannot start a thread");
        return NULL;
    }
    for (uint32_t place = 0; place < renderer->worker_count; place++)
        start_worker(renderer, place, &devices->items[place]);
    monitor_unlock(&renderer->monitor);
    return renderer;
}

static void stop_frame(Renderer *renderer)
{
    Frame *frame = &renderer->frame;
    if (!frame->scheduler)
        return;
    frame->status.progress = sched_progress(frame->scheduler, pool_awake_ns(renderer));
    frame->status.complete_samples = sched_complete_samples(frame->scheduler);
    sched_destroy(frame->scheduler);
    frame->scheduler = NULL;
    audit_free(&frame->audit);
    while (frame->merging)
        monitor_wait(&renderer->monitor);
    tile_list_release(frame->tiling.chosen);
    frame->tiling.chosen = NULL;
    frame->number++;
    if (!frame->status.end_ns)
        frame->status.end_ns = clock_now_ns();
    if (!frame->status.start_ns)
        frame->status.start_ns = frame->status.end_ns;
    if (frame->status.state == FRAME_RUNNING)
        frame->status.state = FRAME_NONE;
}

void renderer_stop_frame(Renderer *renderer)
{
    monitor_lock(&renderer->monitor);
    stop_frame(renderer);
    monitor_unlock(&renderer->monitor);
}

void renderer_wind_down(Renderer *renderer)
{
    Frame *frame = &renderer->frame;
    monitor_lock(&renderer->monitor);
    if (frame->scheduler)
        sched_wind_down(frame->scheduler);
    // No device may be ready to notice.
    if (frame->scheduler && pool_note_frame_end(renderer)) {
        frame->status.state = FRAME_DONE;
        stop_frame(renderer);
    }
    monitor_unlock(&renderer->monitor);
}

// How long to wait for the workers that still run.
static int64_t parting_ns(const Renderer *renderer)
{
    int64_t longest_ns = 0;
    for (const Worker *worker = renderer->workers;
         worker < renderer->workers + renderer->worker_count; worker++) {
        if (!worker->has_thread || worker->ended)
            continue;
        if (worker->status.info.is_isolated && !worker->status.info.remote)
            return ISOLATED_PARTING_NS;
        if (worker->status.health != HEALTH_HUNG)
            longest_ns = PARTING_NS;
    }
    return longest_ns;
}

bool renderer_destroy(Renderer *renderer)
{
    if (!renderer)
        return true;
    watchdog_stop(renderer);
    monitor_lock(&renderer->monitor);
    stop_frame(renderer);
    renderer->options.notifier = (Notifier){0};
    renderer->quitting = true;
    monitor_notify(&renderer->monitor);
    for (int64_t start_ns = clock_now_ns(); clock_now_ns() < start_ns + parting_ns(renderer);)
        monitor_wait_until(&renderer->monitor, start_ns + parting_ns(renderer));
    bool all_ended = true;
    for (Worker *worker = renderer->workers; worker < renderer->workers + renderer->worker_count;
         worker++) {
        // A worker that has ended has let go of the lock for good.
        if (worker->ended)
            pthread_join(worker->thread, NULL);
        else if (worker->has_thread)
            pthread_detach(worker->thread);
        all_ended &= worker->ended || !worker->has_thread;
    }
    pool_release_and_unlock(renderer);
    return all_ended;
}

unsigned renderer_layouts(const Renderer *renderer)
{
    unsigned layouts = 0;
    for (uint32_t place = 0; place < renderer->worker_count; place++)
        layouts |=
            1U << layout_for(&renderer->workers[place].status.info, renderer->options.kernel);
    return layouts;
}

void renderer_expect_features(Renderer *renderer, uint32_t features)
{
    monitor_lock(&renderer->monitor);
    renderer->features_known = true;
    renderer->features = features;
    monitor_notify(&renderer->monitor);
    monitor_unlock(&renderer->monitor);
}

void renderer_set_scene(Renderer *renderer, SceneOrder scene)
{
    monitor_lock(&renderer->monitor);
    stop_frame(renderer);
    PackedScene *before = renderer->scene.packed;
    renderer->scene = scene;
    packed_scene_retain(scene.packed);
    renderer->scene_number++;
    for (uint32_t place = 0; place < renderer->worker_count; place++)
        renderer->workers[place].status.ready_ns = 0;
    monitor_notify(&renderer->monitor);
    monitor_unlock(&renderer->monitor);
    packed_scene_release(before);
}

// Paths in a scene with solids take further rounds: through boundaries within one medium, and for
// the events that are free.
static uint32_t extra_rounds(const FrameJob *job, const PackedScene *scene)
{
    const uint32_t most_hidden_boundaries = 16;
    if (!scene || !(scene->features & FEATURE_SOLIDS))
        return 0;
    return job->glass_is_free ? MOST_FREE_EVENTS : most_hidden_boundaries;
}

static FrameConstants frame_constants(const FrameJob *job, const Tiling *tiling,
                                      const PackedScene *scene)
{
    FilmShape shape = tiling->shape;
    uint32_t bounces = MIN_OF(job->bounces, MAX_BOUNCES);
    SourceChances chances = source_chances_checked(job->source_chances, &scene->header);
    return (FrameConstants){.camera = job->camera,
                            .pixel_size = {2.0f / (float)MAX_OF(shape.whole_width, shape.width),
                                           2.0f / (float)MAX_OF(shape.whole_height, shape.height)},
                            .origin = {shape.x, shape.y},
                            .layers = shape.layers,
                            .seed = job->seed,
                            .bounces = bounces,
                            .rounds = bounces + extra_rounds(job, scene),
                            .glass_is_free = job->glass_is_free,
                            .portal_use = job->portal_use,
                            .photon_use = job->photon_use,
                            .source_chances = {chances.of[0], chances.of[1], chances.of[2]},
                            .shares_time = job->photon_use != PHOTONS_OFF &&
                                           (scene->features & FEATURE_MOTION),
                            .footprint = job->is_pilot || job->is_centered ? 0 : 1,
                            .clamp = job->clamp > 0 ? job->clamp : FAR_AWAY,
                            .tile_width = tiling->tile_width,
                            .tile_height = tiling->tile_height,
                            .two = 2};
}

// A large GPU would spend a shallow pass waiting for the host to merge it.
uint32_t renderer_least_depth(const Renderer *renderer)
{
    uint32_t depth = 1;
    for (uint32_t place = 0; place < renderer->worker_count; place++) {
        const DeviceInfo *device = &renderer->workers[place].status.info;
        if (device_is_discrete(device))
            depth = CLAMPED(device->processors / 8, depth, 32);
    }
    return depth;
}

bool renderer_start_frame(Renderer *renderer, const FrameJob *job, Error *error)
{
    Tiling tiling = tiling_create(film_shape(job->film), job->tiles       ? job->tiles->edge
                                                         : job->tile_edge ? job->tile_edge
                                                                          : DEFAULT_TILE_EDGE);
    tiling.chosen = job->tiles;
    SchedParams params = {
        .device_count = renderer->worker_count,
        .paces = renderer->paces,
        .tile_count = tiling_count(&tiling),
        .tile_pixels = tiling.tile_width * tiling.tile_height,
        .channels = (uint32_t)film_shape_channels(tiling.shape),
        .group_count = job->eye_devices[0] && !job->tiles ? tiling.shape.eyes : 1,
        .first_sample = job->first_sample,
        .end_sample = job->end_sample,
        .first_depth = job->interactive || job->budget_ns ? 1 : renderer_least_depth(renderer),
        .unit_ns = (job->interactive ? 6 : 50) * NS_PER_MS,
        .pass_ns = job->interactive ? 100 * NS_PER_MS : 2 * NS_PER_SECOND,
        // The host takes some 5 ns to add a pixel to the film.
        .least_ns_per_pixel = job->interactive ? 0 : 150,
        .budget_ns = job->budget_ns,
        .light_paths = frame_job_light_paths(job),
        .lock_step = job->lock_step};
    Scheduler *scheduler = sched_create(&params);
    if (!scheduler)
        return FAIL_MEMORY(error);
    monitor_lock(&renderer->monitor);
    stop_frame(renderer);
    tile_list_retain(job->tiles);
    renderer->frame =
        (Frame){.number = renderer->frame.number + 1,
                .scheduler = scheduler,
                .job = *job,
                .constants = frame_constants(job, &tiling, renderer->scene.packed),
                .tiling = tiling,
                .status = {.state = FRAME_RUNNING,
                           .start_ns = job->continues ? renderer->frame.status.start_ns : 0}};
    for (Worker *worker = renderer->workers; worker < renderer->workers + renderer->worker_count;
         worker++) {
        worker->status.work = job->continues ? worker->status.work : (DeviceWork){0};
        worker->behind = !job->lock_step && (worker->units_in_flight || worker->finishing);
    }
    pool_update_members(renderer);
    monitor_unlock(&renderer->monitor);
    return true;
}

// The frame ends when the film is whole and every idle worker has drained its queue. One that is
// still starting, or still running a race that it has lost, holds nothing that the frame needs.
static FrameState judge_frame(Renderer *renderer)
{
    const Frame *frame = &renderer->frame;
    dispute_review(renderer);
    if (frame->audit.has_convicted)
        return FRAME_SPOILED;
    bool all_met = true, hope = false;
    for (const Worker *worker = renderer->workers;
         worker < renderer->workers + renderer->worker_count; worker++) {
        all_met &= !worker_is_ready(worker) || worker->units_in_flight || worker->behind ||
                   worker->met_frame == frame->number;
        bool will_retry = worker->status.health == HEALTH_SKIPPED && worker->loaded_scene &&
                          worker->loaded_scene != renderer->scene_number;
        hope |= worker->status.health == HEALTH_OK || will_retry;
    }
    if (pool_note_frame_end(renderer))
        return all_met ? FRAME_DONE : FRAME_RUNNING;
    return hope || frame->merging ? FRAME_RUNNING : FRAME_NO_DEVICE;
}

FrameStatus renderer_wait(Renderer *renderer, int64_t deadline_ns)
{
    Frame *frame = &renderer->frame;
    monitor_lock(&renderer->monitor);
    for (bool running = frame->scheduler != NULL;;) {
        if (frame->scheduler)
            frame->status.state = judge_frame(renderer);
        if (frame->status.state != FRAME_RUNNING)
            stop_frame(renderer);
        if (renderer->woken || clock_now_ns() >= deadline_ns || (running && !frame->scheduler))
            break;
        monitor_wait_until(&renderer->monitor, deadline_ns);
    }
    renderer->woken = false;
    if (frame->scheduler) {
        frame->status.progress = sched_progress(frame->scheduler, pool_awake_ns(renderer));
        if (!frame->merging)
            frame->status.complete_samples = sched_complete_samples(frame->scheduler);
    }
    FrameStatus status = frame->status;
    monitor_unlock(&renderer->monitor);
    return status;
}

void renderer_wake(Renderer *renderer)
{
    monitor_lock(&renderer->monitor);
    renderer->woken = true;
    monitor_notify(&renderer->monitor);
    monitor_unlock(&renderer->monitor);
}

int64_t renderer_suspended_ns(Renderer *renderer)
{
    monitor_lock(&renderer->monitor);
    pool_awake_ns(renderer);
    int64_t suspended_ns = renderer->awake.suspended_ns;
    monitor_unlock(&renderer->monitor);
    return suspended_ns;
}

void renderer_clear_work(Renderer *renderer)
{
    monitor_lock(&renderer->monitor);
    stop_frame(renderer);
    renderer->frame.status = (FrameStatus){0};
    for (uint32_t place = 0; place < renderer->worker_count; place++)
        renderer->workers[place].status.work = (DeviceWork){0};
    monitor_unlock(&renderer->monitor);
}

void renderer_mark_work(Renderer *renderer)
{
    monitor_lock(&renderer->monitor);
    for (uint32_t place = 0; place < renderer->worker_count; place++)
        renderer->workers[place].marked_work = renderer->workers[place].status.work;
    monitor_unlock(&renderer->monitor);
}

void renderer_withdraw_work(Renderer *renderer)
{
    monitor_lock(&renderer->monitor);
    for (uint32_t place = 0; place < renderer->worker_count; place++) {
        DeviceWork *work = &renderer->workers[place].status.work;
        const DeviceWork *marked = &renderer->workers[place].marked_work;
        work->withdrawn_samples += work->samples - marked->samples;
        work->samples = marked->samples;
        work->rays = marked->rays;
        work->units = marked->units;
        work->dropped_samples = marked->dropped_samples;
        work->clipped_samples = marked->clipped_samples;
        work->audited_samples = marked->audited_samples;
    }
    monitor_unlock(&renderer->monitor);
}

size_t renderer_device_count(const Renderer *renderer)
{
    return renderer->worker_count;
}

DeviceStatus renderer_device_status(Renderer *renderer, size_t device)
{
    monitor_lock(&renderer->monitor);
    DeviceStatus status = renderer->workers[device].status;
    monitor_unlock(&renderer->monitor);
    return status;
}

void renderer_enable_device(Renderer *renderer, size_t device, bool enabled)
{
    monitor_lock(&renderer->monitor);
    renderer->workers[device].status.enabled = enabled;
    pool_update_members(renderer);
    monitor_unlock(&renderer->monitor);
}
