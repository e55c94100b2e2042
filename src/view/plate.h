// A film, and what it is being exposed to. All zeroes is empty.
#pragma once

#include <stdatomic.h>

#include "film/tiling.h"

typedef struct {
    Film *film;
    Tiling tiling;
    atomic_uchar *tile_owners;
    uint64_t view_number; // Zero: nothing yet.
    StereoMode stereo;
    uint32_t samples, end_sample; // Finished in every pixel, and asked for.
    int64_t input_ns;
} Plate;

// Gives it a blank film of this shape, reusing the one that it has if that fits.
bool plate_prepare(Plate *plate, FilmShape shape, uint32_t tile_edge, Error *error);
void plate_free(Plate *plate);
