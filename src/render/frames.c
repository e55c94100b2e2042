// The callers' side of frames: starting, queueing and stopping them, and the host barrier.
#include "render/dispute.h"
#include "render/worker_pool.h"
#include "shared/exact_math.h"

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

static Tiling tiling_for(const FrameJob *job)
{
    uint32_t edge = job->tiles ? job->tiles->edge : job->tile_edge;
    Tiling tiling = tiling_create(film_shape(job->film), edge ? edge : DEFAULT_TILE_EDGE);
    tiling.chosen = job->tiles;
    return tiling;
}

// NULL without memory.
static Scheduler *create_scheduler(const Renderer *renderer, const FrameJob *job)
{
    Tiling tiling = tiling_for(job);
    return sched_create(&(SchedParams){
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
        .lock_step = job->lock_step});
}

static void stop_frame(Renderer *renderer, Frame *frame)
{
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
    frame->number = ++renderer->frame_numbers;
    if (!frame->status.end_ns)
        frame->status.end_ns = clock_now_ns();
    if (!frame->status.start_ns)
        frame->status.start_ns = frame->status.end_ns;
    if (frame->status.state == FRAME_RUNNING)
        frame->status.state = FRAME_NONE;
}

void pool_stop_frames(Renderer *renderer)
{
    for (uint32_t turn = 0; turn <= renderer->queued_count; turn++)
        stop_frame(renderer, pool_frame(renderer, turn));
    renderer->queued_count = 0;
}

void renderer_stop_frame(Renderer *renderer)
{
    monitor_lock(&renderer->monitor);
    pool_stop_frames(renderer);
    monitor_unlock(&renderer->monitor);
}

void renderer_wind_down(Renderer *renderer)
{
    monitor_lock(&renderer->monitor);
    Frame *frame = renderer->frame;
    if (frame->scheduler)
        sched_wind_down(frame->scheduler);
    // No device may be ready to notice.
    if (frame->scheduler && pool_note_frame_end(renderer, frame)) {
        frame->status.state = FRAME_DONE;
        stop_frame(renderer, frame);
    }
    monitor_unlock(&renderer->monitor);
}

// Returns its number.
static uint64_t enqueue(Renderer *renderer, const FrameJob *job, Scheduler *scheduler)
{
    Tiling tiling = tiling_for(job);
    tile_list_retain(job->tiles);
    *pool_frame(renderer, ++renderer->queued_count) =
        (Frame){.number = ++renderer->frame_numbers,
                .scheduler = scheduler,
                .job = *job,
                .constants = frame_constants(job, &tiling, renderer->scene.packed),
                .tiling = tiling,
                .status = {.state = FRAME_RUNNING}};
    return renderer->frame_numbers;
}

// The first frame of the queue becomes the current one.
static void advance(Renderer *renderer)
{
    stop_frame(renderer, renderer->frame);
    FrameStatus before = renderer->frame->status;
    Frame *frame = renderer->frame = pool_frame(renderer, 1);
    renderer->queued_count--;
    if (frame->job.continues && before.start_ns)
        frame->status.start_ns = before.start_ns;
    else if (frame->status.start_ns) // The time that two frames share counts for the first.
        frame->status.start_ns = CLAMPED(before.end_ns, frame->status.start_ns,
                                         frame->status.end_ns ? frame->status.end_ns : INT64_MAX);
    for (Worker *worker = renderer->workers; worker < renderer->workers + renderer->worker_count;
         worker++) {
        worker->status.work = frame->job.continues ? worker->status.work : (DeviceWork){0};
        worker->behind =
            !frame->job.lock_step && (worker_holds_stale_unit(worker) || worker->finishing);
    }
    pool_update_members(renderer);
}

bool renderer_start_frame(Renderer *renderer, const FrameJob *job, Error *error)
{
    Scheduler *scheduler = create_scheduler(renderer, job);
    if (!scheduler)
        return FAIL_MEMORY(error);
    monitor_lock(&renderer->monitor);
    pool_stop_frames(renderer);
    enqueue(renderer, job, scheduler);
    advance(renderer);
    monitor_unlock(&renderer->monitor);
    return true;
}

// The audit and the barriers of lock-step look after the current frame alone, and a device holds
// the photons of only one.
static bool may_queue(const Renderer *renderer, const FrameJob *job)
{
    const Frame *current = renderer->frame;
    return renderer->queued_count < MOST_QUEUED_FRAMES && job->audit.share == 0 &&
           job->photon_use == PHOTONS_OFF && !job->lock_step &&
           !(current->scheduler && current->job.lock_step);
}

uint64_t renderer_queue_frame(Renderer *renderer, const FrameJob *job)
{
    monitor_lock(&renderer->monitor);
    Scheduler *scheduler = may_queue(renderer, job) ? create_scheduler(renderer, job) : NULL;
    uint64_t number = scheduler ? enqueue(renderer, job, scheduler) : 0;
    pool_update_members(renderer);
    monitor_unlock(&renderer->monitor);
    return number;
}

bool renderer_turn_to_frame(Renderer *renderer, uint64_t number)
{
    monitor_lock(&renderer->monitor);
    bool is_next = renderer->queued_count && pool_frame(renderer, 1)->number == number;
    if (is_next)
        advance(renderer);
    else
        pool_stop_frames(renderer);
    monitor_unlock(&renderer->monitor);
    return is_next;
}

// The frame ends when the film is whole and every idle worker has drained its queue. One that is
// still starting, running a race that it has lost, or busy with a queued frame, holds nothing that
// this frame needs.
static FrameState judge_frame(Renderer *renderer)
{
    Frame *frame = renderer->frame;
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
    if (pool_note_frame_end(renderer, frame))
        return all_met ? FRAME_DONE : FRAME_RUNNING;
    return hope || frame->merging ? FRAME_RUNNING : FRAME_NO_DEVICE;
}

// A wrong device may have had a part in the queued frames too.
static void stop_if_ended(Renderer *renderer)
{
    Frame *frame = renderer->frame;
    if (!frame->scheduler)
        return;
    frame->status.state = judge_frame(renderer);
    if (frame->status.state == FRAME_DONE)
        stop_frame(renderer, frame);
    else if (frame->status.state != FRAME_RUNNING)
        pool_stop_frames(renderer);
}

FrameStatus renderer_wait(Renderer *renderer, int64_t deadline_ns)
{
    monitor_lock(&renderer->monitor);
    for (bool running = renderer->frame->scheduler != NULL;;) {
        stop_if_ended(renderer);
        if (renderer->woken || clock_now_ns() >= deadline_ns ||
            (running && !renderer->frame->scheduler))
            break;
        monitor_wait_until(&renderer->monitor, deadline_ns);
    }
    renderer->woken = false;
    Frame *frame = renderer->frame;
    if (frame->scheduler) {
        frame->status.progress = sched_progress(frame->scheduler, pool_awake_ns(renderer));
        if (!frame->merging)
            frame->status.complete_samples = sched_complete_samples(frame->scheduler);
    }
    FrameStatus status = frame->status;
    monitor_unlock(&renderer->monitor);
    return status;
}
