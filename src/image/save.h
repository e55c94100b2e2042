// Writing pictures. The extension picks the format.
#pragma once

#include "image/picture.h"

// Checks, before any work is spent, that the format is known and can hold a picture of this size.
bool image_check_format(const char *path, uint32_t width, uint32_t height, Error *error);

#define MOST_NAMED_LAYERS 10

typedef struct {
    const char *channels[3]; // OpenEXR's names. A layer with one has only the first.
    const Picture *picture;
    bool needs_float; // Half precision would spoil it.
} NamedLayer;

// What only some formats can hold. All zeroes is nothing.
typedef struct {
    const Picture *alpha; // The colours are multiplied by it already.
    NamedLayer layers[MOST_NAMED_LAYERS];
    size_t layer_count;
    const char *metadata[4][2]; // Names and texts.
    bool half;
} ImageExtras;

// Writes atomically. `tone` applies to the 8-bit formats only. `extras` may be NULL.
bool image_save(const char *path, const Picture *picture, const ToneSettings *tone,
                const ImageExtras *extras, Error *error);

// For image_save.
bool image_encode_exr(const Picture *picture, const ImageExtras *extras, Buffer *encoded,
                      Error *error);
