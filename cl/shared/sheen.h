// The sheen of fibres (Estevez and Kulla, "Production Friendly Microfacet Sheen BRDF", 2017), for
// kernels and for the table of its albedo.
#pragma once

#include "shared/exact_math.h"

// Below this the lobe is a rim too thin for its table.
#define LEAST_SHEEN_ROUGHNESS 0.1f

INLINE float sheen_alpha(float roughness)
{
    return squared(max_of(roughness, LEAST_SHEEN_ROUGHNESS));
}

INLINE float sheen_shadow_fit(float alpha, float x)
{
    float t = squared(1.0f - alpha);
    float knee = 1.0f + lerp(3.82987f, 3.32435f, t) *
                            power(max_of(x, 0x1p-20f), lerp(0.19823f, 0.16801f, t));
    return divide(lerp(21.5473f, 25.3245f, t), knee) + lerp(-1.97760f, -1.27393f, t) * x +
           lerp(-4.32054f, -4.85967f, t);
}

// Smith's Lambda.
INLINE float sheen_shadowing(float alpha, float cosine)
{
    float fit = sheen_shadow_fit(alpha, min_of(cosine, 1.0f - cosine));
    return exponential2(1.44269504f *
                        (cosine < 0.5f ? fit : 2.0f * sheen_shadow_fit(alpha, 0.5f) - fit));
}

// The BRDF times the cosine toward the light. `shadowing` is that of both directions, summed.
INLINE float sheen_reflectance(float alpha, float cos_view, float cos_half, float shadowing)
{
    float exponent = reciprocal(alpha);
    float density =
        (2.0f + exponent) * power(max_of(1.0f - cos_half * cos_half, 0x1p-20f), 0.5f * exponent);
    return divide(density, 8.0f * PI * cos_view * (1.0f + shadowing));
}
