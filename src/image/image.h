// Images in memory. Rows run from the top; all zeroes is an image with no pixels.
#pragma once

#include "base/error.h"
#include "base/memory.h"

typedef struct {
    uint32_t width, height;
    uint8_t *rgba;
} ByteImage;

// Linear Rec. 709.
typedef struct {
    uint32_t width, height;
    float *rgb;
} FloatImage;

bool byte_image_create(ByteImage *image, uint32_t width, uint32_t height, Error *error);
bool float_image_create(FloatImage *image, uint32_t width, uint32_t height, Error *error);
void byte_image_free(ByteImage *image);
void float_image_free(FloatImage *image);

static inline float *float_image_pixel(const FloatImage *image, size_t x, size_t y)
{
    return &image->rgb[3 * (y * image->width + x)];
}

// Decodes a PNG, JPEG, WebP, BMP or TGA, told apart by content. An image of over `max_pixels` is
// refused before any memory is taken for it. One in another format gives STATUS_UNSUITABLE.
bool image_decode(ByteView encoded, uint64_t max_pixels, ByteImage *image, Error *error);

// The pixels that decoding would give, by its header; zero if that is damaged.
uint64_t image_measure(ByteView encoded);

// Reads a Radiance (.hdr), PFM or OpenEXR file, told apart by content.
bool image_load_linear(const char *path, uint64_t max_pixels, FloatImage *image, Error *error);

// The first two from memory, which a zero byte must follow.
bool image_decode_linear(ByteView encoded, uint64_t max_pixels, FloatImage *image, Error *error);

// Whether the path's extension is one of theirs.
bool image_is_linear_format(const char *path);

// For the decoders.
bool image_load_exr(const char *path, uint64_t max_pixels, FloatImage *image, Error *error);
bool image_check_size(uint64_t width, uint64_t height, uint64_t max_pixels, Error *error);
