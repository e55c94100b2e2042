// What a renderer's owner and its workers share. One lock guards all of it.
#pragma once

#include "base/thread.h"
#include "render/renderer.h"

typedef struct {
    Renderer *renderer;
    uint32_t place; // In the renderer's list.
    pthread_t thread;
    bool has_thread, ended;
    DeviceStatus status;
    bool warning_due;
    int64_t deadline_ns; // By which it must show progress; zero while it owes nothing.
    int64_t patience_ns; // How long it was given.
    uint64_t loaded_scene, met_frame;
    uint32_t units_in_flight;
    bool finishing; // It is in the barrier's clFinish.
    bool behind;    // It is still busy with an earlier frame, so this one must not count on it.
    uint32_t queued_track;
} Worker;

typedef struct {
    uint64_t number;      // Changes when a frame starts or stops, so that late results are known.
    Scheduler *scheduler; // NULL when there is no frame to work on.
    FrameJob job;
    FrameConstants constants;
    Tiling tiling;
    uint32_t merging; // Workers that are adding to the film.
    FrameStatus status;
} Frame;

struct Renderer {
    Monitor monitor;
    unsigned references; // The owner's and one for each thread; the last frees it.
    RendererOptions options;
    atomic_bool quitting;
    Worker *workers;
    Pace *paces;
    uint32_t worker_count, cpu_threads;
    bool features_known;
    uint32_t features;
    SceneOrder scene;
    uint64_t scene_number;
    Frame frame;
    int64_t supervised_ns;
};

// A thread's function; the argument is its Worker.
void *worker_run(void *argument);

// The rest need the lock.

// Whether it is healthy, switched on and holds the current scene.
bool worker_is_ready(const Worker *worker);

// Takes the device out of the frame, unless it is out already, and makes a warning due.
void worker_drop(Worker *worker, Health health, const char *reason);

// Tells the scheduler which devices take part, after any change in that.
void pool_update_members(Renderer *renderer);

// Drops a reference and the lock.
void pool_release_and_unlock(Renderer *renderer);
