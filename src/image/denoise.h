// Intel Open Image Denoise 2, run through the program tessera-denoise.
#pragma once

#include "image/picture.h"

// Fails, and says how to get it, if it is not installed.
bool denoiser_check(Error *error);

// Replaces each eye's colours. The guides are both given, or both NULL.
bool picture_denoise(Picture *color, const Picture *albedo, const Picture *normal, Error *error);
