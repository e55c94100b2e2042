// What a camera, or a stereo pair of them, saw, and how its eyes share one image.
#pragma once

#include "image/tone.h"

#define MAX_IMAGE_EDGE 65535

// A rectangle of pixels, from the top left.
typedef struct {
    uint32_t x, y, width, height;
} Region;

typedef enum { STEREO_NONE, STEREO_SIDE_BY_SIDE, STEREO_TOP_BOTTOM, STEREO_ANAGLYPH } StereoMode;

typedef struct {
    FloatImage eyes[2]; // Left first; mono has only that.
    StereoMode stereo;
} Picture;

static inline uint32_t stereo_eye_count(StereoMode mode)
{
    return mode == STEREO_NONE ? 1 : 2;
}

// How many eyes lie across the shared image, and down it.
static inline uint32_t stereo_columns(StereoMode mode)
{
    return mode == STEREO_SIDE_BY_SIDE ? 2 : 1;
}

static inline uint32_t stereo_rows(StereoMode mode)
{
    return mode == STEREO_TOP_BOTTOM ? 2 : 1;
}

typedef struct {
    StereoMode mode;
    uint32_t eye_width, eye_height;
    size_t pixel_bytes, red_bytes; // Red comes first in a pixel.
    void *pixels;
} StereoCanvas;

// Puts a run of one eye's pixels in its place. An anaglyph takes red from the left eye and the
// rest from the right, and leaves the other eye's part as it is.
void stereo_put_pixels(const StereoCanvas *canvas, uint32_t eye, size_t x, size_t y,
                       const void *pixels, size_t count);

bool picture_to_linear(const Picture *picture, FloatImage *image, Error *error);
bool picture_to_layer(const Picture *picture, LayerImage *image, Error *error);

// Each eye is tone-mapped on its own, with the left one's exposure.
bool picture_to_display(const Picture *picture, const ToneSettings *tone, ByteImage *image,
                        Error *error);

// From the share of the background that shows in each channel.
static inline float alpha_of(const float transparency[3])
{
    return 1 - (transparency[0] + transparency[1] + transparency[2]) / 3;
}

// Free the copy even on failure.
bool picture_copy(const Picture *picture, Picture *copy, Error *error);

void picture_free(Picture *picture);
