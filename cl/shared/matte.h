// A pixel's coverage by each id, for Cryptomatte, in a form that does not depend on the order of
// its terms.
//
// The first channel sums all coverage. The others list the ids with the highest keys, in falling
// order. An id that is among those of the whole is also among those of any part that has it, so its
// coverage is complete. Where a pixel has more ids than that, the ones that its first samples hit
// are preferred, as they are likely to cover most.
#pragma once

#include "shared/layers.h"

#define MATTE_STEPS 1024.0f // Of coverage, for each sample.
#define MATTE_COVERAGE_BITS 35
#define MATTE_ID_BITS 28
#define MATTE_ID_MASK ((1U << MATTE_ID_BITS) - 1)
// Ids are multiplied by the first, so that the kept ones are a fair choice. The second undoes it.
#define MATTE_SCRAMBLE 0x9e3779b1U
#define MATTE_UNSCRAMBLE 0x0e8b2f51U

INLINE uint64_t matte_entry(uint32_t id, bool is_preferred, uint32_t steps)
{
    uint32_t key = (is_preferred ? 1U << MATTE_ID_BITS : 0) | (id * MATTE_SCRAMBLE & MATTE_ID_MASK);
    return (uint64_t)key << MATTE_COVERAGE_BITS | steps;
}

INLINE uint32_t matte_id(uint64_t entry)
{
    return (uint32_t)(entry >> MATTE_COVERAGE_BITS) * MATTE_UNSCRAMBLE & MATTE_ID_MASK;
}

INLINE uint64_t matte_coverage(uint64_t entry)
{
    return entry & (((uint64_t)1 << MATTE_COVERAGE_BITS) - 1);
}

// Leaves the first channel alone. Zero is no entry.
INLINE void matte_add(GLOBAL uint64_t *channels, uint64_t entry)
{
    for (int place = 1; place < MATTE_CHANNELS && entry; place++) {
        uint64_t held = channels[place];
        bool is_same = held >> MATTE_COVERAGE_BITS == entry >> MATTE_COVERAGE_BITS;
        channels[place] = is_same ? held + matte_coverage(entry) : held > entry ? held : entry;
        entry = is_same ? 0 : held > entry ? entry : held;
    }
}
