// What the parts of a job for an image, or for frames, share.
#pragma once

#include "base/task.h"
#include "session/frame_set.h"
#include "session/output.h"
#include "session/picture_check.h"
#include "session/session_state.h"

// A GPU can render a frame in less time than the steps of saving that have only one core.
#define MOST_SAVERS 6

// One image, from its film until it is saved.
typedef struct {
    Session *session;
    Destination destination;
    uint64_t settings_hash;
    Snapshot *snapshot;
    BackgroundTask saver;
    int64_t denoising_ns;
    uint32_t track;
    bool is_last;
} Slot;

// Looks for faults in an image while the next is rendered.
typedef struct {
    BackgroundTask task;
    const Settings *settings;
    PreparedScene *scene; // It holds a reference.
    View view;
    Film *film;
    // Of the last image, or of the first with a fault.
    uint32_t frame;
    PictureCheck result;
} Checker;

typedef struct {
    Session *session;
    const Settings *settings;
    FrameJob work;
    FrameSet frames;
    VideoSet videos;
    bool is_animated, is_posed; // The second also if the model turns.
    uint64_t settings_hash;     // For the frame log.

    size_t place, next_place; // Among the frames.
    // The loader's, while it is busy.
    PreparedScene *next_scene;
    Pilot next_pilot;
    atomic_bool next_is_surveyed; // From then on, the pilot may be read.
    BackgroundTask loader;
    FirstTrials first_trials;

    Slot slots[MOST_SAVERS], *current;
    PilotSurvey survey; // For the current frame.
    uint32_t rendered;
    bool stopped_unsaved;
    FrameStatus last_frame;
    Checker checker;
} Sequence;

static inline void lock(const Sequence *self)
{
    monitor_lock(&self->session->monitor);
}

static inline void unlock(const Sequence *self)
{
    monitor_unlock(&self->session->monitor);
}

// Needs the lock.
void sequence_record_progress(const Sequence *self, double image_progress);

// For the current image, which is whole. Both wait for the check before it.
bool sequence_start_check(Sequence *self, PreparedScene *scene, const View *view, Error *error);
bool sequence_finish_check(Sequence *self, Error *error);

void sequence_start_saving(Slot *slot);
void sequence_finish_saving(Sequence *self, Slot *slot);

// Of any image so far. It waits for none.
bool sequence_has_failed_to_save(Sequence *self);

// `cause` is optional.
void sequence_note_unsaved(Sequence *self, const Error *cause);

void sequence_close_videos(Sequence *self);

// Gives the last warnings, and writes the report and the trace.
void sequence_conclude(Sequence *self);
