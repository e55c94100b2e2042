// The grids of media, and where the fog is.
#pragma once

#include "pack/parts.h"

typedef struct {
    LIST(uint64_t) serials; // Of the grids whose voxels were last packed.
} Media;

// After the packed space is chosen. False without memory.
bool media_update(Media *media, const Packing *packing);
void media_free(Media *media);
