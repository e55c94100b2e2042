// Reflection and refraction at the boundary of a solid (Walter et al., 2007).
#pragma once

#include "lib/bsdf/ggx.cl"

typedef struct {
    float weight;
    float eta;   // The far side's index of refraction over the viewer's side's.
    float3 tint; // Of refracted light.
    float3 f0;   // The exact Fresnel curve is stretched to run from f0 to f90.
    float f90;
    float alpha;
} GlassLobe;

INLINE float3 glass_reflectance(const GlassLobe *lobe, float cosine)
{
    float exact = fresnel_dielectric(cosine, lobe->eta);
    float at_normal = reflectance_at_normal(lobe->eta);
    float3 stretched =
        lerp3(lobe->f0, lobe->f90, sample_remainder(exact, at_normal, 1 - at_normal));
    return exact < 1.0f ? stretched : 1.0f;
}

// Radiance spreads over a wider cone as it enters the thinner medium, hence the square of eta.
INLINE float3 glass_transmittance(const GlassLobe *lobe)
{
    return lobe->tint * divide(lobe->weight, squared(lobe->eta));
}

INLINE BsdfEval glass_evaluate(const GlassLobe *lobe, float3 wo, float3 wi)
{
    float2 alpha = lobe->alpha;
    bool reflects = wi.z > 0.0f;
    float3 half_vector = normalized(wo + wi * (reflects ? 1.0f : lobe->eta));
    half_vector = half_vector.z < 0.0f ? -half_vector : half_vector;
    float cos_out = dot3(wo, half_vector), cos_in = dot3(wi, half_vector);
    if (cos_out <= 0.0f || (cos_in > 0.0f) != reflects)
        return bsdf_eval_zero();

    float3 reflectance = glass_reflectance(lobe, cos_out);
    float chance = max_component(reflectance);
    float density = ggx_visible_density(alpha, wo, half_vector);
    BsdfEval result;
    if (reflects) {
        result.pdf = 0.25f * density * chance;
        result.value = reflectance * (0.25f * density * lobe->weight);
    } else {
        float denominator = max_of(squared(cos_out + lobe->eta * cos_in), 0x1p-40f);
        float jacobian = divide(-cos_in * squared(lobe->eta), denominator);
        result.pdf = density * cos_out * jacobian * (1.0f - chance);
        result.value = glass_transmittance(lobe) * result.pdf;
    }
    result.value *= ggx_shadowing(alpha, wo, wi);
    return result;
}

// Scatters off one facet. Sets `weight` as for a smooth surface, and tells whether it refracted.
INLINE bool glass_scatter(const GlassLobe *lobe, float3 wo, float3 facet, float u, float3 *wi,
                          float3 *weight)
{
    float cosine = dot3(wo, facet);
    float3 reflectance = glass_reflectance(lobe, cosine);
    float chance = max_component(reflectance);
    if (u < chance) {
        *wi = reflected(wo, facet);
        *weight = reflectance * divide(lobe->weight, chance);
        return false;
    }
    float inverse_eta = reciprocal(lobe->eta);
    *wi = facet * (cosine * inverse_eta - refracted_cosine(cosine, lobe->eta)) - wo * inverse_eta;
    *weight = glass_transmittance(lobe);
    return true;
}
