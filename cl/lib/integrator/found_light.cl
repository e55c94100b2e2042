// The light that a path's own ray finds, with its weights: the sky, suns, bulbs and emissive faces.
#pragma once

#include "lib/film/passes.cl"
#include "lib/integrator/hit_samples.cl"
#include "lib/integrator/mis.cl"

INLINE bool hit_may_merge(const Scene *scene, const Path *path)
{
    return scene->has_photons && etendue_for_hit(path->merge) > 0.0f;
}

// The share that merging leaves of light that the path's ray has hit.
INLINE float share_of_hit(const Path *path, float emitted_density, float light_pdf)
{
    float density = density_for_area_light(emitted_density, light_pdf, path->pdf);
    return path_tracing_weight(merge_ratio(etendue_for_hit(path->merge), density));
}

// The radiance of those that the path's ray points at, with their weights. Sets `group` to the last
// one's.
INLINE float3 light_of_discs(const Scene *scene, const Path *path, uint bounce, uint *group)
{
    float3 sum = 0.0f;
    for (uint i = 0; i < scene->header.directional_light_count; i++) {
        __global const Light *light = scene_light(scene, scene->header.local_light_count + i);
        if (!is_in_disc(light, path->ray.direction) ||
            (light->hidden_from & path_ray_kind(scene, path, bounce)))
            continue;
        float light_pdf = scene->header.directional_chance * disc_pdf(light);
        float weight = power_heuristic(path->pdf, light_pdf);
        if (hit_may_merge(scene, path)) {
            float density =
                directional_density(scene, NO_INDEX, path->ray.origin, path->ray.direction);
            weight *= share_of_hit(path, density * disc_pdf(light), light_pdf);
        }
        sum += directional_strength(light) * (cone_pdf(light->cone_height) * weight);
        *group = light->group;
    }
    return sum;
}

// `sky` is what sky_along has found for the ray, in this lane.
INLINE float3 weighted_sky(const Scene *scene, const Path *path, const SkyValues *sky, uint lane)
{
    float light_pdf = LANE_OF(sky->pdf, lane) * scene->header.environment_chance;
    float weight = power_heuristic(path->pdf, light_pdf);
    if (hit_may_merge(scene, path)) {
        float density = sky_density(scene, NO_INDEX, path->ray.origin, path->ray.direction,
                                    LANE_OF(sky->map_pdf, lane));
        weight *= share_of_hit(path, density, light_pdf);
    }
    return path->throughput * vector_in_lane(&sky->radiance, lane) * weight;
}

// What a ray that hits nothing adds.
INLINE float3 path_shade_miss(const Scene *scene, const FrameConstants *frame, uint bounce,
                              const Path *path, const SkyValues *sky, uint lane)
{
    if (HAS_FEATURE(FEATURE_FIRST_HITS) && bounce == 0 && (frame->layers & BACKGROUND_LAYERS))
        return 0.0f;
    float3 of_sky = weighted_sky(scene, path, sky, lane), of_discs = 0.0f;
    if (label_has(scene, LAYER_BIT(LAYER_TRANSPARENCY), path->slot, PASS_PATH_LABEL,
                  LABEL_SEES_THROUGH)) {
        *pass_at(scene, path->slot, PASS_TRANSPARENCY) = (float4)(path->throughput, 0.0f);
        of_sky = 0.0f;
    }
    uint disc_group = 0;
    if (HAS_FEATURE(FEATURE_LAMP_SHAPES))
        of_discs = path->throughput * light_of_discs(scene, path, bounce, &disc_group);
    float3 whole = HAS_FEATURE(FEATURE_LAMP_SHAPES) ? of_sky + of_discs : of_sky;
    float3 light = clamped_light(frame, whole, bounce);
    if (has_passes(scene, PATH_LAYERS) && max_component(of_discs) > 0.0f) {
        float3 share = divide3(of_discs, max3(whole, 0x1p-100f));
        passes_add_found(scene, path->slot, disc_group, light * share);
        passes_add_found(scene, path->slot, 0, light - light * share);
    } else {
        passes_add_found(scene, path->slot, 0, light);
    }
    return light;
}

INLINE float3 weighted_bulb(const Scene *scene, const Path *path, const Surface *surface)
{
    __global const Light *light = light_of_triangle(scene, surface->instance, 0);
    float3 direction = -path->ray.direction;
    float light_pdf = path->pdf > 0.0f ? bulb_pdf(scene, light, path->ray.origin) : 0.0f;
    float weight = power_heuristic(path->pdf, light_pdf);
    if (hit_may_merge(scene, path)) {
        float density = point_light_density(scene, NO_INDEX, light, direction);
        weight *= share_of_hit(path, density * per_bulb_area(light), light_pdf);
    }
    float distance2 = path->pdf > 0.0f ? squared_distance_to(light, path->ray.origin) : 0.0f;
    return path->throughput * bulb_radiance(scene, light, direction, distance2) * weight;
}

INLINE float3 weighted_emission(const Scene *scene, const Path *path,
                                __global const Material *material, const Surface *surface,
                                uint triangle)
{
    __global const Light *light = light_of_triangle(scene, surface->instance, triangle);
    float light_pdf =
        path->pdf > 0.0f ? light_triangle_pdf(scene, light, path->ray, surface) : 0.0f;
    float weight = power_heuristic(path->pdf, light_pdf);
    if (hit_may_merge(scene, path)) {
        float density =
            triangle_light_density(scene, NO_INDEX, light, surface, -path->ray.direction);
        weight *= share_of_hit(path, density, light_pdf);
    }
    float cosine = dot3(path->ray.direction, surface->normal);
    return path->throughput * material_emission(scene, material, surface, cosine) * weight;
}
