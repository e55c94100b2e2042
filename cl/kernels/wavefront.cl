// The kernels for GPUs: a batch of paths advances one bounce at a time, and survivors are packed
// into queues between stages (Laine, Karras and Aila, 2013). Traversal then needs few registers.
//
// The host enqueues start_paths; then for each round trace_rays, shade_hits and
// trace_shadows; then sum_samples. Queue lengths stay on the device, so the host never waits.
#include "kernels/checksum.cl"
#include "lib/film/loop_check.cl"
#include "lib/geometry/traverse_binary.cl"

#define TRAVERSE traverse_binary
#include "lib/film/first_hit.cl"
#include "lib/integrator/hard_hit.cl"
#include "lib/integrator/shaft.cl"
#include "lib/photon/merged.cl"

#define WAVEFRONT_PARAMETERS                                                                       \
    SCENE_PARAMETERS, FrameConstants frame, Batch batch, __global const Tile *restrict tiles,      \
        __global UnitTally *restrict tally, __global const PhotonPlan *restrict photon_plan,       \
        __global uint *restrict counters, __global uint4 *restrict arrays, uint capacity,          \
        uint bounce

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
    ARRAY_HARD_HITS, // A queue: the path's index, and the distances of its hit.
    // With the pixel's key. This and the passes are indexed by slot: the pixel within the batch
    // times the sample count, plus the sample.
    ARRAY_RADIANCE,
    ARRAY_PASSES,
    ARRAY_SHADOW_RAYS = ARRAY_PASSES + (HAS_FEATURE(FEATURE_PASSES) ? MOST_PASSES : 0),
    WAVEFRONT_ARRAYS = ARRAY_SHADOW_RAYS + SHADOW_RAY_ARRAYS,
};
#define ADDRESS(array, place)                                                                      \
    ((StateAddress){                                                                               \
        .arrays = arrays, .capacity = capacity, .first_array = (array), .index = (place)})
#define PATH_AT(bounce, place) ADDRESS(ARRAY_PATHS + (bounce) % 2 * PATH_ARRAYS, place)
#define SHADOW_RAY_AT(place) ADDRESS(ARRAY_SHADOW_RAYS, place)
#define ELEMENT(array, place) (*(__global float4 *)state_element(ADDRESS(array, place), 0))

// A hit is hard if it is tied, or has to do with solids. Those are few in most scenes, and are
// shaded apart, so that they neither hold up the other lanes of a warp nor take their registers.
#define HARD_HIT 0x80000000U // In the instance of a hit.
#define HARD_ALIGNMENT 64    // The others start at a multiple of this.

// Where division is a routine, a second copy of the shading would take the compiler minutes.
#ifdef INEXACT_DIVIDE_AND_SQRT
#define SHADES_ALL_AS_HARD true
#else
#define SHADES_ALL_AS_HARD false
#endif

// AMD's compiler would size all of tracing for its rarest part, the textures of panes. Held to
// three waves a SIMD, it spills around that part instead.
#ifdef __AMDGCN__
#define TRACING __attribute__((amdgpu_waves_per_eu(3)))
#else
#define TRACING
#endif

#ifdef SHADING_GROUP_SIZE
#define SHADING __attribute__((reqd_work_group_size(SHADING_GROUP_SIZE, 1, 1)))
#else
#define SHADING
#endif

// How often a shadow ray advances before its lane may take another.
#define ADVANCES_IN_A_ROW 3

enum { COUNTER_RAYS, COUNTER_SHADOWS, COUNTER_HARD_HITS, COUNTER_SHADOWS_TAKEN };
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

// Otherwise a path's first ray has only its camera fields.
#define TRACING_CHANGES_PATHS HAS_FEATURE(FEATURE_PANES | FEATURE_MEDIA)

// A path of a pixel that does not exist has no slot.
__kernel void start_paths(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    scene_use_passes(&scene, &frame, &ELEMENT(ARRAY_PASSES, 0), capacity);
    FOR_EACH_BELOW (slot, batch.pixel_count * batch.sample_count) {
        uint index = batch.first_pixel + slot / batch.sample_count,
             sample = slot % batch.sample_count;
        Pixel pixel = unit_pixel(&frame, tiles, index);
        Sampler sampler = sampler_start(frame.seed, pixel.x, pixel.y, batch.first_sample + sample);
        SamplePairs random = sampler_draw(sampler, camera_stage(0));
        Path path;
        bool is_traced = pixel.exists && frame.photon_use != PHOTONS_PROBE;
        path_start_at_camera(&path, &frame, random, pixel, sampler.sample,
                             is_traced ? slot : NO_INDEX);
        path_store(&path, PATH_AT(0, slot), 0, CAMERA_ARRAYS);
        path_enter_camera_media(&path, &frame.camera);
        __global const float4 *merged =
            merged_light(&frame, photon_plan, index, sample, batch.sample_count);
        float3 radiance = merged ? merged->xyz : 0.0f;
        passes_start(&scene, slot, merged ? merged + 1 : merged);
        if (is_traced)
            radiance += sample_shaft(&scene, &frame, sampler, path);
        ELEMENT(ARRAY_RADIANCE, slot) = (float4)(radiance, as_float(sampler.pixel_key));
    }
    report_if_cut_short(tally, &frame);
}

