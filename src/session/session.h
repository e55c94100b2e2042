// A session owns devices, a scene and a job, and runs the job on a thread of its own. The commands,
// the viewer and the library all render through one.
//
// One thread at a time may call these functions, but for those that say otherwise. None of them has
// to be called for a job to go on, or for a hung device to be noticed.
#pragma once

#include "device/select.h"
#include "session/loaded_scene.h"
#include "session/prepared_scene.h"
#include "session/report.h"
#include "session/snapshot.h"
#include "timeline/timeline.h"

typedef struct Session Session;
typedef struct Viewport Viewport;

typedef struct {
    const Settings *settings; // Those of the devices are read. It takes a copy.
    Selection selection;      // Optional: instead of the devices that they name. It is taken over.
    Timeline *timeline;       // Optional. Without it there is one only for --trace.
    int64_t launch_ns;        // Optional: the first job's start-up counts from here.
    // These are called only within the session's functions, on the caller's thread. `failures`
    // hears of each file that cannot be saved, and `files` gets the path of each that is.
    Notifier warnings, failures, files;
} SessionOptions;

// All of the machine's devices. Sets `left_thread` if a driver never answered.
bool session_list_devices(const Settings *settings, const Notifier *notifier, DeviceList *list,
                          bool *left_thread, Error *error);

// Returns at once: the devices are listed and started in the background.
Session *session_create(const SessionOptions *options, Error *error);

// Cancels the job, and waits for it. Returns false if a thread is left in a driver; the process
// should then end without running exit handlers, where drivers wait for their threads. Takes NULL.
bool session_destroy(Session *session);

// Devices

// Waits until they are chosen. The functions of this part need that to have succeeded.
bool session_await_devices(Session *session, Error *error);

// Waits until each device has started, and has loaded any scene that is packed, or has dropped out.
void session_await_ready(Session *session);

const DeviceList *session_devices(const Session *session);
DeviceStatus session_device_status(Session *session, size_t place);

// A device that is switched off finishes what it holds, and takes no more.
void session_enable_device(Session *session, size_t place, bool enabled);

// The scene

// As loaded_scene_read, and has the devices build its kernels. Safe from any thread.
bool session_read_scene(Session *session, LoadedScene *loaded, const char *path,
                        const Settings *settings, Notifier notifier, Error *error);

typedef enum {
    SCENE_NEW,    // It is packed now. On failure the scene before it stays.
    SCENE_EDITED, // What has changed is packed now. Cameras go on framing the bounds as they were.
    SCENE_FINAL, // It is packed when first needed. Unless that is for an animation, only the packed
                 // form is then kept.
} SceneUse;

// Takes a copy, which shares the large arrays. No job may be running.
bool session_set_scene(Session *session, const LoadedScene *loaded, SceneUse use, Error *error);

// Packs a final scene ahead of its job, and has the devices load it.
bool session_pack_scene(Session *session, Error *error);

// False if there is no scene. The framing is valid until the scene is next set or packed, and no
// job may be running.
bool session_framing(const Session *session, Framing *framing);

// The job

typedef enum {
    JOB_NONE,
    JOB_PREPARING, // Nothing would be lost by ending the process.
    JOB_RENDERING,
    JOB_DONE,
    JOB_CANCELLED,
    JOB_NO_DEVICE,
    JOB_FAILED,
} JobState;

static inline bool job_is_running(JobState state)
{
    return state == JOB_PREPARING || state == JOB_RENDERING;
}

typedef struct {
    JobState state;
    const char *activity; // What the image is waiting for, as a string literal; or NULL.
    uint32_t frame;       // The image in hand, and how far it is.
    uint32_t complete_samples;
    double image_progress;
    double progress;     // Of all frames.
    double seconds_left; // The same. Negative while it is unknown.
    uint32_t frames_done, frame_count;

    bool any_unsaved;     // An image that was begun is not in all of its files.
    bool has_samples;     // The last image has some.
    bool checkpointed;    // The last image's checkpoint holds all its samples.
    bool is_dark;         // The scene's own lights leave most of the last picture black.
    bool is_underexposed; // Most of it has light that the default exposure does not show.
    Error error;          // Why it failed, or why the first file was not saved; else STATUS_OK.
} JobStatus;

// Checks a job's settings against each other.
bool job_check_settings(const Settings *settings, Error *error);

// Renders an image or frames, and writes the outputs. The settings must have passed
// job_check_settings and outputs_check. It takes a copy. No other job may be running.
bool session_start(Session *session, const Settings *settings, Error *error);

// Instead, serves a viewport until it is cancelled. Never waits: the devices' failures go to the
// viewport, which must outlive the job.
bool session_start_viewport(Session *session, const Settings *settings, Viewport *viewport,
                            Error *error);

// Passes on warnings, and waits until the job's state changes or the deadline comes. It does not
// wait if no job is running.
JobStatus session_poll(Session *session, int64_t deadline_ns);

// Has the job end soon, saving what it has. Never waits. Safe from any thread.
void session_cancel(Session *session);

// The job's latest image: a copy if it is still being rendered. Sets it to NULL if there is none.
bool session_snapshot(Session *session, Snapshot **snapshot, Error *error);

// The job's figures so far. Free the report even on failure.
bool session_report(Session *session, Report *report, Error *error);

// The same as --report writes them, with the hash of a snapshot, which is optional. NULL without
// memory.
json_t *session_report_to_json(Session *session, const Snapshot *snapshot);
