// The sizes of solids, by which the kernels tell which of two overlapping ones fills the overlap.
// A solid is a connected set of triangles with one material.
#pragma once

#include "pack/parts.h"

// Sets `sizes` to an array with each triangle's size, as solid_size_of gives it, for the caller to
// free. False without memory.
bool solids_measure(const Mesh *mesh, const Material *materials, int16_t **sizes);

// What a volume adds to SOLID_UNIT_SIZE.
int16_t solid_size_of(double volume);
