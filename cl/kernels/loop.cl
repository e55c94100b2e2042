// The kernel for CPUs: one work-item for each core, taking pixels until none is left and following
// each path to its end. Drivers hand out work-groups in large runs, which would leave cores idle.
#include "lib/path.cl"
#include "lib/traverse_wide.cl"
#include "lib/unit.cl"

#define TRAVERSE traverse_wide
#include "lib/first_hit.cl"

INLINE float3 follow_path(const Scene *scene, const FrameConstants *frame, Sampler sampler, Ray ray,
                          uint *rays)
{
    Path path = path_start(ray);
    float3 radiance = 0.0f;
    for (uint bounce = 0;; bounce++) {
        Hit hit = trace_ray(scene, path.ray, FAR_AWAY, false, path.pdf > 0.0f, &path.throughput);
        Step step = path_step(scene, frame, sampler, bounce, hit, &path);
        radiance += step.emitted;
        *rays += step.has_shadow_ray ? 2 : 1;
        if (step.has_shadow_ray &&
            trace_ray(scene, step.shadow_ray, step.shadow_limit, true, true, &step.direct)
                    .triangle == NO_INDEX)
            radiance += step.direct;
        if (!step.continues)
            return radiance;
    }
}

// `cursor` starts at zero. It counts runs of pixels, which are short if each has many samples.
__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
render_pixels(SCENE_PARAMETERS, FrameConstants frame, Batch batch, __global const Tile *tiles,
              __global UnitTally *tally, __global uint *cursor)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene.viewpoint = camera_viewpoint(&frame.camera);
    uint run = (batch.sample_count + 31) / batch.sample_count;
    uint samples = 0, rays = 0;
    for (uint start; (start = atomic_add(cursor, run)) < batch.pixel_count;) {
        uint end = batch.first_pixel + min(start + run, batch.pixel_count);
        for (uint index = batch.first_pixel + start; index < end; index++) {
            Pixel pixel = unit_pixel(&frame, tiles, index);
            PixelSum sum = {0, 0, 0, 0, 0};
            for (uint i = 0; pixel.exists && i < batch.sample_count; i++, samples++) {
                Sampler sampler =
                    sampler_start(frame.seed, pixel.x, pixel.y, batch.first_sample + i);
                Ray ray = camera_ray(&frame, sampler, pixel.x, pixel.y, pixel.eye);
                pixel_add_sample(&sum, &frame, follow_path(&scene, &frame, sampler, ray, &rays));
            }
            pixel_store(tally, &frame, index, &sum);
            if (HAS_FEATURE(FEATURE_FIRST_HITS) && (frame.layers & FIRST_HIT_LAYERS))
                store_first_hits(&scene, &frame, &batch, pixel, tally, index);
        }
    }
    atomic_add(&tally->samples, samples);
    atomic_add(&tally->rays, rays);
    report_if_cut_short(tally, &frame);
}
