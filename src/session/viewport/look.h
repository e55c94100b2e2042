// What a viewport can show of a scene: the picture, or what its camera rays hit.
#pragma once

#include "image/picture.h"
#include "image/tone.h"
#include "shared/frame_types.h"
#include "shared/scene_types.h"

typedef struct Film Film;

// What kernels need for every look.
#define LOOK_FEATURES FEATURE_FIRST_HITS

typedef enum {
    LOOK_PICTURE,
    LOOK_SHADED, // Base colours, lit from beside the camera, and what glows. It has no noise.
    LOOK_ALBEDO,
    LOOK_NORMAL,
    LOOK_DEPTH,
    LOOK_OBJECT,
    LOOK_MATERIAL,
    LOOK_COUNT
} LookKind;

typedef struct {
    LookKind kind;
    Vec3 to_light;
    double middle_depth; // It shows as middle grey.
    double exposure_ev;  // Of what glows in a shaded look.
} Look;

const char *look_name(LookKind kind);
uint32_t look_layers(LookKind kind);

// All but the picture come exposed already.
ToneSettings look_tone(LookKind kind, const ToneSettings *tone);

// As film_read_block.
Tile look_read_block(const Look *look, Film *film, size_t index, float blank, float *rgb);

// Free the picture even on failure.
bool look_to_picture(const Look *look, Film *film, StereoMode stereo, Picture *picture,
                     Error *error);
