// A hit, and what is sampled for it before its BSDF is made. That way the light sample and the BSDF
// do not hold a GPU's registers at once, and a CPU can sample for many hits together.
#pragma once

#include "lib/geometry/tie.cl"
#include "lib/integrator/dimensions.cl"
#include "lib/integrator/medium_scatter.cl"
#include "lib/light/lamp.cl"
#include "lib/light/sky_lanes.cl"
#include "lib/medium/flight.cl"

typedef struct {
    Surface surface; // Of a collision, only the position.
    Contact contact;
    SamplePairs random;
    LightSample light;
    PortalSample portal;
    bool is_collision;
} HitSamples;

typedef enum { CHOOSE_NO_LIGHT, CHOOSE_SKY, CHOOSE_LAMPS } LightChoice;

INLINE bool is_in_mid_air(const HitSamples *samples)
{
    return HAS_FEATURE(FEATURE_MEDIA) && samples->is_collision;
}

INLINE void hit_find_surface(const Scene *scene, Ray ray, Hit hit, Contact contact,
                             HitSamples *samples)
{
    samples->is_collision = is_collision(&hit);
    if (is_collision(&hit)) {
        samples->surface.position = collision_position(ray, &hit);
        return;
    }
    samples->surface = surface_of(scene, hit);
    samples->surface.ray_offset += contact.clearance;
    samples->contact = contact;
}

INLINE LightChoice hit_choose_light(const Scene *scene, const Path *path, const Hit *hit,
                                    const HitSamples *samples, bool is_last)
{
    if (is_last)
        return CHOOSE_NO_LIGHT;
    if (is_collision(hit)
            ? is_in_shaft(hit) || is_dense(scene, path->media)
            : scene_material(scene, samples->surface.triangle.material)->flags & MATERIAL_SHARP)
        return CHOOSE_NO_LIGHT;
    float choice = random_light_choice(&samples->random);
    return choice < scene->header.environment_chance ? CHOOSE_SKY : CHOOSE_LAMPS;
}

// On the side that light may come from, or zero if that is both.
INLINE float3 lit_normal(const Scene *scene, const HitSamples *samples, Ray ray)
{
    if (is_in_mid_air(samples))
        return 0.0f;
    const Surface *surface = &samples->surface;
    float3 facing =
        dot3(ray.direction, surface->normal) > 0.0f ? -surface->normal : surface->normal;
    bool transmits = scene_material(scene, surface->triangle.material)->flags & MATERIAL_TRANSMITS;
    return transmits ? 0.0f : facing;
}

INLINE void hit_request_sky(const Scene *scene, const HitSamples *samples, Ray ray,
                            SkyRequests *requests, uint lane)
{
    light_request_sky(scene, samples->surface.position, lit_normal(scene, samples, ray),
                      random_on_light(&samples->random), random_light_choice(&samples->random),
                      requests, lane);
}

INLINE bool may_merge(const Scene *scene, const Path *path)
{
    return scene->has_photons && etendue_for_light_sample(path->merge) > 0.0f;
}

INLINE void hit_take_sky(const Scene *scene, const Path *path, const SkySamples *sky,
                         const PortalSamples *portals, uint lane, HitSamples *samples)
{
    samples->light = light_from_sky(scene, sky, lane);
    samples->portal = portal_sample_in_lane(portals, lane);
    if (may_merge(scene, path))
        samples->light.photon_density =
            sky_density(scene, NO_INDEX, samples->surface.position, samples->light.direction,
                        LANE_OF(sky->map_pdf, lane));
}

INLINE void hit_sample_lamps(const Scene *scene, const Path *path, HitSamples *samples)
{
    samples->light =
        light_from_lamps(scene, samples->surface.position, lit_normal(scene, samples, path->ray),
                         path->ray.time, random_on_light(&samples->random),
                         random_light_choice(&samples->random), may_merge(scene, path));
}
