// Following a ray through panes of thin glass. Define TRAVERSE before including this.
//
// A pane does not bend light, so crossing one is no scattering event: shadow rays are tinted by
// it, and other rays cross it by chance. Lights behind windows are then sampled like any other.
// Panes are met in order of distance, as a product of floats depends on the order of its factors.
#pragma once

#include "lib/bsdf.cl"
#include "lib/triangle.cl"

INLINE float3 pane_transmittance(const Scene *scene, __global const Material *material, Ray ray,
                                 const Hit *hit)
{
    Surface surface = surface_at(scene, hit->instance, hit->triangle, hit->weights);
    LocalMaterial here = material_at(scene, material, &surface);
    SpecularLobe gloss = dielectric_gloss(&here);
    GgxAlbedo albedo =
        ggx_albedo(scene, here.roughness, magnitude(dot3(normalized(ray.direction), here.normal)));
    return here.base_color * (under_gloss(&here, &gloss, albedo) * here.transmission);
}

// Returns what stops the ray, and multiplies `carried` by what happens on the way. For a shadow
// ray it is only known whether something does.
INLINE Hit trace_ray(const Scene *scene, Ray ray, float limit, bool is_shadow, bool diffused,
                     float3 *carried)
{
    Query query = query_start(ray, limit, is_shadow);
    for (;;) {
        Hit hit = TRAVERSE(scene, &query);
        if (!HAS_FEATURE(FEATURE_PANES) || hit.triangle == NO_INDEX)
            return hit;
        __global const Material *material =
            scene_material(scene, scene_triangle(scene, hit.triangle).material);
        if (!acts_as_pane(material, diffused))
            return hit;
        if (query.any_hit) {
            query.any_hit = false;
            continue;
        }
        float3 transmittance = pane_transmittance(scene, material, ray, &hit);
        float chance = is_shadow ? 1.0f : max_component(transmittance);
        if (!(hit_random(mix_bits(ray_key(ray)), &hit) < chance)) {
            *carried *= reciprocal(1.0f - chance);
            return hit;
        }
        *carried *= transmittance * reciprocal(chance);
        if (!(max_component(*carried) > 0x1p-100f))
            return hit;
        query.passed = hit;
    }
}
