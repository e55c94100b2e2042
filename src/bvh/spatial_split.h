// Splits that cut the triangles which cross the plane (Stich, Friedrich and Dietrich, 2009).
#pragma once

#include "bvh/bins.h"

Plane find_spatial_plane(const BvhGeometry *geometry, const Span *span, Binning *binning);

// Moves the references of the first side to the front, and counts them. The second parts of those
// that it cuts are appended to the span.
uint32_t partition_space(const BvhGeometry *geometry, Span *span, const Binning *binning,
                         Plane plane);
