// Splits that put each reference whole on one side, by its centre.
#pragma once

#include "bvh/bins.h"

Plane find_object_plane(const Span *span, Binning *binning);

// Moves the references of the first side to the front, and counts them.
uint32_t partition_objects(const Span *span, const Binning *binning, const Plane *plane);
