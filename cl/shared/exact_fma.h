// Fused multiply-add from plain operations, for drivers that would emulate it far more slowly. The
// results are those of the hardware, wherever no part overflows or falls among the denormals.
#pragma once

#include "shared/exact_math.h"

// What rounding took from `product`, which is a * b (Dekker, 1971). Halves of 12 bits multiply
// exactly.
INLINE float product_error_by_halves(float a, float b, float product)
{
    float a_high = float_from_bits(float_bits(a) & 0xfffff000U), a_low = a - a_high;
    float b_high = float_from_bits(float_bits(b) & 0xfffff000U), b_low = b - b_high;
    return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
}

// The same for `sum`, which is a + b (Knuth's two-sum).
INLINE float sum_error(float a, float b, float sum)
{
    float b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

// The small terms are rounded to odd, so that the last rounding is the only one that counts (Boldo
// and Melquiond, 2008).
INLINE float fma_by_parts(float a, float b, float c)
{
    float product = a * b, sum = product + c;
    float first = product_error_by_halves(a, b, product), second = sum_error(product, c, sum);
    float rest = first + second, lost = sum_error(first, second, rest);
    uint32_t bits = float_bits(rest);
    uint32_t odd = (bits - ((bits ^ float_bits(lost)) >> 31)) | 1;
    return sum + float_from_bits(lost != 0.0f ? odd : bits);
}

#ifdef ON_DEVICE
INLINE float multiply_add(float a, float b, float c)
{
#ifdef SOFTWARE_FMA
    return fma_by_parts(a, b, c);
#else
    return fma(a, b, c);
#endif
}

INLINE float product_error(float a, float b, float product)
{
#ifdef SOFTWARE_FMA
    return product_error_by_halves(a, b, product);
#else
    return fma(a, b, -product);
#endif
}
#endif
