// What a pixel sums. Films store these numbers and this order; docs/formats.md gives the scales.
#pragma once

#include "shared/portable.h"

#define MOST_LIGHT_GROUPS 8

enum {
    LAYER_COLOR,
    LAYER_VARIANCE,
    LAYER_ALPHA, // Only in films of the first release, in which glass is opaque.
    LAYER_ALBEDO,
    LAYER_NORMAL,
    LAYER_DEPTH,
    LAYER_OBJECT,
    LAYER_MATERIAL,
    LAYER_SAMPLES,      // The number of samples, which needs no channel.
    LAYER_TRANSPARENCY, // The share of the background that shows.
    LAYER_GUIDE_ALBEDO, // For the denoiser.
    LAYER_GUIDE_NORMAL,
    LAYER_MOTION,
    LAYER_OBJECT_MATTES,
    LAYER_MATERIAL_MATTES,
    LAYER_CATCHER, // The background behind a shadow catcher; white if that is left out.
    LAYER_CATCHER_LIT,
    LAYER_CATCHER_UNSHADOWED,
    LAYER_EMISSION, // The five components, by what happens first on a path.
    LAYER_DIFFUSE,
    LAYER_SPECULAR,
    LAYER_TRANSMISSION,
    LAYER_VOLUME,
    LAYER_LIGHT_GROUP, // The first, which is the environment's.
    LAYER_COUNT = LAYER_LIGHT_GROUP + MOST_LIGHT_GROUPS
};

#define LAYER_BIT(layer) (1U << (layer))
#define LAYER_RUN(first, end) (LAYER_BIT(end) - LAYER_BIT(first))

// With either, the colour leaves the background out.
#define BACKGROUND_LAYERS (LAYER_BIT(LAYER_ALPHA) | LAYER_BIT(LAYER_TRANSPARENCY))
#define GUIDE_LAYERS LAYER_RUN(LAYER_GUIDE_ALBEDO, LAYER_MOTION)
#define MATTE_LAYERS LAYER_RUN(LAYER_OBJECT_MATTES, LAYER_CATCHER)
#define CATCHER_LAYERS LAYER_RUN(LAYER_CATCHER, LAYER_EMISSION)
#define LIGHT_GROUP_LAYERS LAYER_RUN(LAYER_LIGHT_GROUP, LAYER_COUNT)

// Those that describe what a camera ray hits. They need FEATURE_FIRST_HITS.
#define FIRST_HIT_LAYERS LAYER_RUN(LAYER_ALPHA, LAYER_CATCHER)
// Of those, the ones that the ray through the pixel's centre gives, along with sample 0.
#define CENTER_LAYERS (LAYER_RUN(LAYER_DEPTH, LAYER_SAMPLES) | LAYER_BIT(LAYER_MOTION))
// Those that paths add to. They need FEATURE_PASSES.
#define PATH_LAYERS (LAYER_BIT(LAYER_TRANSPARENCY) | LAYER_RUN(LAYER_CATCHER, LAYER_COUNT))
// Sums as in radiance_sum.h. Their channels come first, and those of the mattes last.
#define RADIANCE_LAYERS                                                                            \
    (LAYER_RUN(LAYER_COLOR, LAYER_ALPHA) | LAYER_RUN(LAYER_CATCHER, LAYER_COUNT))

#define UNIT_STEPS 0x1p24f // Of the other layers, in 1.
#define MATTE_CHANNELS 9   // See matte.h.
#define MOST_RADIANCE_CHANNELS 52
#define MOST_FILM_CHANNELS 93

INLINE uint32_t layer_channels(uint32_t layers)
{
    const uint32_t triples = LAYER_BIT(LAYER_COLOR) | LAYER_RUN(LAYER_ALBEDO, LAYER_DEPTH) |
                             LAYER_RUN(LAYER_TRANSPARENCY, LAYER_MOTION) |
                             LAYER_RUN(LAYER_CATCHER, LAYER_COUNT);
    return count_bits(layers) + 2 * count_bits(layers & triples) +
           3 * (layers >> LAYER_MOTION & 1) +
           (MATTE_CHANNELS - 1) * count_bits(layers & MATTE_LAYERS);
}

// A layer's first channel; for LAYER_COUNT, the number of channels.
INLINE uint32_t layer_offset(uint32_t layers, uint32_t layer)
{
    uint32_t before = LAYER_BIT(layer) - 1;
    before = RADIANCE_LAYERS >> layer & 1 ? before & RADIANCE_LAYERS : before | RADIANCE_LAYERS;
    return layer_channels((layers | LAYER_BIT(LAYER_COLOR)) & before);
}

// The float4s in which a sample collects its light for these layers: see film/passes.cl.
#define FIXED_PASSES 3
#define MOST_PASSES (FIXED_PASSES + LAYER_COUNT - LAYER_CATCHER)

INLINE uint32_t pass_count(uint32_t layers)
{
    return layers & PATH_LAYERS ? FIXED_PASSES + count_bits(layers >> LAYER_CATCHER) : 0;
}
