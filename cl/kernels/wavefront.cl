// The kernels for GPUs: a batch of paths advances one bounce at a time, and survivors are packed
// into queues between stages (Laine, Karras and Aila, 2013). Traversal then needs few registers.
//
// The host enqueues start_paths; then for each bounce trace_rays, shade_hits and trace_shadows;
// then sum_samples. Queue lengths stay on the device, so the host never waits in between.
#include "lib/path.cl"
#include "lib/traverse_binary.cl"
#include "lib/unit.cl"

#define TRAVERSE traverse_binary
#include "lib/first_hit.cl"

#define WAVEFRONT_PARAMETERS                                                                       \
    SCENE_PARAMETERS, FrameConstants frame, Batch batch, __global const Tile *restrict tiles,      \
        __global UnitTally *restrict tally, __global uint *restrict counters,                      \
        __global float4 *restrict arrays, uint capacity, uint bounce

// A path's slot is its pixel within the batch times the sample count, plus its sample.
enum {
    ARRAY_ORIGIN = 0,     // With the slot, or NO_INDEX. These three alternate with the bounce.
    ARRAY_DIRECTION = 2,  // With the pdf.
    ARRAY_THROUGHPUT = 4, // With the medium.
    ARRAY_HIT = 6,
    ARRAY_RADIANCE,         // With the pixel's key. The only array indexed by slot.
    ARRAY_SHADOW_ORIGIN,    // With the slot.
    ARRAY_SHADOW_DIRECTION, // With the limit.
    ARRAY_SHADOW_LIGHT,
};
#define ELEMENT(array, index) arrays[(ulong)(array)*capacity + (index)]

enum { COUNTER_RAYS, COUNTER_SHADOWS };
#define COUNTER(which, bounce) counters[(bounce)*WAVEFRONT_COUNTERS + (which)]

// Only the device knows a queue's length, so the grid is fixed and strides over it.
#define FOR_EACH_BELOW(index, count)                                                               \
    for (uint index = get_global_id(0), end = (count); (index) < end; (index) += get_global_size(0))

INLINE uint queue_length(__global const uint *counters, const Batch *batch, uint bounce)
{
    return bounce ? COUNTER(COUNTER_RAYS, bounce) : batch->pixel_count * batch->sample_count;
}

__kernel void start_paths(WAVEFRONT_PARAMETERS)
{
    FOR_EACH_BELOW (slot, batch.pixel_count * batch.sample_count) {
        Pixel pixel = unit_pixel(&frame, tiles, batch.first_pixel + slot / batch.sample_count);
        Sampler sampler = sampler_start(frame.seed, pixel.x, pixel.y,
                                        batch.first_sample + slot % batch.sample_count);
        Ray ray = camera_ray(&frame, sampler_draw(sampler, 0), pixel.x, pixel.y, pixel.eye);
        ELEMENT(ARRAY_ORIGIN, slot) =
            (float4)(ray.origin, as_float(pixel.exists ? slot : NO_INDEX));
        ELEMENT(ARRAY_DIRECTION, slot) = (float4)(ray.direction, 0.0f);
        ELEMENT(ARRAY_RADIANCE, slot) = (float4)(0.0f, 0.0f, 0.0f, as_float(sampler.pixel_key));
    }
    report_if_cut_short(tally, &frame);
}

__kernel void trace_rays(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene.viewpoint = camera_viewpoint(&frame.camera);
    FOR_EACH_BELOW (index, queue_length(counters, &batch, bounce)) {
        float4 origin = ELEMENT(ARRAY_ORIGIN + bounce % 2, index);
        if (as_uint(origin.w) == NO_INDEX)
            continue;
        float4 direction = ELEMENT(ARRAY_DIRECTION + bounce % 2, index);
        Ray ray = {origin.xyz, direction.xyz};
        __global float4 *stored = &ELEMENT(ARRAY_THROUGHPUT + bounce % 2, index);
        float4 throughput = HAS_FEATURE(FEATURE_PANES) && bounce
                                ? *stored
                                : (float4)(1.0f, 1.0f, 1.0f, as_float(NO_INDEX));
        float3 carried = throughput.xyz;
        Hit hit = trace_ray(&scene, ray, FAR_AWAY, false, direction.w > 0.0f, &carried);
        if (HAS_FEATURE(FEATURE_PANES))
            *stored = (float4)(carried, throughput.w);
        ELEMENT(ARRAY_HIT, index) = hit_packed(hit);
    }
    report_if_cut_short(tally, &frame);
}

