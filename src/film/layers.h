// What a film's layers say about its pixels.
#pragma once

#include "film/noise.h"

// Values of a layer that go into one image.
typedef struct {
    int layer;
    uint32_t channels; // From 1 to 4.
    // Of mattes: pairs of a hash and a coverage, from this rank on. Ids count from 1, and the last
    // hash stands for all that follow.
    uint32_t first_rank;
    const uint32_t *hashes;
    size_t hash_count;
} LayerPart;

// Whether it can be resolved. LAYER_ALPHA and LAYER_TRANSPARENCY each give the other.
bool film_has_layer(FilmShape shape, int layer);

// A block's values, with the same spacing as film_read_block gives them.
void film_read_block_part(Film *film, size_t index, LayerPart part, float *values);

// Within a region of the whole image, with the eyes joined. Free the image even on failure.
bool film_resolve_part(Film *film, LayerPart part, Region region, StereoMode stereo,
                       LayerImage *image, Error *error);

// The same for three channels, with the eyes apart.
bool film_resolve_layer(Film *film, int layer, Region region, StereoMode stereo, Picture *picture,
                        Error *error);
