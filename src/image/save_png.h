// PNG output, for image_save.
#pragma once

#include "image/display.h"

// On failure `encoded` says so.
void image_encode_png(const DisplayImage *image, bool is_srgb, Buffer *encoded);
