// From a film to pictures, and from those to files.
#pragma once

#include "film/film_file.h"
#include "image/save.h"

// What the denoiser falls back on, in a film without its own guides.
#define PLAIN_GUIDE_LAYERS (LAYER_BIT(LAYER_ALBEDO) | LAYER_BIT(LAYER_NORMAL))

static inline bool film_has_guides(FilmShape shape)
{
    return !(~shape.layers & GUIDE_LAYERS) || !(~shape.layers & PLAIN_GUIDE_LAYERS);
}

// All zeroes is empty. A picture that it lacks has no pixels.
typedef struct {
    Picture color, transparency;
    Picture albedo, normal;
    bool marks_background; // A normal of zero stands for a pixel that shows nothing else.
    bool is_denoised;
} ResolvedImage;

// With the guides, if they are wanted and the film has them. Free the image even on failure.
bool resolved_image_create(ResolvedImage *image, Film *film, Region region, StereoMode stereo,
                           bool wants_guides, Error *error);

// On failure the colour stays as it was.
bool resolved_image_denoise(ResolvedImage *image, Error *error);

void resolved_image_free(ResolvedImage *image);

// Without layers and attributes.
ImageExtras resolved_image_extras(const ResolvedImage *image, const FilmFile *file);

typedef struct {
    ImageStyle image;
    uint32_t layers; // For OpenEXR files.
    bool denoise;
} SaveOptions;

// In the format of the path's extension. The film file gives the other layers and the metadata, or
// for ".film" everything.
bool resolved_image_save(const ResolvedImage *image, const FilmFile *file,
                         const SaveOptions *options, const char *path, Error *error);
