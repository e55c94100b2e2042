// Scattering at a surface: a mixture of the BSDF and the portal sample.
//
// Sunlit ground and window bays light a room too, and the BSDF alone would seldom find them. So
// with a chance c the path follows the portal sample, whose density is q, and otherwise the BSDF's,
// whose density is p. They share a direction through a portal by the balance heuristic, with Q
// standing in for q as in light/sky.cl. With f for the BSDF times the cosine, the weight is
//
//   f / ((1 - c) p + c Q)            for a BSDF sample through a portal,
//   f / ((1 - c) p + c Q) * Q / q    for the portal sample,
//   f / ((1 - c) p)                  for any other BSDF sample.
#pragma once

#include "lib/bsdf/sample.cl"
#include "lib/film/lobe_label.cl"
#include "lib/integrator/event.cl"
#include "lib/integrator/hit_samples.cl"
#include "lib/integrator/shading_point.cl"

// c for a wholly diffuse surface: at the first hit, and later.
#define FIRST_PORTAL_CHANCE 0.25f
#define LATER_PORTAL_CHANCE 0.15f

INLINE float portal_chance_at(const ShadingPoint *point, const PortalSample *portal, uint bounce)
{
    float if_diffuse = bounce ? LATER_PORTAL_CHANCE : FIRST_PORTAL_CHANCE;
    return portal->inverse_pdf > 0.0f ? if_diffuse * point->bsdf.diffuse_chance : 0.0f;
}

// Its weight is f / p, whichever technique gave the direction.
INLINE BsdfSample mixture_sample(const ShadingPoint *point, const PortalSample *portal,
                                 float portal_chance, const SamplePairs *random)
{
    BsdfSample sample = {.wi = to_local(&point->basis, portal->direction), .is_non_delta = true};
    float2 choice = random_lobe(random);
    if (choice.x >= portal_chance) {
        if (portal_chance > 0.0f)
            choice.x = sample_remainder(choice.x, portal_chance, 1.0f - portal_chance);
        sample = bsdf_pick(&point->bsdf, random_direction(random), choice);
    }
    return bsdf_weigh(&point->bsdf, sample);
}

INLINE bool leaves_by_portal(const Scene *scene, Ray ray)
{
    Floats crossed = portals_crossed(scene, vectors_all(ray.origin), vectors_all(ray.direction));
    return any_lane(crossed > 0.0f);
}

// The factor that turns f / p into the weight above. `pdf` is p.
INLINE float mixture_factor(const Scene *scene, const PortalSample *portal, float portal_chance,
                            bool follows_portal, Ray ray, float pdf)
{
    bool shared = pdf > 0.0f && (follows_portal || leaves_by_portal(scene, ray));
    float own_pdf = shared ? pdf : 1.0f;
    float mixture_pdf =
        (1.0f - portal_chance) * own_pdf + (shared ? portal_chance * portal->mis_pdf : 0.0f);
    float numerator = follows_portal ? own_pdf * portal->inverse_pdf * portal->mis_pdf : own_pdf;
    return divide(numerator, mixture_pdf);
}

INLINE void surface_scatter(const Scene *scene, const Path *path, const ShadingPoint *point,
                            const HitSamples *samples, uint bounce, ScatterEvent *event)
{
    float portal_chance =
        scene->follows_portals ? portal_chance_at(point, &samples->portal, bounce) : 0.0f;
    BsdfSample sample = mixture_sample(point, &samples->portal, portal_chance, &samples->random);
    float3 direction = from_local(&point->basis, sample.wi);
    bool crosses = bsdf_crosses(&point->bsdf, sample.wi);
    bool follows_portal = random_lobe(&samples->random).x < portal_chance;
    if (has_passes(scene, PATH_LAYERS))
        label_store(scene, path->slot, PASS_PATH_LABEL,
                    label_at_surface(scene, path->slot, &point->bsdf, sample.wi,
                                     sample.weight * sample.pdf));
    event->weight = sample.weight;
    if (portal_chance > 0.0f) {
        Ray ray = {.origin = point->surface.position, .direction = direction};
        event->weight *=
            mixture_factor(scene, &samples->portal, portal_chance, follows_portal, ray, sample.pdf);
    }
    event->ray.origin = shading_point_ray_origin(scene, point, direction, crosses);
    event->ray.direction = normalized(direction);
    event->pdf = sample.pdf;
    event->media = crosses ? point->media_beyond : path->media;
    event->crosses = crosses;
    event->is_free = false;
    // A portal sample has a low weight because it is likely to find much light.
    event->skips_roulette = follows_portal;
}
