// A window that shows a scene while all devices refine it.
//
// The calling thread alone uses SDL, and never waits for a device or a file: the session's thread
// renders, and background tasks load and save.
#pragma once

#include "session/settings.h"
#include "timeline/timeline.h"

typedef struct {
    const Settings *settings;
    const char *scene_path; // NULL: the built-in scene.
    Timeline *timeline;     // Optional.
    Notifier notifier;      // Also gets the warnings that the window shows.
    // `tessera render` with these gives the image that the window shows. `frame` is optional.
    void (*print_command)(const char *scene_path, const Settings *settings, const uint32_t *frame);
} ViewerOptions;

typedef struct {
    uint32_t width, height; // Of one eye.
    size_t frames;
    double seconds, mean_pixels; // The pixels rendered for a frame, of one eye.
    // From the oldest input that a frame answers until it is presented.
    double median_delay_seconds, delay_95_seconds, longest_delay_seconds;
} ViewerFigures;

typedef struct {
    ViewerFigures benchmark;
    // A thread is still busy, and may use the options. End the process without freeing them.
    bool left_thread;
} ViewerOutcome;

// Returns when the window is closed.
bool viewer_run(const ViewerOptions *options, ViewerOutcome *outcome, Error *error);
