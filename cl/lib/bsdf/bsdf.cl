// glTF's material as a sum of lobes, and its evaluation.
#pragma once

#include "lib/bsdf/coat.cl"
#include "lib/bsdf/diffuse.cl"
#include "lib/bsdf/glass.cl"
#include "lib/bsdf/sheen.cl"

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
INLINE bool bsdf_has_non_delta(const Bsdf *bsdf)
{
    return bsdf->diffuse_chance > 0.0f || bsdf->sheen_chance > 0.0f ||
           bsdf->translucent_chance > 0.0f || !bsdf->smooth || has_rough_coat(bsdf);
}

INLINE void add_lobe(BsdfEval *sum, BsdfEval lobe, float chance)
{
    sum->value += lobe.value;
    sum->pdf += lobe.pdf * chance;
}

// Leaves out the delta lobes.
INLINE BsdfEval bsdf_evaluate(const Bsdf *bsdf, float3 wi)
{
    BsdfEval sum = bsdf_eval_zero();
    if (magnitude(wi.z) < 0x1p-20f)
        return sum;
    bool reflects = wi.z > 0.0f;
    if (reflects)
        add_lobe(&sum, diffuse_evaluate(bsdf->diffuse, wi), bsdf->diffuse_chance);
    else if (HAS_FEATURE(FEATURE_TRANSLUCENCY))
        add_lobe(&sum, diffuse_evaluate(bsdf->translucent, wi), bsdf->translucent_chance);
    if (reflects && bsdf->sheen_chance > 0.0f)
        add_lobe(&sum, sheen_evaluate(&bsdf->sheen, bsdf->wo, wi), bsdf->sheen_chance);
    if (has_rough_coat(bsdf) && !bsdf_crosses(bsdf, wi))
        add_lobe(&sum, coat_evaluate(&bsdf->coat, wi), bsdf->coat_chance);
    float chance = reflects ? bsdf->specular_chance : bsdf->thin_chance;
    if (chance > 0.0f && !bsdf->smooth) {
        SpecularLobe lobe = {.f0 = reflects ? bsdf->specular.f0 : bsdf->thin,
                             .f90 = reflects ? bsdf->specular.f90 : bsdf->thin};
        float3 above = (float3)(wi.xy, magnitude(wi.z));
        add_lobe(&sum, specular_evaluate(&lobe, bsdf->alpha, bsdf->wo, above), chance);
    }
    if (bsdf->glass_chance > 0.0f && !bsdf->smooth_glass)
        add_lobe(&sum, glass_evaluate(&bsdf->glass, bsdf->wo, wi), bsdf->glass_chance);
    return sum;
}
