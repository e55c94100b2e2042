// Writing pictures. The extension picks the format.
#pragma once

#include "image/picture.h"

// Checks, before any work is spent, that the format is known and can hold a picture of this size.
bool image_check_format(const char *path, uint32_t width, uint32_t height, Error *error);

// Writes atomically. `tone` applies to the 8-bit formats only.
bool image_save(const char *path, const Picture *picture, const ToneSettings *tone, Error *error);
