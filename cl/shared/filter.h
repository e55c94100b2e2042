// Pixel filters. Samples are placed with the filter's density, so all have the same weight and none
// belongs to two pixels (Ernst et al., "Filter Importance Sampling", 2006).
#pragma once

#include "shared/exact_math.h"
#include "shared/frame_types.h"

// From the pixel's centre, in radii of the filter.
typedef struct {
    float x, y;
} FilterOffset;

INLINE float sample_tent(float u)
{
    return u < 0.5f ? square_root(2.0f * u) - 1.0f : 1.0f - square_root(2.0f - 2.0f * u);
}

// Newton's method on the window's integral, from the logistic curve that is nearest to it.
INLINE float sample_blackman_harris(float u)
{
    const float first = 0.48829f / 0.35875f, second = 0.14128f / 0.35875f,
                third = 0.01168f / 0.35875f;
    u = clamp_to(u, 0x1p-16f, 1.0f - 0x1p-16f);
    float x = clamp_to(0.115f * logarithm2(divide(u, 1.0f - u)), -0.75f, 0.75f);
    for (int step = 0; step < 3; step++) {
        SineCosine angle = sine_cosine_of_turns(0.5f * x);
        float cosine = angle.cosine, cosine2 = 2.0f * cosine * cosine - 1.0f;
        float density =
            1.0f + first * cosine + second * cosine2 + third * cosine * (2.0f * cosine2 - 1.0f);
        float waves = first + second * cosine + third * (2.0f * cosine2 + 1.0f) * 0.333333333f;
        float excess = x + angle.sine * waves * INVERSE_PI - (2.0f * u - 1.0f);
        x = clamp_to(x - clamp_to(divide(excess, max_of(density, 0.001f)), -0.1f, 0.1f), -1.0f,
                     1.0f);
    }
    return x;
}

INLINE FilterOffset sample_filter(uint32_t filter, float u, float v)
{
    FilterOffset offset = {.x = 2.0f * u - 1.0f, .y = 2.0f * v - 1.0f};
    if (filter == FILTER_TENT) {
        offset.x = sample_tent(u);
        offset.y = sample_tent(v);
    } else if (filter == FILTER_BLACKMAN_HARRIS) {
        offset.x = sample_blackman_harris(u);
        offset.y = sample_blackman_harris(v);
    } else if (filter == FILTER_GAUSSIAN) {
        // Box and Muller's method. The radius is 3 standard deviations, which hold this share.
        const float inside = 0.988891f;
        float distance = square_root(-2.0f / 9 * LN_2 * logarithm2(1.0f - inside * u));
        SineCosine angle = sine_cosine_of_turns(v);
        offset.x = distance * angle.cosine;
        offset.y = distance * angle.sine;
    }
    return offset;
}
