#include "lab/common.cl"

// Each work-item of a group brings a number.
static inline uint start_sum(volatile __local uint *partial)
{
    uint me = get_local_id(0);
    partial[me] = me + 1;
    return me;
}

__kernel void sum_without_barrier(Words sums, Words unused, uint a, uint b)
{
    volatile __local uint partial[256];
    uint me = start_sum(partial);
    barrier(CLK_LOCAL_MEM_FENCE);
    // >>>
    // Broken:
    for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2)
        if (me < stride)
            partial[me] += partial[me + stride];
    // <<<
    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}

__kernel void sum_with_barrier(Words sums, Words unused, uint a, uint b)
{
    volatile __local uint partial[256];
    uint me = start_sum(partial);
    barrier(CLK_LOCAL_MEM_FENCE);
    // >>>
    // Correct:
    for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (me < stride)
            partial[me] += partial[me + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    // <<<
    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}
