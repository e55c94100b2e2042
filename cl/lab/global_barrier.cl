#include "lab/common.cl"

__kernel void meet(SharedWords state, Words unused, uint group_count, uint limit)
{
    SharedWords arrived = &state[0], gave_up = &state[1];
    // >>>
    if (get_local_id(0) == 0) {
        atomic_inc(arrived);
        if (!atomic_or(gave_up, 0) && !await(arrived, group_count, limit))
            atomic_or(gave_up, 1);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    // <<<
}
