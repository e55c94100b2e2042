// The layers that describe what camera rays hit. Those rays are traced again for them, which keeps
// all of this out of the paths' own kernels.
#pragma once

#include "lib/film/center.cl"
#include "lib/film/guides.cl"
#include "lib/geometry/tie.cl"
#include "lib/integrator/trace.cl"

// The share of light that goes straight on through a hit.
INLINE float3 clear_share(const Scene *scene, Ray ray, Hit hit)
{
    Surface surface = surface_of(scene, hit);
    __global const Material *material = scene_material(scene, surface.triangle.material);
    float3 stopped =
        HAS_FEATURE(FEATURE_MEDIA) && (material->flags & MATERIAL_BOUNDARY) ? 0.0f : 1.0f;
    if (acts_as_pane(material, false))
        stopped -= pane_transmittance(scene, material, ray, &hit);
    return 1.0f - stopped * surface_coverage(scene, material, &surface);
}

// Panes and blended surfaces are weighed and not left to chance, so that these layers have no
// noise. Returns the surface by which half of the ray has been stopped, and sets `clear`.
INLINE Hit find_first_hit(const Scene *scene, RayQuery query, const Mattes *mattes, float3 *clear)
{
    Ray ray = query.ray;
    query.stops_at_any_alpha = true;
    Hit shown = no_hit_within(query.limit);
    Tie tie;
    tie_reset(&tie);
    float shown_share = 0.0f;
    *clear = 1.0f;
    for (bool is_weighed = false;;) {
        Hit hit = TRAVERSE(scene, &query);
        if (!is_weighed && hit.triangle != NO_INDEX) {
            float before = mean_component(*clear);
            *clear *= clear_share(scene, ray, hit);
            if (shown.triangle == NO_INDEX && max_component(*clear) <= 0.5f) {
                shown = hit;
                shown_share = before - mean_component(*clear);
            } else {
                mattes_add(scene, mattes, hit, before - mean_component(*clear));
            }
            query_pass(&query, hit);
            if (max_component(*clear) > 0x1p-12f)
                continue;
        }
        if (!is_weighed)
            hit = shown;
        is_weighed = true;
        if (!tie_goes_on(scene, &query, &hit, &tie)) {
            mattes_add(scene, mattes, hit, shown_share);
            return hit;
        }
    }
}

// Media are part of the alpha, and bring their noise.
INLINE float3 clear_among_media(const Scene *scene, RayQuery query, Media media)
{
    Flight flight;
    float3 clear = 1.0f;
    query.any_hit = true;
    flight_start(scene, &flight, &query, media);
    bool gets_through = trace_ray(scene, &query, &flight, false, &clear).triangle == NO_INDEX;
    return gets_through ? clear : 0.0f;
}

typedef struct {
    __global UnitTally *tally;
    uint index;
} PixelSums;

INLINE void add_surface_layers(const FrameConstants *frame, PixelSums sums, uint albedo_layer,
                               float3 albedo, float3 normal)
{
    pixel_add_steps(sums.tally, frame, sums.index, albedo_layer, albedo, 1.0f);
    pixel_add_steps(sums.tally, frame, sums.index, albedo_layer + 1, normal * 0.5f + 0.5f, 1.0f);
}

INLINE void add_background_layers(const Scene *scene, const FrameConstants *frame, PixelSums sums,
                                  RayQuery query, Media media, float3 clear)
{
    if (has_media(scene) && (frame->layers & BACKGROUND_LAYERS) && max_component(clear) > 0.0f)
        clear = clear_among_media(scene, query, media);
    pixel_add_steps(sums.tally, frame, sums.index, LAYER_TRANSPARENCY, clear, 1.0f);
    if (frame->layers & LAYER_BIT(LAYER_ALPHA))
        *pixel_layer(sums.tally, frame, sums.index, LAYER_ALPHA) +=
            unit_steps(1.0f - max_component(clear), 1.0f);
}

// A sample's ray, on its way to what the denoiser's guides show.
typedef struct {
    RayQuery query;
    float3 tint;
    uint events;
} GuideRay;

