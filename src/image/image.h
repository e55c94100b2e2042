// Images in memory. Rows run from the top; all zeroes is an image with no pixels.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "shared/scene_types.h"

typedef struct {
    uint32_t width, height;
    uint8_t *rgba;
} ByteImage;

// Linear Rec. 709.
typedef struct {
    uint32_t width, height;
    float *rgb;
} FloatImage;

// Any data.
typedef struct {
    uint32_t width, height, channels;
    float *values;
} LayerImage;

// RGBA at the precision of its source. Floats are linear; what integers mean depends on their use.
typedef struct {
    uint32_t width, height;
    uint32_t format; // TEXELS_
    union {
        uint8_t *rgba;
        uint16_t *shorts;
        float *floats;
    };
} TextureImage;

bool texture_image_create(TextureImage *image, uint32_t width, uint32_t height, uint32_t format,
                          Error *error);
void texture_image_free(TextureImage *image);

static inline size_t texture_image_bytes(const TextureImage *image)
{
    return image->rgba ? ((size_t)image->width * image->height * 4) << image->format : 0;
}

// One value, counted through the channels of all texels. The integers' range is 0 to 1.
float texture_image_get(const TextureImage *image, size_t place);
void texture_image_set(TextureImage *image, size_t place, float value);

bool byte_image_create(ByteImage *image, uint32_t width, uint32_t height, Error *error);
bool float_image_create(FloatImage *image, uint32_t width, uint32_t height, Error *error);
bool layer_image_create(LayerImage *image, uint32_t width, uint32_t height, uint32_t channels,
                        Error *error);
void layer_image_free(LayerImage *image);
void byte_image_free(ByteImage *image);
void float_image_free(FloatImage *image);

static inline float *float_image_pixel(const FloatImage *image, size_t x, size_t y)
{
    return &image->rgb[3 * (y * image->width + x)];
}

// Decodes a PNG, JPEG, WebP, BMP, TGA, Radiance, PFM or OpenEXR image, told apart by content. One
// of over `max_pixels` is refused before any memory is taken for it. Another format gives
// STATUS_UNSUITABLE.
bool image_decode(ByteView encoded, uint64_t max_pixels, TextureImage *image, Error *error);

// The pixels that decoding would give, by its header; zero if that is damaged.
uint64_t image_measure(ByteView encoded);

// Reads a Radiance (.hdr), PFM or OpenEXR file, told apart by content.
bool image_load_linear(const char *path, uint64_t max_pixels, FloatImage *image, Error *error);

// The first two from memory. The image's size is set even if it is refused.
bool image_decode_linear(ByteView encoded, uint64_t max_pixels, FloatImage *image, Error *error);

// Whether the path's extension is one of theirs.
bool image_is_linear_format(const char *path);

// For the decoders.
bool image_is_exr(ByteView encoded);
// Gives RGBA floats. Some compressions can only be read with the `path`, which is optional.
bool image_decode_exr(ByteView encoded, const char *path, uint64_t max_pixels, TextureImage *image,
                      Error *error);
bool image_check_size(uint64_t width, uint64_t height, uint64_t max_pixels, Error *error);
