// A film of the viewport, and the view that it shows. All zeroes is empty.
#pragma once

#include <stdatomic.h>

#include "film/tiling.h"
#include "session/viewport/look.h"

typedef struct {
    Film *film;
    Tiling tiling;
    atomic_uchar *tile_owners;
    uint64_t view_number; // Zero: nothing yet.
    StereoMode stereo;
    Look look;
    uint32_t samples, end_sample; // Finished in every pixel, and asked for.
    int64_t input_ns;
} ViewFilm;

// Gives it a blank film of this shape, reusing the one that it has if that fits.
bool view_film_prepare(ViewFilm *view, FilmShape shape, uint32_t tile_edge, Error *error);

// Lists the eyes' tiles in turn, so that both refine together. False without memory.
bool view_film_pair_eyes(ViewFilm *view);

void view_film_free(ViewFilm *view);
