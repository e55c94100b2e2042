// One step of a path, from a ray's hit to the next two rays. Both kernel structures call these
// parts and add their results in the same order, which is why they give the same bits.
//
// A sample is the sum over its steps of throughput * emission * power_heuristic(p_bsdf, p_light),
// for what the ray has found, and of one light sample (direct_light.cl).
#pragma once

#include "lib/integrator/direct_light.cl"
#include "lib/integrator/dispersion.cl"
#include "lib/integrator/surface_scatter.cl"

typedef struct {
    float3 emitted;   // To add at once.
    ShadowRay shadow; // To trace and add next.
    bool has_shadow_ray;
    bool continues;
} PathStep;

INLINE void step_reset(PathStep *step)
{
    step->emitted = 0.0f;
    shadow_ray_reset(&step->shadow);
    step->has_shadow_ray = false;
    step->continues = false;
}

// What a ray that hits nothing adds, given what sky_along has found for its lane.
INLINE float3 path_shade_miss(const Scene *scene, const FrameConstants *frame, uint bounce,
                              const Path *path, const EnvironmentValues *sky, uint lane)
{
    if (HAS_FEATURE(FEATURE_FIRST_HITS) && bounce == 0 && (frame->layers & LAYER_BIT(LAYER_ALPHA)))
        return 0.0f;
    float light_pdf = LANE_OF(sky->pdf, lane) * scene->header.environment_chance;
    float weight = power_heuristic(path->pdf, light_pdf);
    float3 radiance = vector_in_lane(&sky->radiance, lane);
    return clamped_light(frame, path->throughput * radiance * weight, bounce);
}

INLINE float3 weighted_emission(const Scene *scene, const Path *path,
                                __global const Material *material, const Surface *surface,
                                uint triangle)
{
    float weight = 1.0f;
    if (path->pdf > 0.0f)
        weight =
            power_heuristic(path->pdf, light_triangle_pdf(scene, path->ray, surface, triangle));
    float cosine = dot3(path->ray.direction, surface->normal);
    return path->throughput * material_emission(scene, material, surface, cosine) * weight;
}

// Through a boundary with the same medium on both sides.
INLINE bool path_pass_boundary(const Scene *scene, const Surface *surface, Boundary boundary,
                               Path *path)
{
    path->throughput *= unshaded_boundary_tint(scene, surface->triangle.material, path->media.x);
    path->ray.origin = surface_ray_origin(surface, path->ray.direction);
    path->pdf = 0.0f; // Shadow rays stop here, so the light beyond is this ray's to find.
    path->media = boundary.beyond;
    path->free_events++;
    return max_component(path->throughput) > 0x1p-40f;
}

INLINE void path_shade_surface(const Scene *scene, const FrameConstants *frame, Sampler sampler,
                               uint bounce, uint triangle, const HitSamples *samples, Path *path,
                               PathStep *step)
{
    step_reset(step);
    ShadingPoint point;
    point.surface = samples->surface;
    const Surface *surface = &point.surface;
    __global const Material *material = scene_material(scene, surface->triangle.material);
    float front_cosine = dot3(-path->ray.direction, surface->normal);
    bool behind = front_cosine < 0.0f;
    if (is_in_medium(path->media))
        path->throughput *= medium_transmittance(medium_material(scene, path->media),
                                                 length3(surface->position - path->ray.origin));
    Boundary boundary =
        boundary_at(scene, path->media, material, surface, triangle, samples->contact, behind);
    point.media_beyond = boundary.beyond;
    if ((material->flags & MATERIAL_EMISSIVE) && emits_toward(material, front_cosine)) {
        float3 emitted = weighted_emission(scene, path, material, surface, triangle);
        step->emitted = clamped_light(frame, emitted, bounce);
    }
    if (HAS_FEATURE(FEATURE_SOLIDS) && boundary.is_hidden) {
        step->continues =
            bounce < frame->rounds && path_pass_boundary(scene, surface, boundary, path);
        return;
    }
    bool unlit = HAS_FEATURE(FEATURE_UNLIT) && (material->flags & MATERIAL_UNLIT);
    if (is_at_bounce_limit(frame, path, bounce) && !unlit)
        return;

    LocalMaterial here = material_at(scene, material, surface);
    if (unlit) {
        step->emitted = clamped_light(frame, path->throughput * here.base_color, bounce);
        return;
    }
    if (HAS_FEATURE(FEATURE_DISPERSION) && material->values.dispersion > 0.0f)
        here.ior = path_disperse(path, sampler, here.ior, material->values.dispersion);
    if (here.solid)
        here.ior = divide(max_of(here.ior, 1.0f), boundary.outside_ior);
    shading_point_complete(&point, scene, material, &here, path, behind);

    if (bsdf_has_non_delta(&point.bsdf)) {
        step->has_shadow_ray = connect_to_light(scene, path, &point, samples->light, &step->shadow);
        step->shadow.light = clamped_light(frame, step->shadow.light, bounce + 1);
    }
    ScatterEvent event;
    surface_scatter(scene, path, &point, samples, bounce, &event);
    if (here.solid) {
        // Each bounce that is left keeps a round for itself.
        event.is_free = frame->glass_is_free && (event.crosses || behind) &&
                        path->free_events < frame->rounds - frame->bounces;
        if (event.crosses)
            event.weight *= unshaded_boundary_tint(scene, samples->contact.solids.x,
                                                   surface->triangle.material);
    }
    step->continues = path_continue(scene, path, &event, bounce, random_roulette(&samples->random));
}

// For one path alone. cpu/shade_pool.cl takes many through the same parts.
INLINE void path_step(const Scene *scene, const FrameConstants *frame, Sampler sampler, uint bounce,
                      Hit hit, Contact contact, Path *path, PathStep *step)
{
    if (hit.triangle == NO_INDEX) {
        EnvironmentValues sky =
            sky_along(scene, vectors_all(path->ray.origin), vectors_all(path->ray.direction));
        step_reset(step);
        step->emitted = path_shade_miss(scene, frame, bounce, path, &sky, 0);
        return;
    }
    HitSamples samples = {0};
    hit_find_surface(scene, hit, contact, &samples);
    samples.random = sampler_draw(sampler, bounce_stage(bounce, 0));
    LightChoice choice = hit_choose_light(scene, &samples, is_at_bounce_limit(frame, path, bounce));
    if (choice == CHOOSE_SKY) {
        SkyRequests request;
        PortalSamples portal;
        hit_request_sky(scene, &samples, path->ray, &request, 0);
        SkySamples sky = sky_sample(scene, &request, &portal);
        samples.light = light_from_sky(scene, &sky, 0);
        samples.portal = portal_sample_in_lane(&portal, 0);
    } else if (choice == CHOOSE_LAMPS) {
        hit_sample_lamps(scene, &samples);
    }
    path_shade_surface(scene, frame, sampler, bounce, hit.triangle, &samples, path, step);
}
