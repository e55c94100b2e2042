// What a picture for a display shows behind the scene.
#pragma once

#include "base/geometry.h"
#include "image/picture.h"

// All zeroes is none.
typedef struct {
    bool exists;
    Vec3 color;       // sRGB, from 0 to 1;
    const char *path; // or a picture, scaled to cover the whole image.
} Background;

// Its sRGB values within the crop of an image of this size. Free the result even on failure.
bool background_draw(const Background *background, Region crop, uint32_t width, uint32_t height,
                     FloatImage *drawn, Error *error);
