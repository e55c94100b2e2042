// The film: for each pixel, integer sums of its samples and their count. Integers make the order
// in which units arrive irrelevant. All functions but create and destroy are safe from any thread.
#pragma once

#include "image/image.h"
#include "shared/frame_types.h"

#define FILM_MAX_EDGE 65535

typedef struct {
    uint32_t width, height; // Of one eye.
    uint32_t eyes;
    float scale; // Steps per unit of radiance.
} FilmShape;

typedef struct Film Film;

Film *film_create(FilmShape shape, Error *error);
void film_destroy(Film *film);
FilmShape film_shape(const Film *film);
void film_clear(Film *film);

// Adds `samples` samples to each pixel of a tile. A row of `sums` has `row_pixels` pixels.
void film_add_tile(Film *film, const Tile *tile, const uint64_t *sums, uint32_t row_pixels,
                   uint32_t samples);

// The mean radiance of a run of pixels in one row; black where there is no sample yet.
void film_read_row(Film *film, uint32_t eye, uint32_t x, uint32_t y, uint32_t count, float *rgb);

uint64_t film_sample_count(Film *film);

// Identifies the sums and counts.
uint64_t film_hash(Film *film);

// One eye's picture.
bool film_develop(Film *film, uint32_t eye, FloatImage *image, Error *error);
