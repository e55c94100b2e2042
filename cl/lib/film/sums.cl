// Adding samples to a unit's result.
#pragma once

#include "lib/math/vector.cl"
#include "shared/frame_types.h"
#include "shared/radiance_sum.h"

// These sums do not depend on the order of their terms, so samples can be split in any way.
typedef struct {
    ulong red, green, blue, squares;
    uint dropped, clipped;
} PixelSum;

INLINE void pixel_add_sample(PixelSum *sum, const FrameConstants *frame, float3 radiance)
{
    if (!is_finite3(radiance)) {
        sum->dropped++;
        return;
    }
    sum->red = sum_add(sum->red, sum_term(radiance.x, 0));
    sum->green = sum_add(sum->green, sum_term(radiance.y, 0));
    sum->blue = sum_add(sum->blue, sum_term(radiance.z, 0));
    if (frame->layers & LAYER_BIT(LAYER_VARIANCE)) {
        float luminance = luminance_of(radiance.x, radiance.y, radiance.z);
        sum->squares = sum_add(sum->squares, sum_squared_term(luminance));
        sum->clipped += luminance > SUM_SQUARE_LIMIT;
    }
}

INLINE __global ulong *pixel_layer(__global UnitTally *tally, const FrameConstants *frame,
                                   uint index, uint layer)
{
    return (__global ulong *)(tally + 1) + (ulong)index * layer_offset(frame->layers, LAYER_COUNT) +
           layer_offset(frame->layers, layer);
}

// All but the colour and the variance.
INLINE void pixel_clear_layers(__global UnitTally *tally, const FrameConstants *frame, uint index)
{
    __global ulong *end = pixel_layer(tally, frame, index, LAYER_COUNT);
    for (__global ulong *sum = pixel_layer(tally, frame, index, LAYER_CATCHER); sum < end; sum++)
        *sum = 0;
}

INLINE ulong unit_steps(float value, float most)
{
    return (ulong)(int)(clamp_to(value, 0.0f, most) * UNIT_STEPS + 0.5f);
}

// To a layer of three channels, if there is that layer.
INLINE void pixel_add_steps(__global UnitTally *tally, const FrameConstants *frame, uint index,
                            uint layer, float3 value, float most)
{
    if (!(frame->layers & LAYER_BIT(layer)))
        return;
    __global ulong *sums = pixel_layer(tally, frame, index, layer);
    sums[0] += unit_steps(value.x, most);
    sums[1] += unit_steps(value.y, most);
    sums[2] += unit_steps(value.z, most);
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
    if (sum->clipped)
        atomic_add(&tally->clipped, sum->clipped);
}
