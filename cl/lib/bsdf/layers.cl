// Making the BSDF of a material. A layer hands what it does not reflect to the one below, and rough
// lobes get back what single scattering loses, so a white material keeps all light.
#pragma once

#include "lib/bsdf/bsdf.cl"
#include "lib/bsdf/thin_film.cl"
#include "lib/material/material.cl"

// An anisotropic lobe is never a mirror across its grain, or it would be a line of no width.
#define LEAST_ANISOTROPIC_ROUGHNESS 0.03f

INLINE void bsdf_add_glass(const Scene *scene, Bsdf *bsdf, const LocalMaterial *material,
                           const SpecularLobe *gloss, float weight, bool from_inside)
{
    float ior = material->ior; // Relative to what is outside.
    bsdf->glass.eta = from_inside ? reciprocal(ior) : ior;
    // Light crosses a solid's boundary twice, and should then show the base colour once.
    bsdf->glass.tint = square_root3(material->base_color);
    bsdf->glass.f0 = gloss->f0;
    bsdf->glass.f90 = max_component(gloss->f90);
    bsdf->glass.alpha = squared(material->roughness);
    bsdf->smooth_glass = material->roughness < SMOOTH_ROUGHNESS || magnitude(ior - 1.0f) < 0.001f;
    bsdf->glass_chance = weight;
    if (!bsdf->smooth_glass)
        weight =
            divide(weight, glass_albedo(scene, bsdf->glass.eta, material->roughness, bsdf->wo.z));
    bsdf->glass.weight = weight;
}

INLINE SpecularLobe dielectric_gloss(const LocalMaterial *material)
{
    float3 f0 = material->specular_color * reflectance_at_normal(material->ior);
    SpecularLobe gloss = {.f0 = min3(f0, 1.0f) * material->specular,
                          .f90 = (float3)(material->specular)};
    return gloss;
}

// The share of light that gets past a dielectric's gloss.
INLINE float under_gloss(const LocalMaterial *material, const SpecularLobe *gloss, GgxAlbedo albedo)
{
    return (1.0f - material->metallic) *
           saturated(1.0f - max_component(specular_albedo(gloss, albedo)));
}

// The film's colour is taken at the angle of view, for all facets alike.
INLINE void add_thin_film(SpecularLobe *lobe, const LocalMaterial *material, float cosine)
{
    float3 reflectance =
        thin_film_reflectance(lobe->f0, material->film_ior, material->film_thickness_nm, cosine);
    lobe->f0 = lerp3(lobe->f0, reflectance, material->iridescence);
    lobe->f90 = lerp3(lobe->f90, reflectance, material->iridescence);
}

// Gives back what is lost between facets, tinted by one more reflection (Turquin, 2019).
INLINE void add_multiple_scattering(SpecularLobe *lobe, float inverse_albedo)
{
    float3 gain = 1.0f + lobe->f0 * (inverse_albedo - 1.0f);
    lobe->f0 *= gain;
    lobe->f90 *= gain;
}

// `share` of the light gets this far. Returns the part of that which reaches the diffuse lobes.
INLINE float bsdf_add_gloss(const Scene *scene, Bsdf *bsdf, const LocalMaterial *material,
                            float share, bool from_inside)
{
    GgxAlbedo albedo = ggx_albedo(scene, material->roughness, bsdf->wo.z);
    if (HAS_FEATURE(FEATURE_ANISOTROPY) && material->anisotropy > 0.0f) {
        float across = max_of(material->roughness, LEAST_ANISOTROPIC_ROUGHNESS);
        bsdf->alpha =
            (float2)(lerp(squared(across), 1.0f, squared(material->anisotropy)), squared(across));
        bsdf->smooth = false;
        albedo =
            ggx_anisotropic_albedo(scene, (float2)(square_root(bsdf->alpha.x), across), bsdf->wo);
    }
    SpecularLobe gloss = dielectric_gloss(material);
    SpecularLobe metal = {.f0 = material->base_color, .f90 = (float3)(1.0f)};
    if (HAS_FEATURE(FEATURE_IRIDESCENCE) && material->iridescence > 0.0f &&
        material->film_thickness_nm > 0.0f) {
        add_thin_film(&gloss, material, bsdf->wo.z);
        add_thin_film(&metal, material, bsdf->wo.z);
    }
    float inverse_albedo = reciprocal(albedo.total);
    add_multiple_scattering(&metal, inverse_albedo);
    // An index of zero marks the specular-glossiness model, whose gloss also stands for metals.
    if (material->ior == 0.0f)
        add_multiple_scattering(&gloss, inverse_albedo);

    float dielectric = 1.0f - material->metallic;
    float below = under_gloss(material, &gloss, albedo);
    float glass = material->solid ? dielectric * material->transmission : 0.0f;
    bsdf->specular.f0 = (metal.f0 * material->metallic + gloss.f0 * (dielectric - glass)) * share;
    bsdf->specular.f90 =
        (metal.f90 * material->metallic + gloss.f90 * (dielectric - glass)) * share;
    bsdf->specular_chance = mean_component(specular_albedo(&bsdf->specular, albedo));
    if (!material->solid) {
        float3 thin = material->base_color * (share * below * material->transmission);
        bsdf->thin = thin * inverse_albedo;
        bsdf->thin_chance = mean_component(thin);
    } else if (glass > 0.0f) {
        bsdf_add_glass(scene, bsdf, material, &gloss, glass * share, from_inside);
    }
    return below * (1.0f - material->transmission);
}

