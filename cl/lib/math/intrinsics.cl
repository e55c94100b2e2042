// Operations on the lanes of a CPU's vectors: single instructions on x86, and portable elsewhere.
#pragma once

#include "shared/exact_math.h"

// Each lane's sign bit.
INLINE uint lane_mask8(int8 lanes)
{
#ifdef __AVX__
    return __builtin_ia32_movmskps256(as_float8(lanes));
#else
    int8 bits = lanes >> 31 & (int8)(1, 2, 4, 8, 16, 32, 64, 128);
    int4 halves = bits.lo | bits.hi;
    return halves.x | halves.y | halves.z | halves.w;
#endif
}

INLINE uint lane_mask4(int4 lanes)
{
#ifdef __SSE__
    return __builtin_ia32_movmskps(as_float4(lanes));
#else
    int4 bits = lanes >> 31 & (int4)(1, 2, 4, 8);
    return bits.x | bits.y | bits.z | bits.w;
#endif
}

INLINE uint lowest_lane(uint mask)
{
#ifdef __SSE__
    return __builtin_ctz(mask);
#else
    return 31 - clz(mask & -mask);
#endif
}

// Plain selections become single instructions; fmin and fmax must also look for NaNs.
#define LANE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LANE_MAX(a, b) ((a) > (b) ? (a) : (b))

// Only the low three bits of each index count.
INLINE int8 lanes_permuted(int8 values, int8 indices)
{
#ifdef __AVX2__
    return __builtin_ia32_permvarsi256(values, indices);
#else
    return as_int8(shuffle(as_uint8(values), as_uint8(indices) & 7U));
#endif
}

INLINE int8 lanes_exchanged(int8 own, int8 partner, int8 takes_less)
{
    return takes_less ? LANE_MIN(own, partner) : LANE_MAX(own, partner);
}

// The greatest first, by Batcher's bitonic network.
INLINE int8 lanes_sorted(int8 keys)
{
    const int8 odd = (int8)(0, -1, 0, -1, 0, -1, 0, -1), pairs = (int8)(0, 0, -1, -1, 0, 0, -1, -1);
    keys = lanes_exchanged(keys, keys.s10325476, odd);
    keys = lanes_exchanged(keys, keys.s32107654, pairs);
    keys = lanes_exchanged(keys, keys.s10325476, odd);
    keys = lanes_exchanged(keys, keys.s76543210, (int8)(0, 0, 0, 0, -1, -1, -1, -1));
    keys = lanes_exchanged(keys, keys.s23016745, pairs);
    return lanes_exchanged(keys, keys.s10325476, odd);
}

INLINE void prefetch_record(__global const void *record, uint bytes)
{
#ifdef __SSE__
#pragma unroll
    for (uint offset = 0; offset < bytes; offset += 64)
        // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenCL 1.2 cannot cast address spaces.
        __builtin_prefetch((const void *)((size_t)record + offset));
#endif
}

// The address need not be aligned. Some drivers' vstore8 goes lane by lane.
INLINE void store_lanes(int8 lanes, void *address)
{
    typedef int8 __attribute__((aligned(4), may_alias)) LooseLanes;
    *(LooseLanes *)address = lanes;
}

INLINE float4 reciprocal4(float4 values)
{
#ifdef INEXACT_DIVIDE_AND_SQRT
    return (float4)(reciprocal(values.x), reciprocal(values.y), reciprocal(values.z),
                    reciprocal(values.w));
#else
    return 1.0f / values;
#endif
}
