// glTF's material as a sum of lobes. A layer hands what it does not reflect to the one below, and
// rough lobes get back what single scattering loses, so a white material keeps all light.
#pragma once

#include "lib/lobe_coat.cl"
#include "lib/lobe_diffuse.cl"
#include "lib/lobe_glass.cl"
#include "lib/lobe_sheen.cl"
#include "lib/material.cl"
#include "lib/thin_film.cl"

// An anisotropic lobe is never a mirror across its grain, or it would be a line of no width.
#define LEAST_ANISOTROPIC_ROUGHNESS 0.03f

typedef struct {
    float3 wo;
    float2 alpha;
    bool smooth, smooth_glass;
    float3 diffuse, translucent;
    SpecularLobe specular;
    float3 thin;
    GlassLobe glass;
    SheenLobe sheen;
    CoatLobe coat;
    // How often sampling picks each lobe.
    float diffuse_chance, specular_chance, thin_chance, glass_chance, coat_chance, sheen_chance,
        translucent_chance;
} Bsdf;

typedef struct {
    float3 wi;
    float3 weight; // The BSDF times the cosine, over the density. Zero: the path ends.
    float pdf;     // Zero for a mirror direction, which no light sample can find.
    bool refracted, is_spread;
} BsdfSample;

INLINE void bsdf_add_glass(const Scene *scene, Bsdf *bsdf, const LocalMaterial *material,
                           const SpecularLobe *gloss, float weight, bool from_inside)
{
    float ior = max_of(material->ior, 1.0f);
    bsdf->glass.eta = from_inside ? reciprocal(ior) : ior;
    // Light crosses a solid's boundary twice, and should then show the base colour once.
    bsdf->glass.tint = square_root3(material->base_color);
    bsdf->glass.f0 = gloss->f0;
    bsdf->glass.f90 = max_component(gloss->f90);
    bsdf->glass.alpha = squared(material->roughness);
    bsdf->smooth_glass = material->roughness < SMOOTH_ROUGHNESS || ior < 1.001f;
    bsdf->glass_chance = weight;
    if (!bsdf->smooth_glass)
        weight =
            divide(weight, glass_albedo(scene, bsdf->glass.eta, material->roughness, bsdf->wo.z));
    bsdf->glass.weight = weight;
}

