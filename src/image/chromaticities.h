// Other RGB colour spaces than Rec. 709.
#pragma once

#include "base/geometry.h"

// CIE x and y.
typedef struct {
    double red[2], green[2], blue[2], white[2];
} Chromaticities;

// Gives the matrix from that space to Rec. 709, under which white stays white. False if they
// describe no space.
bool chromaticities_to_rec709(const Chromaticities *space, Transform *matrix);
