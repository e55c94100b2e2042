#include "lab/common.cl"

#define STEP_KERNEL(name, with_barrier)                                                            \
    __kernel void name(Words misses, Words unused, uint rounds, uint distance)                     \
    {                                                                                              \
        __local uint clocks[256];                                                                  \
        compare_clocks(misses, clocks, rounds, distance, with_barrier);                            \
    }

static inline __attribute__((always_inline)) void compare_clocks(Words misses,
                                                                 volatile __local uint *clocks,
                                                                 uint rounds, uint distance,
                                                                 bool with_barrier)
{
    uint me = get_local_id(0), missed = 0;
    clocks[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    // >>>
    for (uint round = 1; round <= rounds; round++) {
        clocks[me] = round;
        if (with_barrier)
            barrier(CLK_LOCAL_MEM_FENCE);
        missed += clocks[me ^ distance] != round;
        if (with_barrier)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
    // <<<
    misses[get_global_id(0)] = missed;
}

STEP_KERNEL(step_without_barrier, false)
STEP_KERNEL(step_with_barrier, true)
