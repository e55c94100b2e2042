// The best way to divide a few references, found by trying every one along each axis. For so few,
// that takes less time than clearing and summing bins.
#pragma once

#include "bvh/split.h"

#define MOST_SWEPT 16

// Sorts from 2 to MOST_SWEPT references, so that those of the first side come first.
Division sweep_references(Reference *references, uint32_t count);
