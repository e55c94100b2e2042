// The kernels for GPUs: a batch of paths advances one bounce at a time, and survivors are packed
// into queues between stages (Laine, Karras and Aila, 2013). Traversal then needs few registers.
//
// The host enqueues start_paths; then for each round trace_rays, settle_ties, shade_hits and
// trace_shadows; then sum_samples. Queue lengths stay on the device, so the host never waits.
#include "lib/film/loop_check.cl"
#include "lib/geometry/traverse_binary.cl"
#include "lib/integrator/path.cl"

#define TRAVERSE traverse_binary
#include "lib/film/first_hit.cl"

#define WAVEFRONT_PARAMETERS                                                                       \
    SCENE_PARAMETERS, FrameConstants frame, Batch batch, __global const Tile *restrict tiles,      \
        __global UnitTally *restrict tally, __global uint *restrict counters,                      \
        __global uint4 *restrict arrays, uint capacity, uint bounce

enum {
    PATH_ARRAYS = STATE_ARRAYS(PATH_FIELDS),
    SHADOW_RAY_ARRAYS = STATE_ARRAYS(SHADOW_RAY_FIELDS),
    // Of a path's arrays: those that hold a camera field, and those that hold nothing else.
    CAMERA_ARRAYS = STATE_ARRAYS(PATH_CAMERA_FIELDS),
    CAMERA_ONLY_ARRAYS = STATE_WORDS(PATH_CAMERA_FIELDS) / 4,
};

// `arrays` holds these one after another, each with `capacity` elements.
enum {
    ARRAY_PATHS = 0, // Two queues, which alternate with the bounce.
    ARRAY_HIT = 2 * PATH_ARRAYS,
    ARRAY_CONTACT, // Only where the hit has HIT_HAS_CONTACT.
    // With the pixel's key. The only array indexed by slot: the pixel within the batch times the
    // sample count, plus the sample.
    ARRAY_RADIANCE,
    ARRAY_SHADOW_RAYS,
    ARRAY_TIES = ARRAY_SHADOW_RAYS, // Those of the last round are done with by then.
    WAVEFRONT_ARRAYS = ARRAY_SHADOW_RAYS + SHADOW_RAY_ARRAYS,
};
#define ADDRESS(array, place)                                                                      \
    ((StateAddress){                                                                               \
        .arrays = arrays, .capacity = capacity, .first_array = (array), .index = (place)})
#define PATH_AT(bounce, place) ADDRESS(ARRAY_PATHS + (bounce) % 2 * PATH_ARRAYS, place)
#define SHADOW_RAY_AT(place) ADDRESS(ARRAY_SHADOW_RAYS, place)
#define ELEMENT(array, place) (*(__global float4 *)state_element(ADDRESS(array, place), 0))

#define HIT_HAS_CONTACT 0x80000000U // In the instance of a hit.

enum { COUNTER_RAYS, COUNTER_SHADOWS, COUNTER_TIES };
#define COUNTER(which, bounce) counters[(bounce)*WAVEFRONT_COUNTERS + (which)]

// Only the device knows a queue's length, so the grid is fixed and strides over it.
#define FOR_EACH_BELOW(index, count)                                                               \
    for (uint index = get_global_id(0), end = (count); (index) < end; (index) += get_global_size(0))

INLINE uint queue_length(__global const uint *counters, const Batch *batch, uint bounce)
{
    return bounce ? COUNTER(COUNTER_RAYS, bounce) : batch->pixel_count * batch->sample_count;
}

// Never launched. The host reads the number of arrays from this kernel's work-group size, so that
// no build option can make the two disagree.
__kernel __attribute__((reqd_work_group_size(WAVEFRONT_ARRAYS, 1, 1))) void
count_arrays(__global uint *count)
{
    *count = WAVEFRONT_ARRAYS;
}

// A path of a pixel that does not exist has no slot.
__kernel void start_paths(WAVEFRONT_PARAMETERS)
{
    FOR_EACH_BELOW (slot, batch.pixel_count * batch.sample_count) {
        Pixel pixel = unit_pixel(&frame, tiles, batch.first_pixel + slot / batch.sample_count);
        Sampler sampler = sampler_start(frame.seed, pixel.x, pixel.y,
                                        batch.first_sample + slot % batch.sample_count);
        SamplePairs random = sampler_draw(sampler, camera_stage(0));
        Ray ray = camera_ray(&frame, random, pixel.x, pixel.y, pixel.eye);
        Path path;
        path_start(&path, ray, pixel.exists ? slot : NO_INDEX);
        path_store(&path, PATH_AT(0, slot), 0, CAMERA_ARRAYS);
        ELEMENT(ARRAY_RADIANCE, slot) = (float4)(0.0f, 0.0f, 0.0f, as_float(sampler.pixel_key));
    }
    report_if_cut_short(tally, &frame);
}

