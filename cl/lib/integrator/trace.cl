// Following a ray through media and panes of thin glass. Define TRAVERSE before including this.
//
// A pane does not bend light, so crossing one is no scattering event: shadow rays are tinted by
// it, and other rays cross it by chance. Lights behind windows are then sampled like any other.
// Panes are met in order of distance, as a product of floats depends on the order of its factors.
#pragma once

#include "lib/bsdf/layers.cl"
#include "lib/integrator/camera.cl"
#include "lib/integrator/mis.cl"
#include "lib/medium/flight.cl"

INLINE float3 pane_transmittance(const Scene *scene, __global const Material *material, Ray ray,
                                 const Hit *hit)
{
    Surface surface = surface_of(scene, *hit);
    LocalMaterial here = material_textured(scene, material, &surface, false);
    SpecularLobe gloss = dielectric_gloss(&here);
    GgxAlbedo albedo =
        ggx_albedo(scene, here.roughness, magnitude(dot3(normalized(ray.direction), here.normal)));
    return here.base_color * (under_gloss(&here, &gloss, albedo) * here.transmission);
}

// If the hit is a pane that does not stop the ray, sets the query to go on and returns true.
// Multiplies `throughput` by what happens there.
INLINE bool crosses_pane(const Scene *scene, RayQuery *query, Hit hit, bool is_shadow,
                         bool after_non_delta, float3 *throughput)
{
    if (!HAS_FEATURE(FEATURE_PANES) || hit.triangle == NO_INDEX)
        return false;
    __global const Material *material = hit_material(scene, &hit);
    if (!acts_as_pane(material, after_non_delta))
        return false;
    if (query->any_hit) {
        query->any_hit = false;
        return true;
    }
    float3 transmittance = pane_transmittance(scene, material, query->ray, &hit);
    float chance = is_shadow ? 1.0f : max_component(transmittance);
    if (!(hit_random(mix_bits(ray_key(query->ray)), &hit) < chance)) {
        *throughput *= reciprocal(1.0f - chance);
        return false;
    }
    *throughput *= transmittance * reciprocal(chance);
    query_pass(query, hit);
    return max_component(*throughput) > 0x1p-100f;
}

// The same for a pane or the boundary of a medium. A collision replaces the hit.
INLINE bool ray_goes_on(const Scene *scene, RayQuery *query, Hit *hit, Flight *flight,
                        bool is_shadow, bool after_non_delta, float3 *throughput)
{
    if (has_media(scene)) {
        bool is_closest = !query->any_hit || hit->triangle == NO_INDEX;
        if (is_closest)
            flight_reach(scene, flight, query, hit, is_shadow, throughput);
        if (is_collision(hit))
            return false;
        if (is_boundary(scene, hit)) {
            if (is_closest)
                query_pass(query, *hit);
            query->any_hit = false;
            return !is_shadow || max_component(*throughput) > 0.0f;
        }
    }
    return crosses_pane(scene, query, *hit, is_shadow, after_non_delta, throughput);
}

// Takes what a traversal has found. Tells whether it is to be done again, to go on or to settle a
// tie.
INLINE bool trace_goes_on(const Scene *scene, RayQuery *query, Hit *hit, Tie *tie, Flight *flight,
                          bool is_shadow, bool after_non_delta, float3 *throughput)
{
    bool is_in_tie = !is_shadow && tie->first.triangle != NO_INDEX;
    if (!is_in_tie &&
        ray_goes_on(scene, query, hit, flight, is_shadow, after_non_delta, throughput))
        return true;
    return !is_shadow && tie_goes_on(scene, query, hit, tie);
}

// Returns what stops the ray. For a shadow ray, whose query is for any hit, it is only known
// whether something does.
INLINE Hit trace_ray(const Scene *scene, RayQuery *query, Flight *flight, bool after_non_delta,
                     float3 *throughput)
{
    bool is_shadow = query->any_hit;
    for (;;) {
        Hit hit = TRAVERSE(scene, query);
        if (!ray_goes_on(scene, query, &hit, flight, is_shadow, after_non_delta, throughput))
            return hit;
    }
}

INLINE RayQuery start_shadow_trace(const Scene *scene, const ShadowRay *shadow, Flight *flight)
{
    RayQuery query = query_start(shadow->ray, shadow->limit, true);
    if (label_has(scene, CATCHER_LAYERS, shadow->slot, PASS_SHADOW_LABEL, LABEL_LEAVES_CATCHER))
        query.kind |= RAYS_FROM_CATCHER;
    flight_start(scene, flight, &query, shadow->media);
    return query;
}

// Both tell whether any of its light arrives, and add that to the sample's passes.
INLINE bool end_shadow_trace(const Scene *scene, const ShadowRay *shadow, Hit hit)
{
    if (hit.triangle == NO_INDEX)
        passes_add_direct(scene, shadow->slot, shadow->light);
    return hit.triangle == NO_INDEX;
}

INLINE bool trace_shadow(const Scene *scene, ShadowRay *shadow)
{
    Flight flight;
    RayQuery query = start_shadow_trace(scene, shadow, &flight);
    return end_shadow_trace(scene, shadow, trace_ray(scene, &query, &flight, true, &shadow->light));
}

INLINE RayQuery start_path_trace(const Scene *scene, const FrameConstants *frame, const Path *path,
                                 uint bounce, Flight *flight)
{
    RayQuery query = path_query(scene, frame, path, bounce);
    flight_start(scene, flight, &query, path->media);
    flight_set_path(scene, flight, &query, path->throughput, path->free_path, bounce == 0);
    return query;
}

// `tint` is what tracing has made of a throughput of 1. Returns the light of glowing media.
INLINE float3 end_path_trace(const Scene *scene, const FrameConstants *frame, Path *path,
                             uint bounce, const Flight *flight, float3 tint)
{
    float3 emitted = 0.0f;
    if (has_media(scene)) {
        emitted = clamped_light(frame, path->throughput * flight->emitted, bounce);
        passes_add_found(scene, path->slot, scene->header.glow_group, emitted);
        path->media = flight->media;
    }
    path->throughput *= tint;
    return emitted;
}
