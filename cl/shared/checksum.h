// The checksum of a unit's result, which the device makes and the host checks. It covers the
// tally's counts, the sums, and the tiles and samples that the device took them for.
//
// Each word's term is a bijection of it, so any change within one word shows. The halves of the
// terms are summed apart, since OpenCL 1.2 has only 32-bit atomics.
#pragma once

#include "shared/frame_types.h"

#define CHECKSUM_RUN 256 // Sums that a work-item takes.

typedef struct {
    uint32_t low, high;
} Checksum;

INLINE void checksum_add(Checksum *sum, uint64_t word, uint64_t place)
{
    uint64_t term = (word ^ word >> 29) * ((2 * place + 1) * 0x9e3779b97f4a7c15UL);
    sum->low += (uint32_t)term;
    sum->high += (uint32_t)(term >> 32);
}

INLINE void checksum_add_pair(Checksum *sum, uint32_t first, uint32_t second, uint64_t place)
{
    checksum_add(sum, (uint64_t)first << 32 | second, ~place);
}

// The counts take the first places of the pairs, and the tiles the rest.
#define CHECKSUM_ADD_COUNTS(sum, tally, first_sample)                                              \
    (checksum_add_pair(sum, (tally)->samples, (tally)->rays, 0),                                   \
     checksum_add_pair(sum, (tally)->dropped, (tally)->cut_short, 1),                              \
     checksum_add_pair(sum, (tally)->clipped, (first_sample) + 1, 2))
#define CHECKSUM_ADD_TILE(sum, tile, index)                                                        \
    checksum_add_pair(sum, (uint32_t)(tile)->x << 16 | (tile)->y,                                  \
                      (tile)->eye << 31 | (uint32_t)(tile)->width << 16 | (tile)->height,          \
                      3 + (uint64_t)(index))
