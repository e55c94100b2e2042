// The files that a job writes.
#pragma once

#include "session/snapshot.h"
#include "session/video_set.h"

// Finds what could not be written, would destroy one of the inputs, or needs a denoiser that is
// missing, before any time is spent on it.
bool outputs_check(const Settings *settings, const Words *inputs, Error *error);

// Checks that each picture's format can hold this size.
bool outputs_check_formats(const Settings *settings, uint32_t width, uint32_t height, Error *error);

// For an image without its background: warns of each file that cannot hold alpha.
void outputs_warn_of_alpha(const Settings *settings, const Notifier *notifier);

bool outputs_include(const Settings *settings, const char *extension);

// With --frames or --cameras, the number replaces a run of # or a %04d in the file's name, or else
// goes before its extension; but not in a video's. The caller frees it.
Buffer output_path(const Settings *settings, const char *pattern, uint32_t frame);

// Where an image goes, beside the settings' outputs. All zeroes suits a single image.
typedef struct {
    uint32_t frame;
    VideoSet *videos;
    uint32_t video_turn;
    Notifier saved, failures; // The first gets the path of each file.
    int64_t *denoising_ns;    // Optional: is set to the time that it took.
} Destination;

// Tries each file even if one before it fails. `error` is the first failure.
bool outputs_save(const Settings *settings, const Snapshot *snapshot,
                  const Destination *destination, Error *error);
