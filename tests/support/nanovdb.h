// Writing small NanoVDB files.
#pragma once

#include "base/memory.h"

// One leaf from (-8, 0, 0), whose voxel (x, y, z) within it is x + 8 y + 64 z, and a tile of 600s
// after it along y. A voxel is half a unit, and the origin is at (1, 2, 3). `bits` is 32 for
// floats, or 16 for quantised ones.
Buffer small_nanovdb(unsigned bits, bool is_zipped);
