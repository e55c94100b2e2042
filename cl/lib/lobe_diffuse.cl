// Lambertian scattering.
#pragma once

#include "lib/ggx.cl"

INLINE Scattering diffuse_evaluate(float3 albedo, float3 wi)
{
    float pdf = magnitude(wi.z) * INVERSE_PI;
    Scattering result = {albedo * pdf, pdf};
    return result;
}
