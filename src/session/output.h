// The files that a job writes.
#pragma once

#include "session/snapshot.h"

// Finds what could not be written, would destroy one of the inputs, or needs a denoiser that is
// missing, before any time is spent on it.
bool outputs_check(const Settings *settings, const Words *inputs, Error *error);

// Checks that each picture's format can hold this size.
bool outputs_check_formats(const Settings *settings, uint32_t width, uint32_t height, Error *error);

bool outputs_include(const Settings *settings, const char *extension);

// With --frames, the number replaces a run of # or a %04d in the file's name, or else goes before
// its extension. The caller frees it.
Buffer output_path(const Settings *settings, const char *pattern, uint32_t frame);

// Tries each file even if one before it fails. `failures` is told of each, and `error` is the
// first.
bool outputs_save(const Settings *settings, const Snapshot *snapshot, uint32_t frame,
                  const Notifier *failures, Error *error);
