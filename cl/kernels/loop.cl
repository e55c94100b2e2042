// The kernel for CPUs: one work-item for each core, taking pixels until none is left. It keeps a
// pool of paths going, so that their rays can be traced together, and replaces each that ends.
#define SIMD_WIDTH 8
#define PASS_SPACE __private
#include "kernels/checksum.cl"
#include "lib/cpu/traverse_wide.cl"
#include "lib/film/loop_check.cl"
#include "lib/photon/merged.cl"

#define TRAVERSE traverse_wide
#include "lib/cpu/sample_queue.cl"
#include "lib/cpu/shade_pool.cl"
#include "lib/integrator/shaft.cl"

INLINE void start_sample(const Scene *scene, PoolEntry *entry, uint slot, SampleQueue *queue,
                         const FrameConstants *frame, const Batch *batch,
                         __global const PhotonPlan *photon_plan)
{
    Pixel pixel = queue->pixel;
    queue->samples_left--;
    entry->sampler =
        sampler_start(frame->seed, pixel.x, pixel.y, batch->first_sample + queue->samples_left);
    entry->pixel = pixel;
    entry->pixel_index = queue->index - 1;
    __global const float4 *merged = merged_light(frame, photon_plan, entry->pixel_index,
                                                 queue->samples_left, batch->sample_count);
    entry->radiance = merged ? merged->xyz : 0.0f;
    passes_start(scene, slot, merged ? merged + 1 : merged);
    entry->bounce = 0;
    entry->in_use = true;
    entry->has_ray = frame->photon_use != PHOTONS_PROBE;
    entry->has_shadow_ray = false;
}

// Tells whether the entry had a sample to add to its pixel.
INLINE bool finish_sample(const Scene *scene, PoolEntry *entry, const FrameConstants *frame,
                          __global UnitTally *tally)
{
    if (!entry->in_use)
        return false;
    PixelSum sum = pixel_load(tally, frame, entry->pixel_index);
    pixel_add_sample(&sum, frame, entry->radiance);
    pixel_store(tally, frame, entry->pixel_index, &sum);
    passes_finish(scene, frame, entry->path.slot, entry->radiance, tally, entry->pixel_index);
    entry->in_use = false;
    return true;
}

OUT_OF_LINE void start_paths(const Scene *restrict scene, const FrameConstants *restrict frame,
                             PoolEntry *restrict pool, const SlotList *restrict started)
{
    draw_for(pool, started, true);
    for (uint place = 0; place < started->count; place++) {
        uint slot = started->items[place];
        PoolEntry *entry = &pool[slot];
        Path path;
        path_start_at_camera(&path, frame, entry->samples.random, entry->pixel,
                             entry->sampler.sample, slot);
        path_enter_camera_media(&path, &frame->camera);
        path_copy(&entry->path, &path);
        if (has_media(scene) && entry->has_ray)
            entry->radiance += sample_shaft(scene, frame, entry->sampler, path);
    }
}

INLINE bool goes_on(const Scene *scene, PoolEntry *entry, Traversal *traversal, bool is_shadow)
{
    bool after_non_delta = is_shadow || entry->path.pdf > 0.0f;
    float3 *throughput = is_shadow ? &entry->shadow.light : &entry->tint;
    return trace_goes_on(scene, &traversal->query, &traversal->closest, &entry->tie,
                         is_shadow ? &entry->shadow_flight : &entry->flight, is_shadow,
                         after_non_delta, throughput);
}

