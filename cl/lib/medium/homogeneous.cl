// Media that are the same throughout.
//
// One channel, chosen with a chance p in proportion to the path's colour, samples the distance by
// its scattering s. With the transmittance T, the weights follow by the balance heuristic:
//
//   s T(t) / sum(p s exp(-s t))   for a collision at t,
//   T(d) / sum(p exp(-s d))       for getting through a distance d.
#pragma once

#include "lib/math/sampling.cl"
#include "lib/medium/span.cl"

INLINE float3 channel_chances(float3 color)
{
    float total = color.x + color.y + color.z;
    return total > 0x1p-100f ? color * reciprocal(total) : 0.333333333f;
}

// FAR_AWAY for a channel that does not scatter.
INLINE float sample_free_path(__global const Material *material, float3 chances, float u)
{
    uint channel = u < chances.x ? 0 : u < chances.x + chances.y || chances.z == 0.0f ? 1 : 2;
    float below = component((float3)(0.0f, chances.x, chances.x + chances.y), channel);
    float rate = component(medium_scattering(material), channel);
    float rest = sample_remainder(u, below, max_of(component(chances, channel), 0x1p-24f));
    return rate > 0x1p-60f ? divide(sample_depth(rest), rate) : FAR_AWAY;
}

INLINE float3 homogeneous_transmittance(__global const Material *material, float distance)
{
    return exponential3(-medium_extinction(material) * distance);
}

INLINE float3 free_path_weight(__global const Material *material, float3 chances, float distance,
                               bool collides)
{
    float3 scattering = medium_scattering(material), factor = collides ? scattering : 1.0f;
    float pdf = dot3(chances, factor * exponential3(-scattering * distance));
    return pdf > 0x1p-100f
               ? factor * homogeneous_transmittance(material, distance) * reciprocal(pdf)
               : 0.0f;
}

// The integral of the transmittance over a distance.
INLINE float attenuated_length(float extinction, float distance)
{
    float depth = extinction * distance;
    return depth < 0.01f ? distance * (1.0f - 0.5f * depth)
                         : divide(1.0f - exponential(-depth), extinction);
}

INLINE float3 homogeneous_emission(__global const Material *material, float distance)
{
    float3 extinction = medium_extinction(material);
    return LOAD3(material->medium.emission) * (float3)(attenuated_length(extinction.x, distance),
                                                       attenuated_length(extinction.y, distance),
                                                       attenuated_length(extinction.z, distance));
}
