// The callers' side of a renderer: its devices, their scene and their figures.
#include "base/clock.h"
#include "render/worker_pool.h"

// How long renderer_destroy waits for a worker that may be in a driver, and for one that only has
// to end a driver's process.
#define PARTING_NS (500 * NS_PER_MS)
#define ISOLATED_PARTING_NS (3 * NS_PER_SECOND)

static uint32_t count_local_gpus(const DeviceList *devices)
{
    uint32_t count = 0;
    for (size_t i = 0; i < devices->count; i++)
        count += device_is_discrete(&devices->items[i]) && !devices->items[i].remote;
    return count;
}

uint32_t cpu_thread_allowance(const DeviceList *devices)
{
    uint32_t cores = thread_core_count(), feeders = count_local_gpus(devices);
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
                           .frame = renderer->frames,
                           .workers = workers,
                           .paces = paces,
                           .worker_count = (uint32_t)devices->count,
                           .cpu_threads = cpu_thread_allowance(devices),
                           .has_gpu = count_local_gpus(devices) > 0,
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
    pool_stop_frames(renderer);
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
    pool_stop_frames(renderer);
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
    pool_stop_frames(renderer);
    renderer->frame->status = (FrameStatus){0};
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
