// A film's pixels as its file holds them; docs/formats.md describes each version.
#pragma once

#include "film/film.h"

typedef struct {
    uint32_t version;
    int scale_exponent; // Of version 1.
} PixelFormat;

uint64_t film_pixel_bytes(FilmShape shape, uint32_t version);

// In the present version.
void film_write_pixels(Film *film, uint8_t *bytes);

// Into a blank film. Returns the number of pixels whose sums had been clipped, which only version 1
// can have.
uint64_t film_read_pixels(Film *film, const uint8_t *bytes, PixelFormat format);
