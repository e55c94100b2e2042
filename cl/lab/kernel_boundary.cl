#include "lab/common.cl"

__kernel void pass_on(SharedWords even, SharedWords odd, uint steps, uint first_step)
{
    uint me = get_global_id(0), in_next_group = (me + get_local_size(0)) % get_global_size(0);
    // >>>
    for (uint step = first_step; step < first_step + steps; step++) {
        (step % 2 ? even : odd)[me] = (step % 2 ? odd : even)[in_next_group] + 1;
        barrier(CLK_GLOBAL_MEM_FENCE); // It spans this group only.
    }
    // <<<
}
