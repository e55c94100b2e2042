// Weights on the light that a path finds.
//
// Light reaches a point by two techniques: a light sample with density p_light, and a scattered ray
// with density p_bsdf that hits an emitter or the sky. Each is weighted by Veach's power heuristic,
// p_own^2 / (p_own^2 + p_other^2), so the two weights of a direction sum to one.
#pragma once

#include "lib/math/vector.cl"
#include "shared/frame_types.h"

// An own density of zero marks a sample that the other technique cannot make.
INLINE float power_heuristic(float own_pdf, float other_pdf)
{
    if (!(own_pdf > 0.0f))
        return 1.0f;
    float ratio = min_of(divide(other_pdf, own_pdf), 0x1p30f);
    return reciprocal(1.0f + squared(ratio));
}

// The user's clamp on light that has scattered more than once. It is biased.
INLINE float3 clamped_light(const FrameConstants *frame, float3 light, uint scatterings)
{
    float peak = max_component(light);
    return scatterings > 1 && peak > frame->clamp ? light * divide(frame->clamp, peak) : light;
}
