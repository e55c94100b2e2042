// Adding samples, in fixed point, to a unit's result.
#pragma once

#include "shared/exact_math.h"
#include "shared/frame_types.h"

// Integer sums do not depend on the order of their terms, so samples can be split in any way.
typedef struct {
    ulong red, green, blue, squares;
    uint dropped;
} PixelSum;

INLINE ulong add_steps(ulong sum, float steps)
{
    return add_sat(sum, (ulong)(long)(clamp_to(steps, 0.0f, 0x1p62f) + 0.5f));
}

INLINE void pixel_add_sample(PixelSum *sum, const FrameConstants *frame, float3 radiance)
{
    if (!is_finite(radiance.x) || !is_finite(radiance.y) || !is_finite(radiance.z)) {
        sum->dropped++;
        return;
    }
    sum->red = add_steps(sum->red, radiance.x * frame->film_scale);
    sum->green = add_steps(sum->green, radiance.y * frame->film_scale);
    sum->blue = add_steps(sum->blue, radiance.z * frame->film_scale);
    if (frame->layers & LAYER_BIT(LAYER_VARIANCE)) {
        float steps = luminance_of(radiance.x, radiance.y, radiance.z) * frame->film_scale;
        sum->squares =
            add_steps(sum->squares, squared(min_of(steps, 0x1p62f) * SQUARED_STEPS_FACTOR));
    }
}

INLINE __global ulong *pixel_layer(__global UnitTally *tally, const FrameConstants *frame,
                                   uint index, int layer)
{
    return (__global ulong *)(tally + 1) + (ulong)index * layer_offset(frame->layers, LAYER_COUNT) +
           layer_offset(frame->layers, layer);
}

INLINE PixelSum pixel_load(__global UnitTally *tally, const FrameConstants *frame, uint index)
{
    __global const ulong *channels = pixel_layer(tally, frame, index, LAYER_COLOR);
    PixelSum sum = {.red = channels[0],
                    .green = channels[1],
                    .blue = channels[2],
                    .squares = frame->layers & LAYER_BIT(LAYER_VARIANCE) ? channels[3] : 0};
    return sum;
}

INLINE void pixel_store(__global UnitTally *tally, const FrameConstants *frame, uint index,
                        const PixelSum *sum)
{
    __global ulong *channels = pixel_layer(tally, frame, index, LAYER_COLOR);
    channels[0] = sum->red;
    channels[1] = sum->green;
    channels[2] = sum->blue;
    if (frame->layers & LAYER_BIT(LAYER_VARIANCE))
        channels[3] = sum->squares;
    if (sum->dropped)
        atomic_add(&tally->dropped, sum->dropped);
}
