// GGX reflection with Schlick's Fresnel factor: metals, and the gloss on dielectrics.
// Mirrored through the surface it is also glTF's transmission through a thin wall.
#pragma once

#include "lib/bsdf/albedo.cl"
#include "lib/bsdf/ggx.cl"

typedef struct {
    float3 f0, f90;
} SpecularLobe;

INLINE float3 specular_fresnel(const SpecularLobe *lobe, float cosine)
{
    return lerp3(lobe->f0, lobe->f90, schlick_weight(cosine));
}

INLINE float3 specular_albedo(const SpecularLobe *lobe, GgxAlbedo albedo)
{
    return lobe->f0 * (albedo.total - albedo.schlick) + lobe->f90 * albedo.schlick;
}

// Needs wi.z > 0.
INLINE BsdfEval specular_evaluate(const SpecularLobe *lobe, float2 alpha, float3 wo, float3 wi)
{
    float3 half_vector = normalized(wo + wi);
    BsdfEval result;
    result.pdf = 0.25f * ggx_visible_density(alpha, wo, half_vector);
    result.value =
        specular_fresnel(lobe, dot3(wo, half_vector)) * (result.pdf * ggx_shadowing(alpha, wo, wi));
    return result;
}
