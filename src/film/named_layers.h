// A film's layers by the names that OpenEXR files and the library give them.
#pragma once

#include "film/film_file.h"

// The 7 that --aov all gives, the motion, 6 of mattes, 5 components and the light groups.
#define MOST_NAMED_LAYERS (19 + MOST_LIGHT_GROUPS)

typedef struct {
    char name[32];
    const char *suffixes;     // A letter for each channel;
    const char *only_channel; // or the whole name of the only one.
    LayerPart part;           // Without hashes.
    bool is_color;
    bool needs_float; // Half precision would spoil it.
} NamedLayer;

typedef struct {
    NamedLayer items[MOST_NAMED_LAYERS];
    size_t count;
} NamedLayers;

// Those of `layers` that the film has. LAYER_LIGHT_GROUP stands for all groups.
NamedLayers film_named_layers(const FilmFile *file, uint32_t layers);

// Free the image even on failure.
bool named_layer_resolve(const FilmFile *file, const NamedLayer *layer, LayerImage *image,
                         Error *error);

// Those of its mattes, as an object that may be empty. NULL without memory.
json_t *film_matte_attributes(const FilmFile *file);
