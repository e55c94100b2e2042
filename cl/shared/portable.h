// The few words that differ between C11 and OpenCL C 1.2, so that one header serves both.
#pragma once

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#define ON_DEVICE

#pragma OPENCL FP_CONTRACT OFF

typedef uchar uint8_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef ulong uint64_t;

#define INLINE static inline __attribute__((always_inline))
// For the stages of a CPU's kernels, which build in half the time as separate functions.
#define OUT_OF_LINE static __attribute__((noinline))
#define ASSERT_SIZE(type, bytes) typedef char type##HasItsSize[sizeof(type) == (bytes) ? 1 : -1]
#define float_bits as_uint
#define float_from_bits as_float
#define count_bits popcount
#define GLOBAL __global

#else

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define INLINE static inline
#define ASSERT_SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), "size of " #type)
#define count_bits(bits) ((uint32_t)__builtin_popcount(bits))
#define GLOBAL

INLINE uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif

// Lets GPUs fetch a record 16 bytes at a time.
#define ALIGNED __attribute__((aligned(16)))

#define NO_INDEX 0xffffffffU
