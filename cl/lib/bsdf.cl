// glTF's material as a sum of lobes. A layer hands what it does not reflect to the one below, and
// rough lobes get back what single scattering loses, so a white material keeps all light.
#pragma once

#include "lib/lobe_diffuse.cl"
#include "lib/lobe_glass.cl"
#include "lib/lobe_specular.cl"
#include "lib/material.cl"

typedef struct {
    float3 wo;
    float2 alpha;
    bool smooth, smooth_glass;
    float3 diffuse;
    SpecularLobe specular;
    float3 thin;
    GlassLobe glass;
    // How often sampling picks each lobe.
    float diffuse_chance, specular_chance, thin_chance, glass_chance;
} Bsdf;

typedef struct {
    float3 wi;
    float3 weight; // The BSDF times the cosine, over the density. Zero: the path ends.
    float pdf;     // Zero for a mirror direction, which no light sample can find.
    bool refracted;
} BsdfSample;

INLINE void bsdf_add_glass(const Scene *scene, Bsdf *bsdf, const LocalMaterial *material,
                           const SpecularLobe *gloss, float weight, bool from_inside)
{
    float ior = max_of(material->ior, 1.0f);
    bsdf->glass.eta = from_inside ? reciprocal(ior) : ior;
    // Light crosses a solid's boundary twice, and should then show the base colour once.
    bsdf->glass.tint = square_root3(material->base_color);
    bsdf->glass.f0 = gloss->f0;
    bsdf->glass.f90 = gloss->f90.x;
    bsdf->smooth_glass = bsdf->smooth || ior < 1.001f;
    bsdf->glass_chance = weight;
    if (!bsdf->smooth_glass)
        weight =
            divide(weight, glass_albedo(scene, bsdf->glass.eta, material->roughness, bsdf->wo.z));
    bsdf->glass.weight = weight;
}

INLINE void bsdf_add_gloss(const Scene *scene, Bsdf *bsdf, const LocalMaterial *material,
                           bool from_inside)
{
    GgxAlbedo albedo = ggx_albedo(scene, material->roughness, bsdf->wo.z);
    float3 f0 = material->specular_color * reflectance_at_normal(material->ior);
    SpecularLobe gloss = {min3(f0, 1.0f) * material->specular, (float3)(material->specular)};
    float dielectric = 1.0f - material->metallic;
    float glass = material->solid ? dielectric * material->transmission : 0.0f;
    float3 below = material->base_color *
                   (dielectric * saturated(1.0f - max_component(specular_albedo(&gloss, albedo))));
    float inverse_albedo = reciprocal(albedo.total);
    float3 metal = (1.0f + material->base_color * (inverse_albedo - 1.0f)) * material->metallic;

    bsdf->diffuse = below * (1.0f - material->transmission);
    bsdf->specular.f0 = metal * material->base_color + gloss.f0 * (dielectric - glass);
    bsdf->specular.f90 = metal + gloss.f90 * (dielectric - glass);
    bsdf->specular_chance = mean_component(specular_albedo(&bsdf->specular, albedo));
    if (!material->solid) {
        bsdf->thin = below * (material->transmission * inverse_albedo);
        bsdf->thin_chance = mean_component(below) * material->transmission;
    } else if (glass > 0.0f) {
        bsdf_add_glass(scene, bsdf, material, &gloss, glass, from_inside);
    }
}

INLINE Bsdf bsdf_create(const Scene *scene, const LocalMaterial *material, float3 wo,
                        bool from_inside)
{
    Bsdf bsdf = {0};
    bsdf.wo = wo;
    bsdf.alpha = squared(material->roughness);
    bsdf.smooth = material->roughness < SMOOTH_ROUGHNESS;
    bsdf.diffuse = material->base_color;
    if (material->metallic + material->specular + material->transmission > 0.0f)
        bsdf_add_gloss(scene, &bsdf, material, from_inside);
    bsdf.diffuse_chance = mean_component(bsdf.diffuse);

    float total = bsdf.diffuse_chance + bsdf.specular_chance + bsdf.thin_chance + bsdf.glass_chance;
    float scale = total > 0x1p-40f ? reciprocal(total) : 0.0f;
    bsdf.diffuse_chance *= scale;
    bsdf.specular_chance *= scale;
    bsdf.thin_chance *= scale;
    bsdf.glass_chance *= scale;
    return bsdf;
}

// Whether a light sample can add anything.
INLINE bool bsdf_spreads_light(const Bsdf *bsdf)
{
    return bsdf->diffuse_chance > 0.0f || !bsdf->smooth;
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
    float chance = reflects ? bsdf->specular_chance : bsdf->thin_chance;
    if (chance > 0.0f && !bsdf->smooth) {
        SpecularLobe lobe = {reflects ? bsdf->specular.f0 : bsdf->thin,
                             reflects ? bsdf->specular.f90 : bsdf->thin};
        float3 above = (float3)(wi.xy, magnitude(wi.z));
        add_scattering(&sum, specular_evaluate(&lobe, bsdf->alpha, bsdf->wo, above), chance);
    }
    if (bsdf->glass_chance > 0.0f && !bsdf->smooth_glass)
        add_scattering(&sum, glass_evaluate(&bsdf->glass, bsdf->alpha, bsdf->wo, wi),
                       bsdf->glass_chance);
    return sum;
}

// `choice.x` picks the lobe, and `choice.y` between reflection and refraction.
INLINE BsdfSample bsdf_sample(const Bsdf *bsdf, float2 u, float2 choice)
{
    BsdfSample sample = {(float3)(0.0f), (float3)(0.0f), 0.0f, false};
    bool glass = choice.x < bsdf->glass_chance;
    bool thin = choice.x < bsdf->glass_chance + bsdf->thin_chance;
    if (choice.x >= bsdf->glass_chance + bsdf->thin_chance + bsdf->specular_chance) {
        sample.wi = sample_cosine_hemisphere(u);
    } else {
        bool smooth = glass ? bsdf->smooth_glass : bsdf->smooth;
        float3 facet = (float3)(0.0f, 0.0f, 1.0f), weight;
        if (!smooth)
            facet = ggx_sample_visible(bsdf->alpha, bsdf->wo, u);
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
    Scattering scattering = bsdf_evaluate(bsdf, sample.wi);
    if (scattering.pdf > 0x1p-40f) {
        sample.weight = scattering.value * reciprocal(scattering.pdf);
        sample.pdf = scattering.pdf;
    }
    return sample;
}