// `coat_normal` is in the shading frame. With `stopped_at_pane`, the light that goes straight on
// has been dealt with.
INLINE Bsdf bsdf_create(const Scene *scene, const LocalMaterial *material, float3 wo,
                        float3 coat_normal, bool from_inside, bool stopped_at_pane)
{
    Bsdf bsdf = {0};
    bsdf.wo = wo;
    bsdf.alpha = squared(material->roughness);
    bsdf.smooth = material->roughness < SMOOTH_ROUGHNESS;
    float share = 1.0f;
    bool outside = !(from_inside && material->solid);
    if (HAS_FEATURE(FEATURE_COAT) && material->coat > 0.0f && outside) {
        bsdf.coat_chance = coat_create(scene, &bsdf.coat, material->coat, material->coat_roughness,
                                       coat_normal, wo);
        share = saturated(1.0f - bsdf.coat_chance);
    }
    if (HAS_FEATURE(FEATURE_SHEEN) && max_component(material->sheen_color) > 0.0f && outside) {
        float albedo = sheen_create(scene, &bsdf.sheen, material->sheen_color * share,
                                    material->sheen_roughness, wo.z);
        bsdf.sheen_chance = share * mean_component(material->sheen_color) * albedo;
        share *= 1.0f - max_component(material->sheen_color) * albedo;
    }
    if (material->metallic + material->specular + material->transmission > 0.0f ||
        (HAS_FEATURE(FEATURE_IRIDESCENCE) && material->iridescence > 0.0f))
        share *= bsdf_add_gloss(scene, &bsdf, material, share, from_inside);
    if (HAS_FEATURE(FEATURE_TRANSLUCENCY)) {
        bsdf.translucent = material->translucency_color * (share * material->translucency);
        bsdf.translucent_chance = mean_component(bsdf.translucent);
        share *= 1.0f - material->translucency;
    }
    bsdf.diffuse = material->base_color * share;
    bsdf.diffuse_chance = mean_component(bsdf.diffuse);
    bsdf.thin_chance = stopped_at_pane ? 0.0f : bsdf.thin_chance;

    float total = bsdf.diffuse_chance + bsdf.specular_chance + bsdf.thin_chance +
                  bsdf.glass_chance + bsdf.coat_chance + bsdf.sheen_chance +
                  bsdf.translucent_chance;
    float scale = total > 0x1p-40f ? reciprocal(total) : 0.0f;
    bsdf.diffuse_chance *= scale;
    bsdf.specular_chance *= scale;
    bsdf.thin_chance *= scale;
    bsdf.glass_chance *= scale;
    bsdf.coat_chance = HAS_FEATURE(FEATURE_COAT) ? bsdf.coat_chance * scale : 0.0f;
    bsdf.sheen_chance = HAS_FEATURE(FEATURE_SHEEN) ? bsdf.sheen_chance * scale : 0.0f;
    bsdf.translucent_chance =
        HAS_FEATURE(FEATURE_TRANSLUCENCY) ? bsdf.translucent_chance * scale : 0.0f;
    return bsdf;
}