// Only panes change a path here. Without them, the compiler drops the loads that are not used.
__kernel void trace_rays(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    FOR_EACH_BELOW (index, queue_length(counters, &batch, bounce)) {
        Path path;
        path_load(&path, PATH_AT(bounce, index), bounce ? PATH_ARRAYS : CAMERA_ARRAYS);
        if (path.slot == NO_INDEX)
            continue;
        RayQuery query = query_start(path.ray, ray_limit(&frame, path.ray, bounce), false);
        Hit hit = trace_ray(&scene, &query, path.pdf > 0.0f, &path.throughput);
        if (HAS_FEATURE(FEATURE_PANES))
            path_store(&path, PATH_AT(bounce, index), CAMERA_ONLY_ARRAYS, PATH_ARRAYS);
        ELEMENT(ARRAY_HIT, index) = hit_packed(hit);
        if (may_be_tied(&query, &hit))
            ELEMENT(ARRAY_TIES, atomic_inc(&COUNTER(COUNTER_TIES, bounce))) =
                (float4)(as_float(index), hit.distance, hit.next_distance, 0.0f);
    }
    report_if_cut_short(tally, &frame);
}

// A kernel of its own, which keeps its registers out of trace_rays.
__kernel void settle_ties(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    FOR_EACH_BELOW (place, COUNTER(COUNTER_TIES, bounce)) {
        float4 entry = ELEMENT(ARRAY_TIES, place);
        uint index = as_uint(entry.x);
        Path path;
        path_load(&path, PATH_AT(bounce, index), CAMERA_ARRAYS);
        Hit hit = hit_unpacked(ELEMENT(ARRAY_HIT, index));
        hit.distance = entry.y;
        hit.next_distance = entry.z;
        RayQuery query = query_start(path.ray, FAR_AWAY, false);
        Tie tie;
        tie_reset(&tie);
        while (tie_goes_on(&scene, &query, &hit, &tie))
            hit = traverse_binary(&scene, &query);
        hit.instance |= HIT_HAS_CONTACT;
        ELEMENT(ARRAY_HIT, index) = hit_packed(hit);
        *state_element(ADDRESS(ARRAY_CONTACT, index), 0) =
            (uint4)(as_uint(tie.contact.clearance), tie.contact.solid,
                    (uint)tie.contact.leaves_solid, 0);
    }
    report_if_cut_short(tally, &frame);
}

__kernel void shade_hits(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    bool is_stored_whole = bounce || HAS_FEATURE(FEATURE_PANES);
    FOR_EACH_BELOW (index, queue_length(counters, &batch, bounce)) {
        Path path;
        path_load(&path, PATH_AT(bounce, index), is_stored_whole ? PATH_ARRAYS : CAMERA_ARRAYS);
        if (path.slot == NO_INDEX)
            continue;
        if (bounce == 0)
            path_enter_camera_media(&path, &frame.camera);
        Hit hit = hit_unpacked(ELEMENT(ARRAY_HIT, index));
        Contact contact = NO_CONTACT;
        if (hit.triangle != NO_INDEX && (hit.instance & HIT_HAS_CONTACT)) {
            uint4 words = *state_element(ADDRESS(ARRAY_CONTACT, index), 0);
            contact = (Contact){
                .clearance = as_float(words.x), .solid = words.y, .leaves_solid = words.z};
            hit.instance &= ~HIT_HAS_CONTACT;
        }
        float4 radiance = ELEMENT(ARRAY_RADIANCE, path.slot);
        Sampler sampler = {.pixel_key = as_uint(radiance.w),
                           .sample = batch.first_sample + path.slot % batch.sample_count};

        PathStep step;
        path_step(&scene, &frame, sampler, bounce, hit, contact, &path, &step);
        if (step.emitted.x != 0.0f || step.emitted.y != 0.0f || step.emitted.z != 0.0f)
            ELEMENT(ARRAY_RADIANCE, path.slot) = (float4)(radiance.xyz + step.emitted, radiance.w);
        if (step.has_shadow_ray) {
            uint place = atomic_inc(&COUNTER(COUNTER_SHADOWS, bounce));
            shadow_ray_store(&step.shadow, SHADOW_RAY_AT(place), 0, SHADOW_RAY_ARRAYS);
        }
        if (step.continues) {
            uint place = atomic_inc(&COUNTER(COUNTER_RAYS, bounce + 1));
            path_store(&path, PATH_AT(bounce + 1, place), 0, PATH_ARRAYS);
        }
    }
    report_if_cut_short(tally, &frame);
}

__kernel void trace_shadows(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    FOR_EACH_BELOW (index, COUNTER(COUNTER_SHADOWS, bounce)) {
        ShadowRay shadow;
        shadow_ray_load(&shadow, SHADOW_RAY_AT(index), SHADOW_RAY_ARRAYS);
        RayQuery query = query_start(shadow.ray, shadow.limit, true);
        Hit blocker = trace_ray(&scene, &query, true, &shadow.light);
        if (blocker.triangle != NO_INDEX)
            continue;
        __global float4 *radiance = &ELEMENT(ARRAY_RADIANCE, shadow.slot);
        float4 before = *radiance;
        *radiance = (float4)(before.xyz + shadow.light, before.w);
    }
    report_if_cut_short(tally, &frame);
}

__kernel void sum_samples(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    uint samples = 0;
    FOR_EACH_BELOW (index, batch.pixel_count) {
        PixelSum sum = {0};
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
    FOR_EACH_BELOW (round, frame.rounds)
        rays += COUNTER(COUNTER_SHADOWS, round) + COUNTER(COUNTER_RAYS, round + 1);
    if (rays) {
        atomic_add(&tally->samples, samples);
        atomic_add(&tally->rays, rays);
    }
    report_if_cut_short(tally, &frame);
}
