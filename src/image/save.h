// Writing pictures. The extension picks the format.
#pragma once

#include <jansson.h>

#include "image/background.h"
#include "image/chromaticities.h"

// Checks, before any work is spent, that the format is known and can hold a picture of this size.
bool image_check_format(const char *path, uint32_t width, uint32_t height, Error *error);

bool image_format_has_alpha(const char *path);

// How pixels are turned into a file's values. All zeroes is the default. It borrows the texts.
typedef struct {
    // For formats that a display shows.
    ToneSettings tone;
    const char *ocio_view, *ocio_config; // Optional: in place of the tone mapper. NULL: $OCIO.
    Background background;
    bool prefers_alpha; // To the background, in a format that has alpha.
    bool is_deep;       // 16 bits, in a PNG file.
    // For linear formats.
    ColorSpace space;
    bool half;
} ImageStyle;

// Finds a background or a view that cannot be had.
bool image_check_style(const ImageStyle *style, Error *error);

typedef struct {
    char channels[4][40];
    const void *source; // For `read_rows`.
    uint32_t channel_count;
    bool is_color;
    bool needs_float; // Half precision would spoil it.
} ExrLayer;

// An OpenEXR attribute that is worked out while the pixels are written. It takes the place of a
// text of the same length.
typedef struct {
    const char *name;
    const char *(*await)(void *context, Error *error); // NULL on failure.
    void *context;
} LateText;

// What only some formats can hold. All zeroes is nothing.
typedef struct {
    const Picture *transparency; // The share of the background that shows. The colours lack it.
    Region crop;                 // Where the picture lies in a whole image of this size.
    uint32_t whole_width, whole_height;
    const ExrLayer *layers;
    size_t layer_count;
    // Layers are read a band at a time, as all of them would take half as much as the film. The
    // rows are those of one eye, and come with the eyes joined. It is called on several threads.
    bool (*read_rows)(const void *context, const ExrLayer *layer, uint32_t first_row, uint32_t rows,
                      LayerImage *image, Error *error);
    const void *context;
    // For OpenEXR: texts, whole numbers, other numbers as rates, and matrices as arrays of 16.
    json_t *attributes;
    LateText late_text; // Optional: for one of those.
} ImageExtras;

// Writes atomically. `extras` may be NULL.
bool image_save(const char *path, const Picture *picture, const ImageStyle *style,
                const ImageExtras *extras, Error *error);

// For image_save.
bool image_save_exr(const char *path, const Picture *picture, const ImageStyle *style,
                    const ImageExtras *extras, Error *error);
