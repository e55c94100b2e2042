// What the lab's kernels share. Each takes two buffers and two numbers.
#pragma once

#define STAMP_WORDS 256

typedef __global uint *Words;
typedef volatile __global uint *SharedWords;

// Work that no compiler can shorten. Its result is never zero.
static inline uint churn(uint rounds)
{
    uint state = get_global_id(0) + 1;
    for (uint round = 0; round < rounds; round++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
    }
    return state;
}

// Waits until a counter reaches `wanted`, for `limit` rounds at most. Tells whether it did.
static inline bool await(SharedWords counter, uint wanted, uint limit)
{
    while (limit && atomic_or(counter, 0) < wanted)
        limit--;
    return limit != 0;
}

__kernel void slow_write(Words stamps, Words unused, uint rounds, uint stamp)
{
    bool is_last = get_global_id(0) + 1 == get_global_size(0);
    if ((churn(rounds) != 0) == is_last)
        for (uint i = 0; i < STAMP_WORDS; i++)
            stamps[i] = stamp;
}

__kernel void quick_read(Words stamps, Words copy, uint unused, uint also_unused)
{
    for (uint i = 0; i < STAMP_WORDS; i++)
        copy[i] = stamps[i];
}

// The same work in every work-item, and next to no memory traffic.
__kernel void busy(Words sink, Words unused, uint rounds, uint also_unused)
{
    if (churn(rounds) == 0)
        *sink = 1;
}
