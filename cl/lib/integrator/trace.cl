// Following a ray through panes of thin glass. Define TRAVERSE before including this.
//
// A pane does not bend light, so crossing one is no scattering event: shadow rays are tinted by
// it, and other rays cross it by chance. Lights behind windows are then sampled like any other.
// Panes are met in order of distance, as a product of floats depends on the order of its factors.
#pragma once

#include "lib/bsdf/layers.cl"
#include "lib/geometry/tie.cl"

INLINE float3 pane_transmittance(const Scene *scene, __global const Material *material, Ray ray,
                                 const Hit *hit)
{
    Surface surface = surface_at(scene, hit->instance, hit->triangle, hit->barycentrics);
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
    __global const Material *material =
        scene_material(scene, scene_triangle(scene, hit.triangle).material);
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

// Takes what a traversal has found. Tells whether it is to be done again, past a pane or to settle
// a tie.
INLINE bool trace_goes_on(const Scene *scene, RayQuery *query, Hit *hit, Tie *tie, bool is_shadow,
                          bool after_non_delta, float3 *throughput)
{
    bool is_in_tie = !is_shadow && tie->first.triangle != NO_INDEX;
    if (!is_in_tie && crosses_pane(scene, query, *hit, is_shadow, after_non_delta, throughput))
        return true;
    return !is_shadow && tie_goes_on(scene, query, hit, tie);
}

// Returns what stops the ray. For a shadow ray, whose query is for any hit, it is only known
// whether something does.
INLINE Hit trace_ray(const Scene *scene, RayQuery *query, bool after_non_delta, float3 *throughput)
{
    bool is_shadow = query->any_hit;
    for (;;) {
        Hit hit = TRAVERSE(scene, query);
        if (!crosses_pane(scene, query, hit, is_shadow, after_non_delta, throughput))
            return hit;
    }
}
