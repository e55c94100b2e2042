// What KHR_meshopt_compression adds to the older extension: version 1 of the attribute codec, and
// the colour filter. The releases of meshoptimizer that distributions carry have neither.
#pragma once

#include "base/memory.h"

#define MESHOPT_NEWER_HEADER 0xa1

// The stride is a multiple of 4, up to 256. False if the data is damaged.
bool meshopt_newer_decode_attributes(uint8_t *elements, size_t count, size_t stride,
                                     ByteView packed);

// In place. The stride is 4 or 8.
void meshopt_newer_decode_colors(uint8_t *elements, size_t count, size_t stride);
