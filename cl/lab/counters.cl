#include "lab/common.cl"

__kernel void count_up(SharedWords words, Words unused, uint rounds, uint atomically)
{
    SharedWords counter = &words[1];
    for (uint round = 0; round < rounds; round++) {
        // >>>
        if (atomically)
            atomic_inc(counter); // Correct.
        else
            *counter = *counter + 1; // Broken.
        // <<<
    }
}
