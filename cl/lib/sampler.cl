// Owen-scrambled Sobol samples, as a pure function of seed, pixel, sample and dimension.
//
// Each pair of dimensions is the first two of Sobol's, shuffled and scrambled on its own
// (Burley, "Practical Hash-based Owen Scrambling", 2020). Four pairs are made at once.
#pragma once

#include "lib/vector.cl"

typedef struct {
    uint pixel_key;
    uint sample;
} Sampler;

// Four points of the unit square: pair i is (u[i], v[i]).
typedef struct {
    float4 u, v;
} SamplePairs;

INLINE uint4 reverse_bits(uint4 bits)
{
#ifdef __NV_CL_C_VERSION
    uint x, y, z, w;
    __asm__("brev.b32 %0, %1;" : "=r"(x) : "r"(bits.x));
    __asm__("brev.b32 %0, %1;" : "=r"(y) : "r"(bits.y));
    __asm__("brev.b32 %0, %1;" : "=r"(z) : "r"(bits.z));
    __asm__("brev.b32 %0, %1;" : "=r"(w) : "r"(bits.w));
    return (uint4)(x, y, z, w);
#else
    // With plain shifts and masks, LLVM emits an intrinsic that Oclgrind cannot run.
    bits = rotate(bits, (uint4)(16));
    bits = bitselect(bits << 8, bits >> 8, (uint4)(0x00ff00ffU));
    bits = bitselect(bits << 4, bits >> 4, (uint4)(0x0f0f0f0fU));
    bits = bitselect(bits << 2, bits >> 2, (uint4)(0x33333333U));
    return bitselect(bits << 1, bits >> 1, (uint4)(0x55555555U));
#endif
}

// A permutation in which each bit depends on the lower ones alone: Owen scrambling of a reversed
// number. Laine and Karras's construction, with Vegdahl's constants.
INLINE uint4 scramble_upward(uint4 bits, uint4 key)
{
    bits ^= bits * 0x3d20adeaU;
    bits += key;
    bits *= key >> 16 | 1U;
    bits ^= bits * 0x05526c56U;
    return bits ^ bits * 0x53a22864U;
}

// Sobol's second dimension, reversed. Its matrix is Pascal's triangle modulo 2.
INLINE uint4 sobol_second_reversed(uint4 index)
{
    index ^= index >> 16;
    index ^= (index & 0xff00ff00U) >> 8;
    index ^= (index & 0xf0f0f0f0U) >> 4;
    index ^= (index & 0xccccccccU) >> 2;
    return index ^ (index & 0xaaaaaaaaU) >> 1;
}

INLINE uint4 next_keys(uint4 keys)
{
    keys = (keys ^ keys >> 15) * 0x846ca68bU;
    return keys ^ keys >> 16;
}

INLINE float4 units_from_bits(uint4 bits)
{
    return convert_float4(as_int4(bits >> 8)) * 0x1p-24f;
}

INLINE Sampler sampler_start(uint seed, uint x, uint y, uint sample)
{
    Sampler sampler = {mix_bits(mix_bits(x | y << 16) + mix_bits(seed + 0x9e3779b9U)), sample};
    return sampler;
}

// Stage 0 is the camera's; stage n + 1 belongs to bounce n.
INLINE SamplePairs sampler_draw(Sampler sampler, uint stage)
{
    uint stage_key = mix_bits(sampler.pixel_key + stage * 0x9e3779b9U);
    uint4 order_keys =
        next_keys(stage_key * (uint4)(0x7feb352dU, 0x2c1b3c6dU, 0x297a2d39U, 0x85ebca6bU));
    uint4 u_keys = next_keys(order_keys + 0x68e31da4U);
    uint4 v_keys = next_keys(order_keys + 0xb5297a4dU);
    uint4 index = reverse_bits(scramble_upward(reverse_bits((uint4)(sampler.sample)), order_keys));
    SamplePairs pairs;
    pairs.u = units_from_bits(reverse_bits(scramble_upward(index, u_keys)));
    pairs.v = units_from_bits(reverse_bits(scramble_upward(sobol_second_reversed(index), v_keys)));
    return pairs;
}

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
