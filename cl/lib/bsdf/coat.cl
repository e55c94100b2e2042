// A clear coat: a dielectric's gloss, with a normal and a roughness of its own.
#pragma once

#include "lib/bsdf/specular.cl"

typedef struct {
    SpecularLobe gloss;
    Basis basis; // Within the shading frame.
    float3 wo;   // Within that basis.
    float alpha;
    bool smooth;
} CoatLobe;

// Returns its albedo.
INLINE float coat_create(const Scene *scene, CoatLobe *lobe, float weight, float roughness,
                         float3 normal, float3 wo)
{
    lobe->gloss.f0 = COAT_REFLECTANCE * weight;
    lobe->gloss.f90 = weight;
    lobe->basis = basis_around(normal);
    lobe->wo = to_local(&lobe->basis, wo);
    lobe->wo.z = max_of(lobe->wo.z, 0x1p-14f);
    lobe->alpha = squared(roughness);
    lobe->smooth = roughness < SMOOTH_ROUGHNESS;
    return specular_albedo(&lobe->gloss, ggx_albedo(scene, roughness, lobe->wo.z)).x;
}

INLINE BsdfEval coat_evaluate(const CoatLobe *lobe, float3 wi)
{
    wi = to_local(&lobe->basis, wi);
    return wi.z > 0x1p-20f ? specular_evaluate(&lobe->gloss, lobe->alpha, lobe->wo, wi)
                           : bsdf_eval_zero();
}

// Zero if the direction is below the coat.
INLINE float3 coat_sample(const CoatLobe *lobe, float2 u)
{
    float3 facet =
        lobe->smooth ? (float3)(0.0f, 0.0f, 1.0f) : ggx_sample_visible(lobe->alpha, lobe->wo, u);
    float3 wi = reflected(lobe->wo, facet);
    return wi.z > 0.0f ? from_local(&lobe->basis, wi) : 0.0f;
}