// Traces the pool's rays and shadow rays, and returns their number.
OUT_OF_LINE uint trace_pool(const Scene *restrict scene, const FrameConstants *restrict frame,
                            PoolEntry *restrict pool, Traversal *restrict traversals)
{
    uint wanted[MOST_TRAVERSALS + 1];
    uint count = 0;
    for (uint slot = 0; slot < POOL_SIZE; slot++) {
        PoolEntry *entry = &pool[slot];
        traversals[RAY_OF(slot)].query =
            start_path_trace(scene, frame, &entry->path, entry->bounce, &entry->flight);
        tie_reset(&entry->tie);
        if (HAS_FEATURE(FEATURE_PANES | FEATURE_MEDIA))
            entry->tint = 1.0f;
        wanted[count] = RAY_OF(slot);
        count += entry->has_ray;
        wanted[count] = SHADOW_RAY_OF(slot);
        count += entry->has_shadow_ray;
    }
    uint rays = count;
    while (count) {
        Traversal *list[MOST_TRAVERSALS + 1];
        for (uint i = 0; i < count; i++)
            list[i] = &traversals[wanted[i]];
        traverse_together(scene, list, count);

        // Few traversals need a closer look, so they are picked out without a branch.
        uint traced = count, unsettled = 0;
        for (uint i = 0; i < traced; i++) {
            const Traversal *traversal = &traversals[wanted[i]];
            wanted[unsettled] = wanted[i];
            unsettled += HAS_FEATURE(FEATURE_PANES | FEATURE_MEDIA) | traversal->query.has_passed |
                         (as_int(traversal->closest.next_distance) <= traversal->max_distance);
        }
        count = 0;
        for (uint i = 0; i < unsettled; i++)
            if (goes_on(scene, &pool[wanted[i] / 2], &traversals[wanted[i]], wanted[i] % 2))
                wanted[count++] = wanted[i];
    }
    return rays;
}

#define LOOP_PARAMETERS                                                                            \
    SCENE_PARAMETERS, FrameConstants frame, Batch batch, __global const Tile *tiles,               \
        __global UnitTally *tally, __global const PhotonPlan *photon_plan, __global uint *cursor

OUT_OF_LINE void run_pool(LOOP_PARAMETERS, uint work_items)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    scene_use_photons(&scene, &frame, photon_plan);
    float4 passes[HAS_FEATURE(FEATURE_PASSES) ? MOST_PASSES * POOL_SIZE : 1];
    scene_use_passes(&scene, &frame, passes, POOL_SIZE);
    SampleQueue queue = {.work_items = work_items};
    PoolEntry pool[POOL_SIZE];
    Traversal traversals[MOST_TRAVERSALS];
    for (uint slot = 0; slot < POOL_SIZE; slot++) {
        pool[slot] = (PoolEntry){0};
        path_reset(&pool[slot].path);
        shadow_ray_reset(&pool[slot].shadow);
        traversals[RAY_OF(slot)].closest = no_hit_within(0.0f);
        traversals[SHADOW_RAY_OF(slot)].closest = no_hit_within(0.0f);
    }

    uint samples = 0, rays = 0;
    bool is_busy;
    do {
        SlotList idle, started;
        idle.count = started.count = 0;
        for (uint slot = 0; slot < POOL_SIZE; slot++)
            append_if(&idle, slot, !(pool[slot].has_ray | pool[slot].has_shadow_ray));
        for (uint place = 0; place < idle.count; place++) {
            PoolEntry *entry = &pool[idle.items[place]];
            samples += finish_sample(&scene, entry, &frame, tally);
            if (sample_queue_refill(&queue, &scene, &frame, &batch, tiles, tally, cursor))
                start_sample(&scene, entry, idle.items[place], &queue, &frame, &batch, photon_plan);
            append_if(&started, idle.items[place], entry->in_use);
        }
        start_paths(&scene, &frame, pool, &started);
        uint traced = trace_pool(&scene, &frame, pool, traversals);
        rays += traced;
        is_busy = traced || started.count;
        shade_pool(&scene, &frame, pool, traversals);
    } while (is_busy);
    atomic_add(&tally->samples, samples);
    atomic_add(&tally->rays, rays);
    report_if_cut_short(tally, &frame);
}

// `cursor` starts at zero. The kernel is only a call, so that PoCL's passes over work-items leave
// the work alone: they are slow on long functions, and those of PoCL 6.0 abort.
__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void render_pixels(LOOP_PARAMETERS)
{
    run_pool(SCENE_ARGUMENTS, frame, batch, tiles, tally, photon_plan, cursor,
             (uint)get_global_size(0));
}
