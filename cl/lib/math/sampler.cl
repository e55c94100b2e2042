// Owen-scrambled Sobol samples, as a pure function of seed, pixel, sample and dimension.
//
// Each pair of dimensions is the first two of Sobol's, shuffled and scrambled on its own
// (Burley, "Practical Hash-based Owen Scrambling", 2020). Four pairs are made at once.
#pragma once

#include "lib/math/simd.cl"

// Four words, one for each pair, for each of the draws that are made at once.
#if SIMD_WIDTH > 1
#define DRAWS_AT_ONCE 4
typedef uint16 Words;
#define FOR_ALL_DRAWS(four) (Words)(four, four, four, four)
#define FOR_ALL_PAIRS(each)                                                                        \
    (Words)((uint4)((each)[0]), (uint4)((each)[1]), (uint4)((each)[2]), (uint4)((each)[3]))
#define words_to_floats(words) convert_float16(as_int16(words))
typedef float16 Units;
#else
#define DRAWS_AT_ONCE 1
typedef uint4 Words;
#define FOR_ALL_DRAWS(four) (four)
#define FOR_ALL_PAIRS(each) (Words)((each)[0])
#define words_to_floats(words) convert_float4(as_int4(words))
typedef float4 Units;
#endif

typedef struct {
    uint pixel_key;
    uint sample;
} Sampler;

// Four points of the unit square: pair i is (u[i], v[i]).
typedef struct {
    float4 u, v;
} SamplePairs;

INLINE Words reverse_bits(Words bits)
{
#if defined(__NV_CL_C_VERSION) && DRAWS_AT_ONCE == 1
    uint x, y, z, w;
    __asm__("brev.b32 %0, %1;" : "=r"(x) : "r"(bits.x));
    __asm__("brev.b32 %0, %1;" : "=r"(y) : "r"(bits.y));
    __asm__("brev.b32 %0, %1;" : "=r"(z) : "r"(bits.z));
    __asm__("brev.b32 %0, %1;" : "=r"(w) : "r"(bits.w));
    return (Words)(x, y, z, w);
#else
    // With plain shifts and masks, LLVM emits an intrinsic that Oclgrind cannot run.
    bits = rotate(bits, (Words)(16));
    bits = bitselect(bits << 8, bits >> 8, (Words)(0x00ff00ffU));
    bits = bitselect(bits << 4, bits >> 4, (Words)(0x0f0f0f0fU));
    bits = bitselect(bits << 2, bits >> 2, (Words)(0x33333333U));
    return bitselect(bits << 1, bits >> 1, (Words)(0x55555555U));
#endif
}

// A permutation in which each bit depends on the lower ones alone: Owen scrambling of a reversed
// number. Laine and Karras's construction, with Vegdahl's constants.
INLINE Words laine_karras_permutation(Words bits, Words key)
{
    bits ^= bits * 0x3d20adeaU;
    bits += key;
    bits *= key >> 16 | 1U;
    bits ^= bits * 0x05526c56U;
    return bits ^ bits * 0x53a22864U;
}

// Sobol's second dimension, reversed. Its matrix is Pascal's triangle modulo 2.
INLINE Words sobol_second_reversed(Words index)
{
    index ^= index >> 16;
    index ^= (index & 0xff00ff00U) >> 8;
    index ^= (index & 0xf0f0f0f0U) >> 4;
    index ^= (index & 0xccccccccU) >> 2;
    return index ^ (index & 0xaaaaaaaaU) >> 1;
}

INLINE Words next_keys(Words keys)
{
    keys = (keys ^ keys >> 15) * 0x846ca68bU;
    return keys ^ keys >> 16;
}

INLINE Units units_from_bits(Words bits)
{
    return words_to_floats(bits >> 8) * 0x1p-24f;
}

INLINE Sampler sampler_start(uint seed, uint x, uint y, uint sample)
{
    uint pixel_key = mix_bits(mix_bits(x | y << 16) + mix_bits(seed + 0x9e3779b9U));
    return (Sampler){.pixel_key = pixel_key, .sample = sample};
}

// A stage is a set of four pairs; integrator/dimensions.cl hands them out. The factor is odd and
// the hash is a permutation, so no two stages of a pixel share a key.
INLINE uint sampler_stage_key(Sampler sampler, uint stage)
{
    return mix_bits(sampler.pixel_key + stage * 0x9e3779b9U);
}

INLINE void sampler_draw_several(const uint stage_keys[DRAWS_AT_ONCE],
                                 const uint samples[DRAWS_AT_ONCE],
                                 SamplePairs pairs[DRAWS_AT_ONCE])
{
    const uint4 factors = (uint4)(0x7feb352dU, 0x2c1b3c6dU, 0x297a2d39U, 0x85ebca6bU);
    Words order_keys = next_keys(FOR_ALL_PAIRS(stage_keys) * FOR_ALL_DRAWS(factors));
    Words u_keys = next_keys(order_keys + 0x68e31da4U);
    Words v_keys = next_keys(order_keys + 0xb5297a4dU);
    Words reversed = reverse_bits(FOR_ALL_PAIRS(samples));
    Words index = reverse_bits(laine_karras_permutation(reversed, order_keys));
    Units u = units_from_bits(reverse_bits(laine_karras_permutation(index, u_keys)));
    Units v = units_from_bits(
        reverse_bits(laine_karras_permutation(sobol_second_reversed(index), v_keys)));
#pragma unroll
    for (int draw = 0; draw < DRAWS_AT_ONCE; draw++)
        pairs[draw] = (SamplePairs){.u = ((float4 *)&u)[draw], .v = ((float4 *)&v)[draw]};
}

INLINE SamplePairs sampler_draw(Sampler sampler, uint stage)
{
    uint stage_keys[DRAWS_AT_ONCE] = {sampler_stage_key(sampler, stage)};
    uint samples[DRAWS_AT_ONCE] = {sampler.sample};
    SamplePairs pairs[DRAWS_AT_ONCE];
    sampler_draw_several(stage_keys, samples, pairs);
    return pairs[0];
}
