// The GGX distribution with height-correlated masking (Heitz, 2014).
#pragma once

#include "lib/bsdf/lobe.cl"

INLINE float ggx_distribution(float2 alpha, float3 half_vector)
{
    float area = alpha.x * alpha.y;
    float3 stretched = half_vector * (float3)(alpha.y, alpha.x, area);
    return INVERSE_PI * area * squared(divide(area, dot3(stretched, stretched)));
}

// |w.z| (1 + 2 Lambda(w)): the form in which Smith's masking terms are simplest.
INLINE float ggx_stretch(float2 alpha, float3 w)
{
    return length3(w * (float3)(alpha, 1.0f));
}

// The density of visible normals, over dot(wo, half_vector).
INLINE float ggx_visible_density(float2 alpha, float3 wo, float3 half_vector)
{
    return divide(2.0f * ggx_distribution(alpha, half_vector), wo.z + ggx_stretch(alpha, wo));
}

// G2(wo, wi) / G1(wo): the chance that light also gets past the microsurface toward `wi`.
INLINE float ggx_shadowing(float2 alpha, float3 wo, float3 wi)
{
    float stretch = ggx_stretch(alpha, wo), cosine = magnitude(wi.z);
    return divide(cosine * (wo.z + stretch), wo.z * ggx_stretch(alpha, wi) + cosine * stretch);
}

// Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023.
INLINE float3 ggx_sample_visible(float2 alpha, float3 wo, float2 u)
{
    float3 view = normalized(wo * (float3)(alpha, 1.0f));
    return normalized((sample_spherical_cap(u, -view.z) + view) * (float3)(alpha, 1.0f));
}
