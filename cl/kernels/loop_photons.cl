// Photon merging beside loop.cl, whose tree it shares.
#define FOR_LOOP
#define SIMD_WIDTH 8
#include "lib/cpu/traverse_wide.cl"

#define TRAVERSE traverse_wide
#include "lib/photon/kernels.cl"
