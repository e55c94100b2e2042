// The layers that describe what camera rays hit. Those rays are traced again for them, which keeps
// all of this out of the paths' own kernels.
#pragma once

#include "lib/film/pixel.cl"
#include "lib/film/sums.cl"
#include "lib/integrator/camera.cl"
#include "lib/integrator/trace.cl"

INLINE uint object_at(const Scene *scene, const Surface *surface)
{
    if (is_instanced(surface->instance))
        return scene_instance(scene, surface->instance)->object;
    uint low = 0;
    for (uint size = scene_instance(scene, 0)->world_object_count; size > 1; size -= size / 2)
        if (SCENE_RECORD(scene, WorldObject, SECTION_OBJECTS, low + size / 2)->first_vertex <=
            surface->triangle.vertex[0])
            low += size / 2;
    return SCENE_RECORD(scene, WorldObject, SECTION_OBJECTS, low)->object;
}

INLINE void add_to_layer(__global UnitTally *tally, const FrameConstants *frame, uint index,
                         int layer, uint channel, ulong steps)
{
    if (frame->layers & LAYER_BIT(layer)) {
        __global ulong *sum = pixel_layer(tally, frame, index, layer) + channel;
        *sum = add_sat(*sum, steps);
    }
}

INLINE void add_vector_to_layer(__global UnitTally *tally, const FrameConstants *frame, uint index,
                                int layer, float3 value)
{
    add_to_layer(tally, frame, index, layer, 0, add_steps(0, saturated(value.x) * UNIT_STEPS));
    add_to_layer(tally, frame, index, layer, 1, add_steps(0, saturated(value.y) * UNIT_STEPS));
    add_to_layer(tally, frame, index, layer, 2, add_steps(0, saturated(value.z) * UNIT_STEPS));
}

INLINE void store_first_hits(const Scene *scene, const FrameConstants *frame, const Batch *batch,
                             Pixel pixel, __global UnitTally *tally, uint index)
{
    __global ulong *end = pixel_layer(tally, frame, index, LAYER_COUNT);
    for (__global ulong *sum = pixel_layer(tally, frame, index, LAYER_ALPHA); sum < end; sum++)
        *sum = 0;
    if (!pixel.exists)
        return;
    for (uint sample = batch->first_sample; sample < batch->first_sample + batch->sample_count;
         sample++) {
        Sampler sampler = sampler_start(frame->seed, pixel.x, pixel.y, sample);
        Ray ray =
            camera_ray(frame, sampler_draw(sampler, camera_stage(0)), pixel.x, pixel.y, pixel.eye);
        float3 throughput = 1.0f, albedo = 0.0f, normal = 0.0f;
        Hit hit = trace_ray(scene, ray, FAR_AWAY, false, false, &throughput);
        if (hit.triangle != NO_INDEX) {
            Surface surface = surface_at(scene, hit.instance, hit.triangle, hit.barycentrics);
            LocalMaterial here =
                material_at(scene, scene_material(scene, surface.triangle.material), &surface);
            albedo = here.base_color;
            normal = dot3(ray.direction, surface.normal) > 0.0f ? -here.normal : here.normal;
            add_to_layer(tally, frame, index, LAYER_ALPHA, 0, (ulong)UNIT_STEPS);
            // Depths and ids cannot be averaged, so they are those of the first sample.
            if (sample == 0) {
                float depth = dot3(surface.position - ray.origin, LOAD3(frame->camera.forward)) *
                              scene->header.length_unit;
                add_to_layer(tally, frame, index, LAYER_DEPTH, 0,
                             as_uint(max_of(depth, 0x1p-126f)));
                add_to_layer(tally, frame, index, LAYER_OBJECT, 0, 1 + object_at(scene, &surface));
                add_to_layer(tally, frame, index, LAYER_MATERIAL, 0, 1 + surface.triangle.material);
            }
        }
        add_vector_to_layer(tally, frame, index, LAYER_ALBEDO, albedo);
        add_vector_to_layer(tally, frame, index, LAYER_NORMAL, normal * 0.5f + 0.5f);
    }
}
