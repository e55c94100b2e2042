#include "lab/common.cl"

#define SUM_KERNEL(name, with_barrier)                                                             \
    __kernel void name(Words sums, Words unused, uint a, uint b)                                   \
    {                                                                                              \
        __local uint partial[256];                                                                 \
        add_up(sums, partial, with_barrier);                                                       \
    }

static inline __attribute__((always_inline)) void add_up(Words sums, volatile __local uint *partial,
                                                         bool with_barrier)
{
    uint me = get_local_id(0);
    partial[me] = me + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    // >>>
    for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (me < stride)
            partial[me] += partial[me + stride];
        if (with_barrier)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
    // <<<
    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}

SUM_KERNEL(sum_without_barrier, false)
SUM_KERNEL(sum_with_barrier, true)