INLINE bool meets_solids(const Scene *scene, const FrameConstants *frame, const Path *path, Hit hit,
                         uint bounce)
{
    if (!HAS_FEATURE(FEATURE_SOLIDS) || hit.triangle == NO_INDEX)
        return false;
    bool outlasts_rounds = bounce == frame->bounces && path->free_events;
    return is_in_medium(path->media) || outlasts_rounds ||
           (!is_collision(&hit) && (hit_material(scene, &hit)->flags & MATERIAL_SOLID));
}

INLINE void load_for_tracing(const FrameConstants *frame, StateAddress address, uint bounce,
                             bool is_whole, Path *path)
{
    path_load(path, address, bounce && is_whole ? PATH_ARRAYS : CAMERA_ARRAYS);
    if (!bounce)
        path_enter_camera_media(path, &frame->camera);
}

INLINE void add_radiance(__global float4 *sum, float3 light)
{
    float4 before = *sum;
    *sum = (float4)(before.xyz + light, before.w);
}

// The compiler drops the loads that are not used.
__kernel TRACING void trace_rays(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    scene_use_passes(&scene, &frame, &ELEMENT(ARRAY_PASSES, 0), capacity);
    FOR_EACH_BELOW (index, queue_length(counters, &batch, bounce)) {
        Path path;
        load_for_tracing(&frame, PATH_AT(bounce, index), bounce,
                         HAS_FEATURE(FEATURE_MEDIA | FEATURE_HIDING), &path);
        if (path.slot == NO_INDEX)
            continue;
        Flight flight;
        RayQuery query = start_path_trace(&scene, &frame, &path, bounce, &flight);
        float3 tint = 1.0f;
        Hit hit = trace_ray(&scene, &query, &flight, path.pdf > 0.0f, &tint);
        // The rest of the path is read only now, so that it takes no registers meanwhile.
        load_for_tracing(&frame, PATH_AT(bounce, index), bounce, true, &path);
        float3 emitted = end_path_trace(&scene, &frame, &path, bounce, &flight, tint);
        if (HAS_FEATURE(FEATURE_MEDIA) && max_component(emitted) != 0.0f)
            add_radiance(&ELEMENT(ARRAY_RADIANCE, path.slot), emitted);
        if (TRACING_CHANGES_PATHS &&
            (!bounce || has_media(&scene) || tint.x != 1.0f || tint.y != 1.0f || tint.z != 1.0f))
            path_store(&path, PATH_AT(bounce, index), CAMERA_ONLY_ARRAYS, PATH_ARRAYS);
        bool is_hard =
            may_be_tied(&query, &hit) || meets_solids(&scene, &frame, &path, hit, bounce);
        if (is_hard)
            ELEMENT(ARRAY_HARD_HITS, atomic_inc(&COUNTER(COUNTER_HARD_HITS, bounce))) =
                (float4)(as_float(index), hit.distance, hit.next_distance, 0.0f);
        hit.instance = (hit.instance & ~HARD_HIT) | (is_hard ? HARD_HIT : 0);
        ELEMENT(ARRAY_HIT, index) = hit_packed(hit);
    }
    report_if_cut_short(tally, &frame);
}

