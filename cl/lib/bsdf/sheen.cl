// The sheen of cloth.
#pragma once

#include "lib/bsdf/albedo.cl"
#include "shared/sheen.h"

typedef struct {
    float3 color;
    float alpha, view_shadowing;
} SheenLobe;

// Returns the albedo of a white one.
INLINE float sheen_create(const Scene *scene, SheenLobe *lobe, float3 color, float roughness,
                          float cosine)
{
    float albedo = table_lookup(scene, TABLE_SHEEN_ALBEDO, SHEEN_TABLE_SIZE,
                                max_of(roughness, LEAST_SHEEN_ROUGHNESS), square_root(cosine));
    // The published fit reflects more than all light at grazing angles.
    lobe->color = color * reciprocal(max_of(albedo, 1.0f));
    lobe->alpha = sheen_alpha(roughness);
    lobe->view_shadowing = sheen_shadowing(lobe->alpha, cosine);
    return min_of(albedo, 1.0f);
}

// Needs wi.z > 0.
INLINE BsdfEval sheen_evaluate(const SheenLobe *lobe, float3 wo, float3 wi)
{
    float shadowing = lobe->view_shadowing + sheen_shadowing(lobe->alpha, wi.z);
    float reflectance = sheen_reflectance(lobe->alpha, wo.z, normalized(wo + wi).z, shadowing);
    return (BsdfEval){.value = lobe->color * reflectance, .pdf = 0.5f * INVERSE_PI};
}

// Its light lies toward the horizon, where a cosine distribution would seldom look.
INLINE float3 sheen_sample(float2 u)
{
    return sample_spherical_cap(u, 0.0f);
}
