// A window that shows a scene while all devices refine it.
//
// The calling thread alone uses SDL, and never waits for a device or a file: the engine's thread
// owns the renderer, and background tasks load and save.
#pragma once

#include "render/renderer.h"
#include "render/stage.h"

// What the user can change. `tessera render` with the same gives the image that the window shows.
typedef struct {
    StageRequest stage;
    ViewRequest view;
    ToneSettings tone;
    uint32_t spp;
} ViewerState;

// How the engine's thread gets and gives up its renderer. Both may take long.
typedef struct {
    // Sets the job's fields that the viewer does not change. NULL on failure.
    Renderer *(*start)(void *context, Notifier notifier, FrameJob *job, Error *error);
    void (*stop)(void *context);
    void *context;
} RendererSource;

typedef struct {
    ViewerState state;
    RendererSource source;
    Timeline *timeline; // The renderer's, which the timeline shows. Optional.
    bool lock_step;
    bool denoise;                  // The stage must ask for FEATURE_FIRST_HITS then.
    bool full_resolution;          // While the camera moves.
    double benchmark_seconds;      // Nonzero: follow a fixed path for this long, and end.
    const char *const *save_paths; // None: a new numbered file each time.
    size_t save_path_count;
    Notifier notifier; // Also gets the warnings that the window shows.
    void (*print_command)(void *context, const ViewerState *state);
    void *context;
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
