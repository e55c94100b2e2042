// The layers that describe what camera rays hit. Those rays are traced again for them, which keeps
// all of this out of the paths' own kernels.
#pragma once

#include "lib/film/pixel.cl"
#include "lib/film/sums.cl"
#include "lib/geometry/tie.cl"
#include "lib/integrator/camera.cl"
#include "lib/integrator/trace.cl"

INLINE uint object_at(const Scene *scene, const Surface *surface)
{
    if (is_instanced(surface->instance))
        return scene_instance(scene, surface->instance)->object;
    uint low = 0;
    for (uint size = scene_instance(scene, 0)->object; size > 1; size -= size / 2)
        if (SCENE_RECORD(scene, WorldObject, SECTION_OBJECTS, low + size / 2)->first_vertex <=
            surface->triangle.vertex[0])
            low += size / 2;
    return SCENE_RECORD(scene, WorldObject, SECTION_OBJECTS, low)->object;
}

INLINE void add_to_layer(__global UnitTally *tally, const FrameConstants *frame, uint index,
                         int layer, uint channel, ulong steps)
{
    if (frame->layers & LAYER_BIT(layer))
        pixel_layer(tally, frame, index, layer)[channel] += steps;
}

INLINE ulong unit_steps(float value)
{
    return (ulong)(int)(saturated(value) * UNIT_STEPS + 0.5f);
}

INLINE void add_vector_to_layer(__global UnitTally *tally, const FrameConstants *frame, uint index,
                                int layer, float3 value)
{
    add_to_layer(tally, frame, index, layer, 0, unit_steps(value.x));
    add_to_layer(tally, frame, index, layer, 1, unit_steps(value.y));
    add_to_layer(tally, frame, index, layer, 2, unit_steps(value.z));
}

// The share of rays that go straight on through a hit.
INLINE float clear_share(const Scene *scene, Ray ray, Hit hit)
{
    Surface surface = surface_of(scene, hit);
    __global const Material *material = scene_material(scene, surface.triangle.material);
    float stopped =
        HAS_FEATURE(FEATURE_MEDIA) && (material->flags & MATERIAL_BOUNDARY) ? 0.0f : 1.0f;
    if (acts_as_pane(material, false))
        stopped -= max_component(pane_transmittance(scene, material, ray, &hit));
    return 1.0f - stopped * surface_coverage(scene, material, &surface);
}

// Panes and blended surfaces are weighed and not left to chance, so that these layers have no
// noise. Returns the surface by which half of the ray has been stopped, and sets `alpha`.
INLINE Hit find_first_hit(const Scene *scene, RayQuery query, float *alpha)
{
    Ray ray = query.ray;
    query.stops_at_any_alpha = true;
    Hit shown = no_hit_within(query.limit);
    Tie tie;
    tie_reset(&tie);
    float clear = 1.0f;
    for (bool is_weighed = false;;) {
        Hit hit = TRAVERSE(scene, &query);
        if (!is_weighed && hit.triangle != NO_INDEX) {
            clear *= clear_share(scene, ray, hit);
            if (shown.triangle == NO_INDEX && clear <= 0.5f)
                shown = hit;
            query_pass(&query, hit);
            if (clear > 0x1p-12f)
                continue;
        }
        if (!is_weighed)
            hit = shown;
        is_weighed = true;
        *alpha = 1.0f - clear;
        if (!tie_goes_on(scene, &query, &hit, &tie))
            return hit;
    }
}

// Media are part of the alpha, and bring their noise.
INLINE float alpha_among_media(const Scene *scene, RayQuery query, Media media)
{
    Flight flight;
    float3 clear = 1.0f;
    query.any_hit = true;
    flight_start(scene, &flight, &query, media);
    bool gets_through = trace_ray(scene, &query, &flight, false, &clear).triangle == NO_INDEX;
    return gets_through ? 1.0f - mean_component(clear) : 1.0f;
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
        Path path;
        path_start_at_camera(&path, frame, sampler_draw(sampler, camera_stage(0)), pixel, sample,
                             0);
        path_enter_camera_media(&path, &frame->camera);
        Ray ray = path.ray;
        RayQuery query = path_query(scene, frame, &path, 0);
        float3 albedo = 0.0f, normal = 0.0f;
        float alpha;
        Hit hit = find_first_hit(scene, query, &alpha);
        if (has_media(scene) && alpha < 1.0f)
            alpha = alpha_among_media(scene, query, path.media);
        add_to_layer(tally, frame, index, LAYER_ALPHA, 0, unit_steps(alpha));
        if (hit.triangle != NO_INDEX) {
            Surface surface = surface_of(scene, hit);
            LocalMaterial here =
                material_at(scene, scene_material(scene, surface.triangle.material), &surface);
            albedo = here.base_color;
            normal = dot3(ray.direction, surface.normal) > 0.0f ? -here.normal : here.normal;
            // Depths and ids cannot be averaged, so they are those of the first sample.
            if (sample == 0) {
                float depth =
                    dot3(surface.position - ray.origin,
                         frame->camera.panorama ? ray.direction : LOAD3(frame->camera.forward));
                depth = (depth + frame->camera.near_plane) * scene->header.length_unit;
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
