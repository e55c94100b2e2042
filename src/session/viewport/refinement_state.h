// What the parts of the job that serves a viewport share.
#pragma once

#include "session/session_state.h"
#include "session/viewport/denoise_task.h"
#include "session/viewport/preview.h"
#include "session/viewport/viewport.h"

typedef struct {
    Session *session;
    const Settings *settings;
    Viewport *viewport;
    Renderer *renderer;
    FrameJob job;
    PreparedScene *scene; // The one that the devices have. It holds a reference.
    uint32_t features;
    ViewerRequest request;
    int64_t unanswered_ns;
    ViewportStatus status;
    uint32_t track;

    // Previews take turns: while one is shown, one is rendered, and another may be queued.
    ViewFilm previews[3], full;
    ViewFilm *queued, *running, *preview; // The last is the latest finished. Any may be NULL.
    uint64_t queued_number;
    PreviewPlanner planner;
    double exposure_ev;                // Of the last lit picture.
    int64_t started_ns;                // When the running film was started.
    double progress;                   // Of the running film.
    double speeds[MOST_SHOWN_DEVICES]; // In paths a nanosecond; zero if unknown.

    DenoiseTask denoiser;
    DisplayFrame display;
    ByteImage backdrop;
    ViewerRequest shown; // The one that the last frame followed. Its scene is not valid.
    bool show_due;
    uint64_t shown_units, capture_number;
    int64_t next_show_ns;
} Refinement;

static inline bool has_current(const Refinement *self, const ViewFilm *target)
{
    return target && target->view_number == self->request.view_number;
}

static inline bool is_denoised(const Refinement *self)
{
    return self->request.denoises && self->request.look == LOOK_PICTURE;
}

// Switches devices on and off, as the request and the running film want them.
void refinement_switch_devices(const Refinement *self);

// Renews the status's lines and the speeds.
void refinement_describe_devices(Refinement *self, const FrameStatus *frame);

// Sends the window a picture and a capture, where they are due. Needs a finished preview.
bool refinement_present(Refinement *self, Error *error);
