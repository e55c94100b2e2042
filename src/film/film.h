// The film: for each pixel, integer sums of its samples and their count. Integers make the order
// in which units arrive irrelevant. All functions but create and destroy are safe from any thread.
#pragma once

#include "film/long_sum.h"
#include "image/picture.h"
#include "shared/frame_types.h"

typedef struct {
    uint32_t width, height; // Of one eye.
    uint32_t eyes;
    uint32_t layers; // As in FrameConstants.
    // Where it lies in the whole image, and that image's size. Zeroes: it is the whole.
    uint32_t x, y, whole_width, whole_height;
    uint32_t fades_shadows; // Those on a catcher, toward the edges of the whole image.
} FilmShape;

static inline size_t film_shape_channels(FilmShape shape)
{
    return layer_offset(shape.layers, LAYER_COUNT);
}

// The first channels, which hold sums of radiance.
static inline size_t film_shape_radiance_channels(FilmShape shape)
{
    return layer_offset(shape.layers, LAYER_ALPHA);
}

typedef struct Film Film;

Film *film_create(FilmShape shape, Error *error);

// Makes `*film` (which may be NULL) a blank one of this shape, in the same memory if it has it.
bool film_renew(Film **film, FilmShape shape, Error *error);

void film_destroy(Film *film);
FilmShape film_shape(const Film *film);
void film_clear(Film *film);

// Adds `samples` samples to each pixel of a tile. A row of `sums` has `row_pixels` pixels.
void film_add_tile(Film *film, const Tile *tile, const uint64_t *sums, uint32_t row_pixels,
                   uint32_t samples);

// The film is stored in square blocks, so that a tile of that size is one run of memory.
#define FILM_BLOCK_EDGE 32
#define FILM_BLOCK_PIXELS ((size_t)FILM_BLOCK_EDGE * FILM_BLOCK_EDGE)

// Each eye's blocks are numbered in reading order, the left eye's first.
size_t film_block_count(const Film *film);

// Gives a block's mean radiance, or `blank` where there is no sample yet, and returns where it
// lies.
Tile film_read_block(Film *film, size_t index, float blank, float rgb[3 * FILM_BLOCK_PIXELS]);

// A block's pixels as they are stored, each one's channels in turn.
typedef struct {
    Tile area;
    uint32_t layers;
    size_t channels, radiance_channels;
    const uint32_t *counts;
    const uint64_t *sums;
    const uint32_t *carries; // See long_sum.h.
} FilmBlock;

// It is valid until it is unlocked. Until then, lock no other block of this film.
FilmBlock film_lock_block(Film *film, size_t index);
void film_unlock_block(Film *film, size_t index);

// Adds the first `rows` rows of `terms` to a block's, from `first_row` on.
void film_add_rows(Film *film, size_t index, size_t first_row, size_t rows, const FilmBlock *terms);

// The sum of a pixel's samples in a channel of radiance.
static inline double film_block_total(const FilmBlock *block, size_t pixel, size_t channel)
{
    return long_sum_value(
        long_sum_load(block->sums[pixel * block->channels + channel],
                      block->carries[pixel * block->radiance_channels + channel]));
}

// Adds all of another film of the same shape. No other thread may use `film` meanwhile.
void film_add(Film *film, Film *other);

Tile film_block_area(const Film *film, size_t index);

uint64_t film_sample_count(Film *film);

// Identifies the sums and counts.
uint64_t film_hash(Film *film);

// One eye's picture.
bool film_resolve(Film *film, uint32_t eye, FloatImage *image, Error *error);

// All eyes. Free the picture even on failure.
bool film_to_picture(Film *film, StereoMode stereo, Picture *picture, Error *error);
