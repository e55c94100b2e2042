#include "lab/common.cl"

#define OPPOSITE (get_global_id(0) ^ (get_local_size(0) - 1))

__kernel void pass_with_local_fence(Words mail, Words received, uint unused, uint stamp)
{
    // >>>
    mail[get_global_id(0)] = stamp;
    barrier(CLK_LOCAL_MEM_FENCE); // Broken: `mail` is in global memory.
    received[get_global_id(0)] = mail[OPPOSITE];
    // <<<
}

__kernel void pass_with_global_fence(Words mail, Words received, uint unused, uint stamp)
{
    // >>>
    mail[get_global_id(0)] = stamp;
    barrier(CLK_GLOBAL_MEM_FENCE); // Correct.
    received[get_global_id(0)] = mail[OPPOSITE];
    // <<<
}
