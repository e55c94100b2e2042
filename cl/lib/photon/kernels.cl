// The kernels of photon merging, which are only built for views that use it. They run ahead of a
// unit's path tracing: trace_photons makes the maps of its samples, unless the device holds them,
// and merge_photons looks them up. Define TRAVERSE before including this.
#pragma once

#include "lib/film/loop_check.cl"
#include "lib/photon/light_path.cl"
#include "lib/photon/merge.cl"
#include "lib/photon/merged.cl"

// `cursor` starts at zero.
#define PHOTON_PARAMETERS                                                                          \
    SCENE_PARAMETERS, FrameConstants frame, PhotonBatch batch, __global const Tile *tiles,         \
        __global UnitTally *tally, __global PhotonPlan *plan, __global uint *cursor,               \
        __global Photon *photons, __global Bucket *buckets

// See loop.cl for why a CPU's kernel is only a call.
#ifdef FOR_LOOP
#define PHOTON_KERNEL(name)                                                                        \
    OUT_OF_LINE void name##_body(PHOTON_PARAMETERS);                                               \
    __kernel void name(PHOTON_PARAMETERS)                                                          \
    {                                                                                              \
        name##_body(SCENE_ARGUMENTS, frame, batch, tiles, tally, plan, cursor, photons, buckets);  \
    }                                                                                              \
    OUT_OF_LINE void name##_body(PHOTON_PARAMETERS)
#else
#define PHOTON_KERNEL(name) __kernel void name(PHOTON_PARAMETERS)
#endif

// The items that a work-item has left to do.
typedef struct {
    uint next, end, done;
} ItemRun;

// A CPU's work-item claims runs until none is left, as in cpu/sample_queue.cl. A GPU's has one
// item.
INLINE bool take_item(ItemRun *run, const PhotonBatch *batch, __global uint *cursor, uint *item)
{
#ifdef FOR_LOOP
    const uint length = 64;
    if (run->next == run->end) {
        run->next = min(atomic_add(cursor, length), batch->item_count);
        run->end = min(run->next + length, batch->item_count);
    }
#else
    if (!run->done) {
        run->next = min((uint)get_global_id(0), batch->item_count);
        run->end = min(run->next + 1, batch->item_count);
    }
#endif
    if (run->next == run->end)
        return false;
    *item = batch->first_item + run->next++;
    run->done++;
    return true;
}

// An item is a light path: those of the first sample, then those of the next.
PHOTON_KERNEL(trace_photons)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    scene_use_photons(&scene, &frame, plan);
    ItemRun run = {0};
    for (uint item = 0; take_item(&run, &batch, cursor, &item);) {
        uint sample = batch.first_sample + item / plan->path_count;
        PhotonMap map = photon_map(&scene, photons, buckets, batch.first_held, sample);
        trace_light_path(&scene, &frame, &map, sample, item % plan->path_count);
    }
    atomic_add(&tally->photon_items, run.done);
    report_if_cut_short(tally, &frame);
}

// An item is a sample of a pixel, in the same order, so that neighbours read the same photons.
PHOTON_KERNEL(merge_photons)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    scene_use_photons(&scene, &frame, plan);
    ItemRun run = {0};
    for (uint item = 0; take_item(&run, &batch, cursor, &item);) {
        uint sample = batch.first_sample + item / batch.pixel_count;
        uint index = item % batch.pixel_count;
        Pixel pixel = unit_pixel(&frame, tiles, index);
        PhotonMap map = photon_map(&scene, photons, buckets, batch.first_held, sample);
        __global float4 *merged =
            (__global float4 *)plan +
            merged_index(&frame, index, sample - batch.unit_first_sample, batch.unit_sample_count);
        scene_use_passes(&scene, &frame, merged + 1, 1);
        passes_start(&scene, 0, 0);
        float3 radiance = pixel.exists ? merge_sample(&scene, &frame, &map, pixel, sample) : 0.0f;
        *merged = (float4)(radiance, 0.0f);
    }
    atomic_add(&tally->photon_items, run.done);
    report_if_cut_short(tally, &frame);
}
