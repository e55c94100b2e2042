// What is behind a session, for its own files.
#pragma once

#include "base/thread.h"
#include "render/diagnosis.h"
#include "session/device_set.h"
#include "session/messages.h"
#include "session/pilot.h"
#include "session/scene_source.h"
#include "session/session.h"

// The figures of a job.
typedef struct {
    RunRecord run;
    FilmShape shape;
    uint64_t film_samples;
    uint32_t first_sample, portals, frames;
    PhotonFindings photons;
    int64_t ended_ns; // Zero while it runs.
} JobRecord;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): by owner.
struct Session {
    // These never change.
    SessionOptions options;
    Settings device_settings;
    json_t *applied; // For settings_check_phase.
    Timeline *timeline;
    uint32_t start_up_track;
    pthread_t thread;

    MessageQueue messages;
    atomic_bool cancelled;

    // The session's thread fills these, and then sets `devices_chosen`.
    DeviceSet devices;
    Error device_error;

    // The job's while one runs, and else the client's.
    Settings job;
    Viewport *viewport;
    SceneSource source;
    bool is_final;
    SceneOrder shown;         // What the renderer has. It keeps that alive.
    PilotMemory pilot_memory; // Of that scene.

    Monitor monitor; // Guards the rest. The renderer's lock may be taken within it.
    bool devices_chosen, job_waiting, quitting;
    bool features_known;
    uint32_t expected_features;
    int64_t read_ns, pack_ns; // How long each last took.
    JobStatus status;
    JobRecord record;
    Snapshot *latest;
    bool latest_is_live; // Devices may still add to it.
};

// Puts a step of start-up on the timeline, and returns its duration.
int64_t session_record_step(Session *session, const char *label, int64_t start_ns);

// session_await_devices without passing on warnings, for any thread.
bool session_has_devices(Session *session, Error *error);

// The session's own scene in this pose. Returns a reference, or NULL.
PreparedScene *session_pose_scene(Session *session, Pose pose, Error *error);

// Has the devices load it, unless they have it.
void session_show_scene(Session *session, const PreparedScene *scene, uint32_t job_features);

// Whether the job's frames differ by the scene's own animation, rather than by a turn of the
// camera.
bool session_is_animated(const Session *session, const Settings *job);

// Updates the devices' figures in the record. Needs the lock.
void session_collect_devices(Session *session);

// The kinds of job. Each runs on the session's thread, and returns the state that it ended in.
JobState sequence_run(Session *session);
JobState refinement_run(Session *session);

// Packs any source, once the devices are chosen. Safe from any thread. NULL on failure.
PreparedScene *session_prepare_scene(Session *session, SceneSource *source, Pose pose,
                                     Error *error);
