// The last kernel of a unit, in both structures.
#pragma once

#include "shared/checksum.h"

// There is a work-item for each run of sums and for each tile, whichever are more.
__kernel void sum_result(__global UnitTally *tally, __global const Tile *tiles, uint sum_count,
                         uint tile_count, uint first_sample)
{
    __global const ulong *sums = (__global const ulong *)(tally + 1);
    uint item = get_global_id(0);
    Checksum sum = {0};
    for (uint i = item * CHECKSUM_RUN; i < sum_count && i < (item + 1) * CHECKSUM_RUN; i++)
        checksum_add(&sum, sums[i], i);
    if (item < tile_count)
        CHECKSUM_ADD_TILE(&sum, &tiles[item], item);
    if (item == 0)
        CHECKSUM_ADD_COUNTS(&sum, tally, first_sample);
    atomic_add(&tally->checksum[0], sum.low);
    atomic_add(&tally->checksum[1], sum.high);
}
