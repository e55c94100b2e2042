#include "lab/common.cl"

__kernel void some_leave_early(Words done, Words unused, uint count, uint also_unused)
{
    // >>>
    if (get_local_id(0) >= count)
        return;
    barrier(CLK_LOCAL_MEM_FENCE); // Broken.
    done[get_local_id(0)] = 1;
    // <<<
}

__kernel void all_reach_it(Words done, Words unused, uint count, uint also_unused)
{
    // >>>
    barrier(CLK_LOCAL_MEM_FENCE); // Correct.
    if (get_local_id(0) < count)
        done[get_local_id(0)] = 1;
    // <<<
}
