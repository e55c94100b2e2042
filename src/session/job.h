// Renders one image to its end: in sample ranges, between which noise is judged and checkpoints are
// made.
#pragma once

#include "film/film_file.h"
#include "session/pilot.h"

typedef struct {
    Renderer *renderer;
    // It goes on from the samples that this has, which must start at the work's first.
    FilmFile *file;
    FrameJob work;
    Pilot pilot;                 // Needs a memory. The job sets its clock and its callback.
    double noise;                // Zero: every pixel gets all samples.
    const char *checkpoint_path; // Optional.
    int64_t checkpoint_interval_ns;
    bool ends_evenly; // For a film file: it ends with every pixel at the same sample, whatever
                      // stops it.
    Notifier notifier;
    // Called often, and after renderer_wake. Returns false to stop.
    bool (*watch)(void *context, const FrameStatus *status);
    // Called while the last samples are rendered, behind which frames may be queued.
    void (*queue_next)(void *context);
    void *context;
} ImageJob;

typedef struct {
    // Its state is FRAME_DONE, FRAME_NO_DEVICE or, if it was stopped, FRAME_NONE.
    FrameStatus frame;
    bool is_even; // The film holds just the samples that its file lists.
    int64_t pilot_ns;
    bool used_portals;
    PhotonFindings photons;
    bool checkpointed; // The last checkpoint holds all of them.
} ImageResult;

// A checkpoint that cannot be written gets a warning, and the render goes on.
bool image_job_run(const ImageJob *job, ImageResult *result, Error *error);
