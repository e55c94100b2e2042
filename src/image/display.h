// From a picture to the values that a display shows.
#pragma once

#include "image/save.h"

typedef struct {
    uint32_t width, height, channels; // RGB, or RGBA with colours that are not multiplied by alpha.
    bool is_deep;                     // Then a value is a uint16_t, and else a byte.
    uint8_t *values;
} DisplayImage;

// `format` tells how deep the values are to be, and whether they may have alpha. Free `values` even
// on failure.
bool display_image_create(DisplayImage *image, DisplayImage format, const Picture *picture,
                          const ImageStyle *style, const ImageExtras *extras, Error *error);

// Whether the style's values are those of an sRGB display.
bool display_is_srgb(const ImageStyle *style);
