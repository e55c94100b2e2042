// Cameras as other programs read them.
#pragma once

#include "session/frame_set.h"

// For an OpenEXR file: the frame, and the standard matrices where the camera has them. NULL without
// memory.
json_t *camera_attributes(const View *view, const Settings *settings, uint32_t frame);

// The file beside the pictures of --cameras. The caller frees it.
Buffer camera_record_path(const Settings *settings);

// A transforms.json of all the set's cameras, with the names of the ids. So each part of a job that
// is split by --frames writes the same.
bool camera_record_save(const FrameSet *set, const Settings *settings, const Framing *framing,
                        const char *path, Error *error);
