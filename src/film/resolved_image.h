// From a film to pictures, and from those to files.
#pragma once

#include "film/film_file.h"
#include "image/tone.h"

#define DENOISER_LAYERS (LAYER_BIT(LAYER_ALBEDO) | LAYER_BIT(LAYER_NORMAL))

// All zeroes is empty. A layer that was not resolved has no pixels.
typedef struct {
    Picture layers[LAYER_SAMPLES + 1];
} ResolvedImage;

// Resolves the colour, and those of `layers` that the film has. Free the image even on failure.
bool resolved_image_create(ResolvedImage *image, Film *film, Region region, StereoMode stereo,
                           uint32_t layers, Error *error);

// Guided by the albedo and the normal, if it has both.
bool resolved_image_denoise(ResolvedImage *image, Error *error);

void resolved_image_free(ResolvedImage *image);

typedef struct {
    ToneSettings tone;
    uint32_t layers; // For OpenEXR files.
    bool half, denoise;
} SaveOptions;

// In the format of the path's extension. The film file gives the metadata, or for ".film"
// everything.
bool resolved_image_save(const ResolvedImage *image, const FilmFile *file,
                         const SaveOptions *options, const char *path, Error *error);
