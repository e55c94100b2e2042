// One of the pilot's renders: a few samples of one point in each of a grid of pixels.
#pragma once

#include "film/noise.h"
#include "session/pilot.h"

#define PILOT_PIXELS 2048
#define PILOT_SAMPLES 16

typedef struct {
    uint32_t pixels; // At most PILOT_PIXELS.
    uint32_t samples;
    SourceChances source_chances;
    uint32_t portal_use, photon_use;
    const PhotonPlan *photon_plan; // With photons.
} TrialOrder;

// All zeroes has not been run.
typedef struct {
    size_t width, count; // Its pixels lie row after row.
    Luminance pixels[PILOT_PIXELS];
    double colors[PILOT_PIXELS][3];
} Trial;

// Only fills in the trial if it sets `state` to FRAME_DONE.
bool trial_run(const Pilot *pilot, TrialOrder order, Trial *trial, FrameState *state, Error *error);

// The same in two steps. A trial that could not be queued, or was stopped, is run in the second.
QueuedTrial trial_queue(const Pilot *pilot, TrialOrder order);
bool trial_collect(const Pilot *pilot, TrialOrder order, QueuedTrial *queued, Trial *trial,
                   FrameState *state, Error *error);

// What is much darker than the picture's highlights and its typical pixel shows little of its
// noise.
double trial_darkest(const Trial *trial);

// Of the path tracer alone, with what has been found so far.
static inline TrialOrder trial_order(const PilotFindings *findings)
{
    return (TrialOrder){.pixels = PILOT_PIXELS,
                        .samples = PILOT_SAMPLES,
                        .source_chances = findings->source_chances,
                        .portal_use = findings->portal_use};
}

// Of pixels' figures that are not negative. The few largest are left out, as one rare path would
// decide the sum.
double sum_without_outliers(const double *figures, size_t count);
