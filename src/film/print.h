// From a film to pictures, and from those to files.
#pragma once

#include "film/negative.h"
#include "image/tone.h"

#define DENOISER_LAYERS (LAYER_BIT(LAYER_ALBEDO) | LAYER_BIT(LAYER_NORMAL))

// All zeroes is empty. A layer that was not developed has no pixels.
typedef struct {
    Picture layers[LAYER_SAMPLES + 1];
} Print;

// Develops the colour, and those of `layers` that the film has. Free the print even on failure.
bool print_develop(Print *print, Film *film, Region region, StereoMode stereo, uint32_t layers,
                   Error *error);

// Guided by the albedo and the normal, if it has both.
bool print_denoise(Print *print, Error *error);

void print_free(Print *print);

typedef struct {
    ToneSettings tone;
    uint32_t layers; // For OpenEXR files.
    bool half, denoise;
} PrintOptions;

// In the format of the path's extension. The negative gives the metadata, or for ".film"
// everything.
bool print_save(const Print *print, const Negative *negative, const PrintOptions *options,
                const char *path, Error *error);
