// How noisy a film's pixels are.
#pragma once

#include "film/tiling.h"

typedef struct {
    double mean;
    double variance; // Of that mean, as if the samples were independent.
} Luminance;

// Of a pixel of a film that has LAYER_VARIANCE.
Luminance film_block_luminance(const FilmBlock *block, size_t pixel);

// Adaptive sampling stops square cells of the whole image, each by its own pixels alone.
#define NOISE_CELL_EDGE 8

// The next sample count above `samples` at which cells may stop.
uint32_t noise_next_decision(uint32_t samples);

// The cells that have `samples` samples and are to get more. Needs LAYER_VARIANCE, and a film that
// starts on a cell's corner. Noise in a pixel whose luminance is below `darkest` is measured
// against that instead. NULL without memory.
TileList *film_noisy_cells(Film *film, uint32_t samples, double noise, double darkest);
