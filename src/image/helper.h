// Filtering pixels in one of Tessera's helper programs, which keep large C++ libraries out of the
// caller's process.
#pragma once

#include "image/image.h"

typedef struct {
    const char *option, *program; // The option that needs it, for messages.
    const char *arguments[2];     // Behind the file of the pixels, their width and their height.
} ImageHelper;

// It gets images of one size, and the first is replaced by its result.
bool image_helper_run(const ImageHelper *helper, const FloatImage *const *images, size_t count,
                      Error *error);
