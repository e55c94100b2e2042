// Photon merging beside wavefront.cl, whose tree it shares.
#include "lib/geometry/traverse_binary.cl"

#define TRAVERSE traverse_binary
#include "lib/photon/kernels.cl"
