// Maps from the unit square to other domains.
#pragma once

#include "lib/math/basis.cl"

INLINE float2 sample_disk(float2 u)
{
    SineCosine angle = sine_cosine_of_turns(u.y);
    return (float2)(angle.cosine, angle.sine) * square_root(u.x);
}

INLINE float3 sample_cosine_hemisphere(float2 u)
{
    return (float3)(sample_disk(u), square_root(1.0f - u.x));
}

// Uniform over the part of the unit sphere above `lowest_z`.
INLINE float3 sample_spherical_cap(float2 u, float lowest_z)
{
    float z = 1.0f - u.x * (1.0f - lowest_z);
    SineCosine angle = sine_cosine_of_turns(u.y);
    return (float3)((float2)(angle.cosine, angle.sine) * square_root(1.0f - z * z), z);
}

// Uniform within a cone, however narrow. Its height is 1 - cos(half its angle).
INLINE float3 sample_cone(float3 axis, float height, float2 u)
{
    float drop = u.x * height;
    SineCosine angle = sine_cosine_of_turns(u.y);
    float2 across = (float2)(angle.cosine, angle.sine) * square_root(drop * (2.0f - drop));
    Basis basis = basis_around(axis);
    return normalized(from_local(&basis, (float3)(across, 1.0f - drop)));
}

INLINE float cone_pdf(float height)
{
    return divide(0.5f * INVERSE_PI, height);
}

// From the squared sine of half its angle.
INLINE float cone_height_of(float sine2)
{
    return divide(sine2, 1.0f + square_root(1.0f - sine2));
}

// Heitz, "A Low-Distortion Map Between Triangle and Square", 2019.
INLINE float2 sample_triangle(float2 u)
{
    return u.y > u.x ? (float2)(0.5f * u.x, u.y - 0.5f * u.x)
                     : (float2)(u.x - 0.5f * u.y, 0.5f * u.y);
}

// What is left of a random number that fell in [start, start + width), stretched to [0, 1).
INLINE float sample_remainder(float u, float start, float width)
{
    return clamp_to(divide(u - start, width), 0.0f, ONE_BELOW_ONE);
}
