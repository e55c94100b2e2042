// Sums of radiance that depend neither on the order of their terms nor on any scale (after Demmel
// and Nguyen, "Parallel Reproducible Summation", 2015).
//
// A number is written in digits of 20 bits, whose places are fixed. A sum keeps two totals: that of
// the highest place that any term has reached, and that of the place below. Nothing is carried
// between them, so it does not matter when the highest place is reached. What is dropped of a term
// is under 2^-20 of the largest, which in up to 2^20 samples is less than the pixel's noise.
#pragma once

#include "shared/portable.h"

#define SUM_DIGIT_BITS 20
#define SUM_PLACES 16
// The digit of place p counts in units of 2^(20 p - 171).
#define SUM_LOWEST_EXPONENT (-171)

// One word holds the place, the upper total and the lower total, in 4, 30 and 30 bits.
#define SUM_TOTAL_BITS 30
#define SUM_TOTAL_MASK (((uint64_t)1 << SUM_TOTAL_BITS) - 1)
#define SUM_MOST_TERMS (1U << (SUM_TOTAL_BITS - SUM_DIGIT_BITS))

INLINE uint32_t sum_place(uint64_t sum)
{
    return (uint32_t)(sum >> 2 * SUM_TOTAL_BITS);
}

INLINE uint64_t sum_upper(uint64_t sum)
{
    return sum >> SUM_TOTAL_BITS & SUM_TOTAL_MASK;
}

INLINE uint64_t sum_lower(uint64_t sum)
{
    return sum & SUM_TOTAL_MASK;
}

INLINE uint64_t sum_make(uint32_t place, uint64_t upper, uint64_t lower)
{
    return (uint64_t)place << 2 * SUM_TOTAL_BITS | upper << SUM_TOTAL_BITS | lower;
}

// A sum of one term: `value`, which is finite, times 2 to the power `shift`. A term above the
// highest place is clipped.
INLINE uint64_t sum_term(float value, int32_t shift)
{
    const int32_t highest = SUM_PLACES * SUM_DIGIT_BITS - 1;
    uint32_t bits = float_bits(value);
    int32_t height = (int32_t)(bits >> 23) - 127 + shift - SUM_LOWEST_EXPONENT;
    uint32_t leading_bit = height < 0 ? 0 : height > highest ? highest : height;
    uint64_t mantissa = (bits & 0x7fffffU) | 0x800000U;
    uint64_t digits = mantissa << leading_bit % SUM_DIGIT_BITS >> (23 - SUM_DIGIT_BITS);
    uint64_t term = sum_make(leading_bit / SUM_DIGIT_BITS, digits >> SUM_DIGIT_BITS,
                             digits & ((1U << SUM_DIGIT_BITS) - 1));
    return value >= 0x1p-126f && height >= 0 ? term : 0;
}

// Together they may have SUM_MOST_TERMS terms. Zero is the empty sum.
INLINE uint64_t sum_add(uint64_t first, uint64_t second)
{
    uint64_t higher = first > second ? first : second, other = first > second ? second : first;
    uint32_t gap = sum_place(higher) - sum_place(other);
    uint64_t both_totals = other & (((uint64_t)1 << 2 * SUM_TOTAL_BITS) - 1);
    return higher + (gap == 0 ? both_totals : gap == 1 ? sum_upper(other) : 0);
}

// The square of anything from here up would be clipped.
#define SUM_SQUARE_LIMIT 0x1p74f

// The square itself need not fit in a float.
INLINE uint64_t sum_squared_term(float value)
{
    uint32_t bits = float_bits(value < SUM_SQUARE_LIMIT ? value : SUM_SQUARE_LIMIT);
    float fraction = float_from_bits((bits & 0x7fffffU) | 0x3f800000U);
    uint64_t term = sum_term(fraction * fraction, 2 * ((int32_t)(bits >> 23 & 255U) - 127));
    return value >= 0x1p-126f ? term : 0;
}
