// Lambertian scattering.
#pragma once

#include "lib/bsdf/lobe.cl"

INLINE BsdfEval diffuse_evaluate(float3 albedo, float3 wi)
{
    float pdf = magnitude(wi.z) * INVERSE_PI;
    return (BsdfEval){.value = albedo * pdf, .pdf = pdf};
}
