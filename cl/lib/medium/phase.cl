// Henyey and Greenstein's phase function. It is sampled exactly, so it is also the density.
#pragma once

#include "lib/math/basis.cl"

// `cosine` is that of the angle by which light turns, and `g` is the mean of it.
INLINE float phase_value(float g, float cosine)
{
    float base = max_of(1.0f + g * g - 2.0f * g * cosine, 0x1p-20f);
    return divide(0.25f * INVERSE_PI * (1.0f - g * g), base * square_root(base));
}

// The usual inverse, multiplied out so that it does not divide by g.
INLINE float3 phase_sample(float g, float3 direction, float2 u)
{
    float s = 2.0f * u.x - 1.0f;
    float series = s + g * (0.5f * (s * s + 3.0f) + g * (s + 0.5f * g * (s * s - 1.0f)));
    float cosine = clamp_to(divide(series, squared(1.0f + g * s)), -1.0f, 1.0f);
    SineCosine angle = sine_cosine_of_turns(u.y);
    float2 across = (float2)(angle.cosine, angle.sine) * square_root(1.0f - cosine * cosine);
    Basis basis = basis_around(direction);
    return normalized(from_local(&basis, (float3)(across, cosine)));
}
