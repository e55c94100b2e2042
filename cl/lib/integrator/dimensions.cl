// Which random number serves what. Their places are fixed, so a new use changes no other.
//
// The camera and each bounce have as many stages of four pairs as they need, numbered by `set`. Set
// 0 is drawn for every path and is laid out below. A feature that needs more takes the next set,
// and draws it with sampler_draw only where it is used.
#pragma once

#include "lib/math/sampler.cl"
#include "shared/frame_types.h"

#define STAGES_PER_SET 0x10000U
#if MAX_BOUNCES + MOST_FREE_EVENTS + 1 >= STAGES_PER_SET
#error "the stages of two sets overlap"
#endif

INLINE uint camera_stage(uint set)
{
    return set * STAGES_PER_SET;
}

INLINE uint bounce_stage(uint bounce, uint set)
{
    return set * STAGES_PER_SET + 1 + bounce;
}

// The camera's set 0.

INLINE float2 random_in_pixel(const SamplePairs *random)
{
    return (float2)(random->u.x, random->v.x);
}

INLINE float2 random_on_lens(const SamplePairs *random)
{
    return (float2)(random->u.y, random->v.y);
}

// The channel, and the place within its band.
INLINE float2 random_wavelength(const SamplePairs *random)
{
    return (float2)(random->u.z, random->v.z);
}

INLINE float random_time(const SamplePairs *random)
{
    return random->u.w;
}

INLINE float random_first_free_path(const SamplePairs *random)
{
    return random->v.w;
}

// The camera's set 1, for shaft.cl, is laid out as a bounce's set 0. Its lobe is a distance, and a
// choice among candidates.
#define SHAFT_SET 1

// So is that of each step of a random walk. In a medium, the lobe gives the next free path.
INLINE uint walk_stage(uint bounce, uint step)
{
    return bounce_stage(bounce, 1 + step);
}

// A bounce's set 0.

INLINE float2 random_on_light(const SamplePairs *random)
{
    return (float2)(random->u.x, random->v.x);
}

INLINE float2 random_direction(const SamplePairs *random)
{
    return (float2)(random->u.y, random->v.y);
}

// The portal sample or a lobe, and then reflection or refraction.
INLINE float2 random_lobe(const SamplePairs *random)
{
    return (float2)(random->u.z, random->v.z);
}

INLINE float random_light_choice(const SamplePairs *random)
{
    return random->u.w;
}

INLINE float random_roulette(const SamplePairs *random)
{
    return random->v.w;
}