INLINE SpecularLobe dielectric_gloss(const LocalMaterial *material)
{
    float3 f0 = material->specular_color * reflectance_at_normal(material->ior);
    SpecularLobe gloss = {min3(f0, 1.0f) * material->specular, (float3)(material->specular)};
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
    SpecularLobe gloss = dielectric_gloss(material), metal = {material->base_color, (float3)(1.0f)};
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

    float dielectric = 1.0f - material->metallic, below = under_gloss(material, &gloss, albedo);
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

INLINE bool has_rough_coat(const Bsdf *bsdf)
{
    return bsdf->coat_chance > 0.0f && !bsdf->coat.smooth;
}

// Whether a direction goes through the surface. A coat has its own normal, so over an opaque base
// it may reflect to below the shading frame.
INLINE bool bsdf_crosses(const Bsdf *bsdf, float3 wi)
{
    return wi.z < 0.0f &&
           (bsdf->coat_chance == 0.0f ||
            bsdf->thin_chance + bsdf->glass_chance + bsdf->translucent_chance > 0.0f);
}

// Whether a light sample can add anything.
INLINE bool bsdf_spreads_light(const Bsdf *bsdf)
{
    return bsdf->diffuse_chance > 0.0f || bsdf->sheen_chance > 0.0f ||
           bsdf->translucent_chance > 0.0f || !bsdf->smooth || has_rough_coat(bsdf);
}

INLINE void add_scattering(Scattering *sum, Scattering lobe, float chance)
{
    sum->value += lobe.value;
    sum->pdf += lobe.pdf * chance;
}

// Leaves out the mirror lobes.
INLINE Scattering bsdf_evaluate(const Bsdf *bsdf, float3 wi)
{
    Scattering sum = no_scattering();
    if (magnitude(wi.z) < 0x1p-20f)
        return sum;
    bool reflects = wi.z > 0.0f;
    if (reflects)
        add_scattering(&sum, diffuse_evaluate(bsdf->diffuse, wi), bsdf->diffuse_chance);
    else if (HAS_FEATURE(FEATURE_TRANSLUCENCY))
        add_scattering(&sum, diffuse_evaluate(bsdf->translucent, wi), bsdf->translucent_chance);
    if (reflects && bsdf->sheen_chance > 0.0f)
        add_scattering(&sum, sheen_evaluate(&bsdf->sheen, bsdf->wo, wi), bsdf->sheen_chance);
    if (has_rough_coat(bsdf) && !bsdf_crosses(bsdf, wi))
        add_scattering(&sum, coat_evaluate(&bsdf->coat, wi), bsdf->coat_chance);
    float chance = reflects ? bsdf->specular_chance : bsdf->thin_chance;
    if (chance > 0.0f && !bsdf->smooth) {
        SpecularLobe lobe = {reflects ? bsdf->specular.f0 : bsdf->thin,
                             reflects ? bsdf->specular.f90 : bsdf->thin};
        float3 above = (float3)(wi.xy, magnitude(wi.z));
        add_scattering(&sum, specular_evaluate(&lobe, bsdf->alpha, bsdf->wo, above), chance);
    }
    if (bsdf->glass_chance > 0.0f && !bsdf->smooth_glass)
        add_scattering(&sum, glass_evaluate(&bsdf->glass, bsdf->wo, wi), bsdf->glass_chance);
    return sum;
}

// `choice.x` picks the lobe, and `choice.y` between reflection and refraction. A direction that
// `is_spread` gets its weight and density from bsdf_weigh.
INLINE BsdfSample bsdf_pick(const Bsdf *bsdf, float2 u, float2 choice)
{
    BsdfSample sample = {(float3)(0.0f), (float3)(0.0f), 0.0f, false, false};
    bool glass = choice.x < bsdf->glass_chance;
    bool thin = choice.x < bsdf->glass_chance + bsdf->thin_chance;
    float past_gloss = choice.x - (bsdf->glass_chance + bsdf->thin_chance + bsdf->specular_chance);
    if (past_gloss >= bsdf->coat_chance) {
        float past_sheen = past_gloss - bsdf->coat_chance - bsdf->sheen_chance;
        sample.wi = HAS_FEATURE(FEATURE_SHEEN) && past_sheen < 0.0f ? sheen_sample(u)
                                                                    : sample_cosine_hemisphere(u);
        if (HAS_FEATURE(FEATURE_TRANSLUCENCY) && past_sheen >= 0.0f &&
            past_sheen < bsdf->translucent_chance)
            sample.wi.z = -sample.wi.z;
    } else if (HAS_FEATURE(FEATURE_COAT) && past_gloss >= 0.0f) {
        sample.wi = coat_sample(&bsdf->coat, u);
        if (sample.wi.z == 0.0f || bsdf_crosses(bsdf, sample.wi))
            return sample;
        if (bsdf->coat.smooth) {
            sample.weight = specular_fresnel(&bsdf->coat.gloss, bsdf->coat.wo.z) *
                            reciprocal(bsdf->coat_chance);
            return sample;
        }
    } else {
        bool smooth = glass ? bsdf->smooth_glass : bsdf->smooth;
        float3 facet = (float3)(0.0f, 0.0f, 1.0f), weight;
        if (!smooth)
            facet = ggx_sample_visible(glass ? bsdf->glass.alpha : bsdf->alpha, bsdf->wo, u);
        if (glass)
            sample.refracted =
                glass_scatter(&bsdf->glass, bsdf->wo, facet, choice.y, &sample.wi, &weight);
        else
            sample.wi = reflected(bsdf->wo, facet);
        if ((sample.wi.z < 0.0f) != sample.refracted)
            return sample;
        sample.wi.z = thin && !glass ? -sample.wi.z : sample.wi.z;
        if (smooth) {
            if (!glass)
                weight = thin ? bsdf->thin : specular_fresnel(&bsdf->specular, bsdf->wo.z);
            sample.weight = weight * reciprocal(glass  ? bsdf->glass_chance
                                                : thin ? bsdf->thin_chance
                                                       : bsdf->specular_chance);
            return sample;
        }
    }
    sample.is_spread = true;
    return sample;
}

INLINE BsdfSample bsdf_weigh(const Bsdf *bsdf, BsdfSample sample)
{
    if (!sample.is_spread)
        return sample;
    Scattering scattering = bsdf_evaluate(bsdf, sample.wi);
    if (scattering.pdf > 0x1p-40f) {
        sample.weight = scattering.value * reciprocal(scattering.pdf);
        sample.pdf = scattering.pdf;
    }
    return sample;
}
