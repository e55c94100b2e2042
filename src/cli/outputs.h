// The files that a command writes.
#pragma once

#include "cli/settings.h"

#define NO_OUTPUT_ADVICE "no output file; add one, such as -o picture.png"

// Finds what could not be written, or would destroy something, before any time is spent on it.
bool outputs_check(const Settings *settings, Error *error);

// Checks that each picture's format can hold this size.
bool outputs_check_formats(const Settings *settings, uint32_t width, uint32_t height, Error *error);

bool outputs_include(const Settings *settings, const char *extension);

// Whether any is more than a film.
bool outputs_need_pictures(const Settings *settings);

// With --frames, the number replaces a run of # or a %04d in the file's name, or else goes before
// its extension. The caller frees it.
Buffer output_path(const Settings *settings, const char *pattern, uint32_t frame);

// Tries each file even if one before it fails, and prints the errors. A film that is not
// `is_even` cannot be stored. `is_dark` (optional) tells whether most of the picture is black.
bool outputs_save(const Settings *settings, const FilmFile *negative, uint32_t frame, bool is_even,
                  bool *is_dark);
