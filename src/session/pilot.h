// A small render before the real one, which measures what the view needs. It depends on the scene,
// the camera and the paths' settings, and not on the crop, the seed or the samples. So
// all parts of an image come to the same findings.
#pragma once

#include "pack/photons/importance.h"
#include "render/renderer.h"
#include "session/report.h"
#include "session/settings.h"

typedef struct PilotMemory PilotMemory;

// The host's part. It can be done while the devices render the frame before. All zeroes is not
// done.
typedef struct {
    bool is_done;
    Importance importance; // Without its vertices.
    PhotonPlan targets;    // Has none where photons are not worth a trial.
} PilotSurvey;

typedef struct {
    Film *film;
    uint64_t number; // Of its frame.
} QueuedTrial;

// The first trials of a view, which depend on no other. All zeroes is none.
typedef struct {
    uint64_t view_hash;
    QueuedTrial of_use[PORTAL_USES];
} FirstTrials;

typedef struct {
    Renderer *renderer;
    PilotMemory *memory; // Optional.
    FirstTrials *first;  // Optional: see pilot_queue_trials.
    PilotSurvey survey;
    int64_t *trials_ns; // Optional: gets their time added, but not the wait for a device to start.
    FrameJob work;
    double aspect;
    const PackedScene *scene;
    WindowChoice windows;
    CausticsChoice caustics;
    bool needs_darkest;
    uint64_t image_pixels;          // Of the whole image, for one eye.
    bool (*goes_on)(void *context); // Called often.
    void *context;
} Pilot;

typedef struct {
    FrameState state; // The rest is only valid with FRAME_DONE.
    SourceChances source_chances;
    uint32_t portal_use;
    PhotonFindings photons;
    PhotonPlan photon_plan;
    double darkest; // For film_noisy_cells.
} PilotFindings;

// The last findings for one scene. All zeroes is none.
struct PilotMemory {
    uint64_t view_hash;
    PilotFindings findings;
};

// Needs only the pilot's scene, work and caustics. It is not done if there is no memory.
PilotSurvey pilot_survey(const Pilot *pilot);

// Queues a surveyed view's first trials behind the current frame, unless `first` holds some. They
// stay there until pilot_run or pilot_drop_trials.
void pilot_queue_trials(const Pilot *pilot);

// If there are any, it stops the renderer's frames.
void pilot_drop_trials(Renderer *renderer, FirstTrials *first);

// Renders nothing where there is nothing to find out.
bool pilot_run(const Pilot *pilot, PilotFindings *findings, Error *error);

void pilot_apply(const PilotFindings *findings, FrameJob *job);

// Of all that pilot_apply sets. Never zero.
uint64_t pilot_hash(const PilotFindings *findings);
