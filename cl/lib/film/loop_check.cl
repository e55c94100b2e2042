// Noticing a driver that ends loops early.
#pragma once

#include "shared/frame_types.h"

// Rusticl gives a work-item about 65,535 loop iterations in all, and then ends each loop after one
// round without telling. So every kernel ends with a loop that must go round twice. The count
// comes from a kernel argument, to keep the compiler from working the loop out.
INLINE void report_if_cut_short(__global UnitTally *tally, const FrameConstants *frame)
{
    uint rounds = 0;
    for (uint left = frame->two; left; left /= frame->two)
        rounds++;
    if (rounds != 2)
        atomic_inc(&tally->cut_short);
}