__kernel void shade_hits(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    uint now = bounce % 2, next = 1 - now;
    FOR_EACH_BELOW (index, queue_length(counters, &batch, bounce)) {
        float4 origin = ELEMENT(ARRAY_ORIGIN + now, index);
        uint slot = as_uint(origin.w);
        if (slot == NO_INDEX)
            continue;
        float4 direction = ELEMENT(ARRAY_DIRECTION + now, index);
        Ray ray = {origin.xyz, direction.xyz};
        Path path = path_start(ray);
        if (bounce || HAS_FEATURE(FEATURE_PANES)) {
            float4 throughput = ELEMENT(ARRAY_THROUGHPUT + now, index);
            path.throughput = throughput.xyz;
            path.medium = as_uint(throughput.w);
            path.pdf = direction.w;
        }
        float4 stored = ELEMENT(ARRAY_HIT, index);
        Hit hit = {0.0f, stored.xy, as_uint(stored.z), as_uint(stored.w)};
        float4 radiance = ELEMENT(ARRAY_RADIANCE, slot);
        Sampler sampler = {as_uint(radiance.w), batch.first_sample + slot % batch.sample_count};

        Step step = path_step(&scene, &frame, sampler, bounce, hit, &path);
        if (step.emitted.x != 0.0f || step.emitted.y != 0.0f || step.emitted.z != 0.0f)
            ELEMENT(ARRAY_RADIANCE, slot) = (float4)(radiance.xyz + step.emitted, radiance.w);
        if (step.has_shadow_ray) {
            uint place = atomic_inc(&COUNTER(COUNTER_SHADOWS, bounce));
            ELEMENT(ARRAY_SHADOW_ORIGIN, place) = (float4)(step.shadow_ray.origin, origin.w);
            ELEMENT(ARRAY_SHADOW_DIRECTION, place) =
                (float4)(step.shadow_ray.direction, step.shadow_limit);
            ELEMENT(ARRAY_SHADOW_LIGHT, place) = (float4)(step.direct, 0.0f);
        }
        if (step.continues) {
            uint place = atomic_inc(&COUNTER(COUNTER_RAYS, bounce + 1));
            ELEMENT(ARRAY_ORIGIN + next, place) = (float4)(path.ray.origin, origin.w);
            ELEMENT(ARRAY_DIRECTION + next, place) = (float4)(path.ray.direction, path.pdf);
            ELEMENT(ARRAY_THROUGHPUT + next, place) =
                (float4)(path.throughput, as_float(path.medium));
        }
    }
    report_if_cut_short(tally, &frame);
}

__kernel void trace_shadows(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene.viewpoint = camera_viewpoint(&frame.camera);
    FOR_EACH_BELOW (index, COUNTER(COUNTER_SHADOWS, bounce)) {
        float4 origin = ELEMENT(ARRAY_SHADOW_ORIGIN, index);
        float4 direction = ELEMENT(ARRAY_SHADOW_DIRECTION, index);
        Ray ray = {origin.xyz, direction.xyz};
        float3 light = ELEMENT(ARRAY_SHADOW_LIGHT, index).xyz;
        if (trace_ray(&scene, ray, direction.w, true, true, &light).triangle != NO_INDEX)
            continue;
        __global float4 *radiance = &ELEMENT(ARRAY_RADIANCE, as_uint(origin.w));
        float4 before = *radiance;
        *radiance = (float4)(before.xyz + light, before.w);
    }
    report_if_cut_short(tally, &frame);
}

__kernel void sum_samples(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene.viewpoint = camera_viewpoint(&frame.camera);
    uint samples = 0;
    FOR_EACH_BELOW (index, batch.pixel_count) {
        PixelSum sum = {0, 0, 0, 0, 0};
        Pixel pixel = unit_pixel(&frame, tiles, batch.first_pixel + index);
        if (pixel.exists)
            for (uint i = 0; i < batch.sample_count; i++, samples++)
                pixel_add_sample(&sum, &frame,
                                 ELEMENT(ARRAY_RADIANCE, index * batch.sample_count + i).xyz);
        pixel_store(tally, &frame, batch.first_pixel + index, &sum);
        if (HAS_FEATURE(FEATURE_FIRST_HITS) && (frame.layers & FIRST_HIT_LAYERS))
            store_first_hits(&scene, &frame, &batch, pixel, tally, batch.first_pixel + index);
    }
    uint rays = samples;
    FOR_EACH_BELOW (round, frame.bounces)
        rays += COUNTER(COUNTER_SHADOWS, round) + COUNTER(COUNTER_RAYS, round + 1);
    if (rays) {
        atomic_add(&tally->samples, samples);
        atomic_add(&tally->rays, rays);
    }
    report_if_cut_short(tally, &frame);
}