// Tells whether the ray goes on. Only where it has met nothing at all is the guide's normal zero.
INLINE bool add_sample_hit(const Scene *scene, const FrameConstants *frame, PixelSums sums, Hit hit,
                           float3 clear, GuideRay *guide)
{
    Ray ray = guide->query.ray;
    float3 albedo = 0.0f, normal = 0.0f;
    bool shows_background = hit.triangle == NO_INDEX, goes_on = false;
    if (!shows_background) {
        Surface surface = surface_of(scene, hit);
        __global const Material *material = scene_material(scene, surface.triangle.material);
        LocalMaterial here = material_at(scene, material, &surface);
        albedo = here.base_color;
        normal = dot3(ray.direction, surface.normal) > 0.0f ? -here.normal : here.normal;
        shows_background = (material->flags & MATERIAL_CATCHER) && (frame->layers & CATCHER_LAYERS);
        goes_on = guide->events < MOST_GUIDE_EVENTS && !shows_background &&
                  guide_goes_on(&surface, &here, normal, &ray, &guide->tint);
    }
    if (!guide->events)
        add_surface_layers(frame, sums, LAYER_ALBEDO, albedo, normal);
    if (!(frame->layers & GUIDE_LAYERS))
        return false;
    if (goes_on) {
        guide->query = query_start(ray, FAR_AWAY, false);
        guide->query.kind = RAYS_REFLECTION;
        guide->events++;
        return true;
    }
    if (shows_background)
        albedo = guide_of_background(scene, frame, ray.direction);
    if (hit.triangle == NO_INDEX &&
        (guide->events || has_media(scene) || min_component(clear) < 1.0f))
        normal = -ray.direction;
    add_surface_layers(frame, sums, LAYER_GUIDE_ALBEDO, albedo * guide->tint, normal);
    return false;
}

// One loop takes the ray through the centre, the mattes' probes and the samples, so that the
// traversal is compiled once.
INLINE void store_first_hits(const Scene *scene, const FrameConstants *frame, const Batch *batch,
                             Pixel pixel, __global UnitTally *tally, uint index)
{
    const uint sampled_layers = FIRST_HIT_LAYERS & ~CENTER_LAYERS;
    PixelSums sums = {.tally = tally, .index = index};
    Mattes mattes = {.objects = pixel_layer(tally, frame, index, LAYER_OBJECT_MATTES),
                     .probed_objects = NO_INDEX,
                     .probed_materials = NO_INDEX};
    int probes = frame->layers & MATTE_LAYERS ? MATTE_PROBES : 0;
    int centers = (frame->layers & CENTER_LAYERS) && batch->first_sample == 0 ? 1 : 0;
    int samples = frame->layers & sampled_layers ? (int)batch->sample_count : 0;
    for (int step = -probes - centers; step < samples; step++) {
        bool is_center = step < -probes;
        uint sample = step < 0 ? (uint)(-step - 1) : batch->first_sample + (uint)step;
        Sampler sampler = sampler_start(frame->seed, pixel.x, pixel.y, sample);
        Path path;
        path_start(
            &path,
            camera_ray(frame, sampler_draw(sampler, camera_stage(0)), pixel, sample, is_center), 0);
        path_enter_camera_media(&path, &frame->camera);
        GuideRay guide = {.query = path_query(scene, frame, &path, 0), .tint = 1.0f};
        for (bool goes_on = true; goes_on;) {
            float3 clear;
            mattes.is_open = probes && step >= 0 && !guide.events;
            Hit hit = find_first_hit(scene, guide.query, &mattes, &clear);
            if (is_center)
                store_center(scene, frame, pixel.eye, path.ray, hit, tally, index);
            else if (step < 0 && hit.triangle != NO_INDEX)
                mattes_note_probe(scene, &mattes, hit);
            if (step >= 0 && !guide.events)
                add_background_layers(scene, frame, sums, guide.query, path.media, clear);
            goes_on = step >= 0 && add_sample_hit(scene, frame, sums, hit, clear, &guide);
        }
    }
}

// Before any of the pixel's samples is added.
INLINE void start_layers(const Scene *scene, const FrameConstants *frame, const Batch *batch,
                         Pixel pixel, __global UnitTally *tally, uint index)
{
    if (HAS_FEATURE(FEATURE_FIRST_HITS | FEATURE_PASSES))
        pixel_clear_layers(tally, frame, index);
    if (HAS_FEATURE(FEATURE_FIRST_HITS) && (frame->layers & FIRST_HIT_LAYERS) && pixel.exists)
        store_first_hits(scene, frame, batch, pixel, tally, index);
}
