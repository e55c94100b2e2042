// The images of a job.
#pragma once

#include <jansson.h>

#include "import/cameras.h"
#include "session/settings.h"

// All zeroes is empty.
typedef struct {
    FrameNumbers numbers; // Of a single image, just 0.
    CameraList cameras;   // With --cameras, one for each number from 0.
    bool is_turntable;
    json_t *names; // As FilmFile has them; NULL if no file needs them.
} FrameSet;

// `scene` has settled light groups, and may be NULL if no file needs its names. Free the set even
// on failure.
bool frame_set_open(FrameSet *set, const Settings *settings, const Scene *scene, bool is_animated,
                    const Notifier *notifier, Error *error);
void frame_set_free(FrameSet *set);

// `framing` is that of the scene in the frame's pose.
bool frame_set_view(const FrameSet *set, const Settings *settings, const Framing *framing,
                    uint32_t frame, View *view, Error *error);
