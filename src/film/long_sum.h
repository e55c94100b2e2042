// The sums of radiance_sum.h, for any number of samples: a second word holds what overflows the
// two totals, 16 bits for each.
#pragma once

#include "shared/radiance_sum.h"

#define CARRY_BITS 16
#define CARRY_MASK ((1U << CARRY_BITS) - 1)

typedef struct {
    uint32_t place;
    uint64_t upper, lower;
} LongSum;

static inline LongSum long_sum_load(uint64_t sum, uint32_t carries)
{
    return (LongSum){.place = sum_place(sum),
                     .upper = (uint64_t)(carries >> CARRY_BITS) << SUM_TOTAL_BITS | sum_upper(sum),
                     .lower = (uint64_t)(carries & CARRY_MASK) << SUM_TOTAL_BITS | sum_lower(sum)};
}

static inline void long_sum_store(LongSum total, uint64_t *sum, uint32_t *carries)
{
    *sum = sum_make(total.place, total.upper & SUM_TOTAL_MASK, total.lower & SUM_TOTAL_MASK);
    *carries = (uint32_t)(total.upper >> SUM_TOTAL_BITS << CARRY_BITS) |
               ((uint32_t)(total.lower >> SUM_TOTAL_BITS) & CARRY_MASK);
}

static inline LongSum long_sum_add(LongSum first, LongSum second)
{
    LongSum total = first.place >= second.place ? first : second;
    LongSum other = first.place >= second.place ? second : first;
    if (other.place == total.place) {
        total.upper += other.upper;
        total.lower += other.lower;
    } else if (other.place + 1 == total.place) {
        total.lower += other.upper;
    }
    return total;
}

// What one of the lower total counts for.
static inline double long_sum_step(uint32_t place)
{
    int exponent = ((int)place - 1) * SUM_DIGIT_BITS + SUM_LOWEST_EXPONENT;
    uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double step;
    memcpy(&step, &bits, sizeof step);
    return step;
}

static inline double long_sum_value(LongSum total)
{
    double upper = (double)(int64_t)total.upper, lower = (double)(int64_t)total.lower;
    return (upper * (1 << SUM_DIGIT_BITS) + lower) * long_sum_step(total.place);
}

// The same for a sum without carries, whose totals fit the integers that vector units convert.
static inline double short_sum_value(uint64_t sum)
{
    double upper = (int32_t)sum_upper(sum), lower = (int32_t)sum_lower(sum);
    return (upper * (1 << SUM_DIGIT_BITS) + lower) * long_sum_step(sum_place(sum));
}

// As if `count` equal terms had made it.
static inline LongSum long_sum_from_value(double value, uint32_t count)
{
    const double digit = 1 << SUM_DIGIT_BITS;
    LongSum total = {0};
    if (!count || !(value > 0))
        return total;
    while (total.place + 1 < SUM_PLACES && value / count >= long_sum_step(total.place + 1) * digit)
        total.place++;
    double steps = fmin(value / long_sum_step(total.place), count * (digit * digit - 1));
    total.upper = (uint64_t)(steps / digit);
    total.lower = (uint64_t)(steps - (double)total.upper * digit);
    return total;
}