// The hard hits come first, so that the others fill the device while they take their time.
__kernel SHADING void shade_hits(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    scene_use_passes(&scene, &frame, &ELEMENT(ARRAY_PASSES, 0), capacity);
    scene_use_photons(&scene, &frame, photon_plan);
    bool is_stored_whole = bounce || TRACING_CHANGES_PATHS;
    uint hard_hits = COUNTER(COUNTER_HARD_HITS, bounce);
    uint first_plain = (hard_hits + HARD_ALIGNMENT - 1) / HARD_ALIGNMENT * HARD_ALIGNMENT;
    FOR_EACH_BELOW (item, first_plain + queue_length(counters, &batch, bounce)) {
        bool is_hard = item < hard_hits;
        if (!is_hard && item < first_plain)
            continue;
        float4 entry = is_hard ? ELEMENT(ARRAY_HARD_HITS, item) : 0.0f;
        uint index = is_hard ? as_uint(entry.x) : item - first_plain;
        Path path;
        path_load(&path, PATH_AT(bounce, index), is_stored_whole ? PATH_ARRAYS : CAMERA_ARRAYS);
        if (path.slot == NO_INDEX)
            continue;
        Hit hit = hit_unpacked(ELEMENT(ARRAY_HIT, index));
        if (!is_hard && (hit.instance & HARD_HIT))
            continue;
        hit.instance &= ~HARD_HIT;
        hit.distance = entry.y;
        hit.time = path.ray.time;
        hit.next_distance = is_hard ? entry.z : FAR_AWAY;
        float4 before = ELEMENT(ARRAY_RADIANCE, path.slot);
        float3 radiance = before.xyz;
        Sampler sampler = {.pixel_key = as_uint(before.w),
                           .sample = batch.first_sample + path.slot % batch.sample_count};

        PathStep step;
        if (HAS_FEATURE(FEATURE_SOLIDS) && (is_hard || SHADES_ALL_AS_HARD)) {
            if (!is_stored_whole)
                path_enter_camera_media(&path, &frame.camera);
            scene.has_solids = true;
            uint rays =
                step_among_solids(&scene, &frame, sampler, bounce, hit, &path, &step, &radiance);
            if (rays)
                atomic_add(&tally->rays, rays);
        } else {
            Contact contact = NO_CONTACT;
            if (!HAS_FEATURE(FEATURE_SOLIDS) && is_hard)
                hit = settle_tie(&scene, path_query(&scene, &frame, &path, bounce), hit, &contact);
            scene.has_solids = false;
            path.media = NO_INDEX;
            path_step(&scene, &frame, sampler, bounce, hit, contact, &path, &step);
            radiance += step.emitted;
        }
        if (radiance.x != before.x || radiance.y != before.y || radiance.z != before.z)
            ELEMENT(ARRAY_RADIANCE, path.slot) = (float4)(radiance, before.w);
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

// Shadow rays differ much in length, so a lane whose ray has ended takes the next that is left,
// while the rest of its warp goes on (Aila and Laine, 2009). Other rays are slower that way. A
// second way back to the top of this loop would let compilers split it in two, which undoes that.
__kernel TRACING void trace_shadows(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    scene_use_passes(&scene, &frame, &ELEMENT(ARRAY_PASSES, 0), capacity);
    uint count = COUNTER(COUNTER_SHADOWS, bounce), stack[BINARY_STACK_SIZE];
    ShadowRay shadow;
    Flight flight;
    RayQuery query;
    BinaryTraversal at;
    at.child = STACK_BOTTOM;
    for (bool is_first = true;; is_first = false) {
        if (binary_has_ended(&at)) {
            if (is_first ||
                !ray_goes_on(&scene, &query, &at.closest, &flight, true, true, &shadow.light)) {
                if (!is_first && end_shadow_trace(&scene, &shadow, at.closest))
                    add_radiance(&ELEMENT(ARRAY_RADIANCE, shadow.slot), shadow.light);
                uint index = is_first ? get_global_id(0)
                                      : get_global_size(0) +
                                            atomic_inc(&COUNTER(COUNTER_SHADOWS_TAKEN, bounce));
                if (index >= count)
                    break;
                shadow_ray_load(&shadow, SHADOW_RAY_AT(index), SHADOW_RAY_ARRAYS);
                query = start_shadow_trace(&scene, &shadow, &flight);
            }
            binary_start(&query, &at, stack);
        }
#pragma unroll 1
        for (uint left = ADVANCES_IN_A_ROW; left && !binary_has_ended(&at); left--)
            binary_advance(&scene, &query, &at, stack);
    }
    report_if_cut_short(tally, &frame);
}

__kernel void sum_samples(WAVEFRONT_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene_begin_frame(&scene, &frame);
    scene_use_passes(&scene, &frame, &ELEMENT(ARRAY_PASSES, 0), capacity);
    uint samples = 0;
    FOR_EACH_BELOW (index, batch.pixel_count) {
        PixelSum sum = {0};
        Pixel pixel = unit_pixel(&frame, tiles, batch.first_pixel + index);
        start_layers(&scene, &frame, &batch, pixel, tally, batch.first_pixel + index);
        for (uint i = 0; pixel.exists && i < batch.sample_count; i++, samples++) {
            uint slot = index * batch.sample_count + i;
            float3 radiance = ELEMENT(ARRAY_RADIANCE, slot).xyz;
            pixel_add_sample(&sum, &frame, radiance);
            passes_finish(&scene, &frame, slot, radiance, tally, batch.first_pixel + index);
        }
        pixel_store(tally, &frame, batch.first_pixel + index, &sum);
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
