// Other RGB colour spaces than Rec. 709.
#pragma once

#include <stddef.h>

#include "base/geometry.h"

// CIE x and y.
typedef struct {
    double red[2], green[2], blue[2], white[2];
} Chromaticities;

typedef enum { SPACE_REC709, SPACE_ACESCG, COLOR_SPACE_COUNT } ColorSpace;

extern const Chromaticities color_spaces[COLOR_SPACE_COUNT];

// Converts `count` pixels of Rec. 709.
void color_space_convert(ColorSpace space, float *rgb, size_t count);

// Within Rec. 709: the matrix under which light of this temperature is white.
Transform white_balance_matrix(double kelvin);

// Gives the matrix from that space to Rec. 709, under which white stays white. False if they
// describe no space.
bool chromaticities_to_rec709(const Chromaticities *space, Transform *matrix);
