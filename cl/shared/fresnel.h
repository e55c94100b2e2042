// Fresnel factors, for kernels and for the tables that the host computes.
#pragma once

#include "shared/exact_math.h"

#define COAT_REFLECTANCE 0.04f // Head on.

INLINE float schlick_weight(float cosine)
{
    float rest = saturated(1.0f - cosine);
    return squared(squared(rest)) * rest;
}

INLINE float reflectance_at_normal(float eta)
{
    return squared(divide(eta - 1.0f, eta + 1.0f));
}

// `eta` is the far side's index of refraction over the near side's. Zero means total reflection.
INLINE float refracted_cosine(float cosine, float eta)
{
    return square_root(1.0f - divide(1.0f - cosine * cosine, eta * eta));
}

// The exact reflectance for unpolarised light.
INLINE float fresnel_dielectric(float cosine, float eta)
{
    float refracted = refracted_cosine(cosine, eta);
    if (refracted <= 0.0f)
        return 1.0f;
    float perpendicular = divide(cosine - eta * refracted, cosine + eta * refracted);
    float parallel = divide(eta * cosine - refracted, eta * cosine + refracted);
    return 0.5f * (squared(perpendicular) + squared(parallel));
}
