// What a renderer's callers, its workers and its watchdog share. One lock guards all of it.
#pragma once

#include "base/clock.h"
#include "base/thread.h"
#include "render/audit.h"

struct Worker {
    Renderer *renderer;
    uint32_t place; // In the renderer's list.
    pthread_t thread;
    bool has_thread, ended;
    DeviceStatus status;
    int64_t deadline_ns; // On the awake clock, by which it must show progress; or zero.
    int64_t patience_ns; // How long it was given.
    uint64_t loaded_scene, met_frame;
    uint64_t oldest_frame; // The number of the frame that its oldest unit in flight belongs to.
    uint32_t units_in_flight;
    bool finishing; // It is in the barrier's clFinish.
    bool behind;    // It is still busy with an earlier frame, so this one must not count on it.
    int64_t expected_since_ns; // On the awake clock, by this frame or earlier ones; or zero.
    uint32_t queued_track;
    // Its backend is to go, and what that still gives counts for nothing. If its health is still
    // good, it is then started again.
    atomic_bool is_stopped;
    uint32_t faults;          // That count against being started again.
    int64_t working_since_ns; // Its first result since it was last started, or zero.
    bool has_worked, failed_in_build;
    DeviceWork marked_work;
};

typedef struct {
    uint64_t number;      // Changes when a frame starts or stops, so that late results are known.
    Scheduler *scheduler; // NULL when there is no frame to work on.
    FrameJob job;
    FrameConstants constants;
    Tiling tiling;
    uint32_t merging; // Workers that are adding to the film.
    FrameStatus status;
    Audit audit;
} Frame;

// It sleeps on a monitor of its own, as the renderer's is signalled for every unit.
typedef struct {
    Monitor monitor;
    pthread_t thread;
    bool quitting;
} Watchdog;

struct Renderer {
    Monitor monitor;
    unsigned references; // The owner's and one for each thread; the last frees it.
    RendererOptions options;
    atomic_bool quitting;
    Worker *workers;
    Pace *paces;
    uint32_t worker_count, cpu_threads;
    bool has_gpu; // On this machine.
    bool features_known;
    uint32_t features;
    SceneOrder scene;
    uint64_t scene_number;
    Frame frames[1 + MOST_QUEUED_FRAMES]; // A ring, in which the queued ones follow the current.
    Frame *frame;
    uint32_t queued_count;
    bool woken;
    uint64_t frame_numbers; // Given so far.
    Stopwatch awake; // The clock of deadlines and of the scheduler. The watchdog keeps it ticking.
    Watchdog watchdog;
};

// A thread's function; the argument is its Worker.
void *worker_run(void *argument);

// Both without the lock. Starting is false if there is no thread to be had.
bool watchdog_start(Renderer *renderer);
void watchdog_stop(Renderer *renderer);

// The rest need the lock.

static inline int64_t pool_awake_ns(Renderer *renderer)
{
    return stopwatch_read_ns(&renderer->awake);
}

// Turn 0 is the current frame, and the queued ones follow.
static inline Frame *pool_frame(Renderer *renderer, uint32_t turn)
{
    size_t current = (size_t)(renderer->frame - renderer->frames);
    return &renderer->frames[(current + turn) % COUNT_OF(renderer->frames)];
}

// NULL if it has been stopped.
Frame *pool_find_frame(Renderer *renderer, uint64_t number);

// It may let go of the lock for a while.
void pool_stop_frames(Renderer *renderer);

// Whether it is healthy, switched on and holds the current scene.
bool worker_is_ready(const Worker *worker);

// Whether a unit of a stopped frame heads its queue. No scheduler knows of that.
bool worker_holds_stale_unit(const Worker *worker);

// Takes the device out for good, unless it is out already, and warns.
void worker_drop(Worker *worker, Health health, const char *reason);

// Takes the device out of the frame, and has it started again.
void worker_restart(Worker *worker);

// After a failure or a hang: warns, and restarts the device or, after too many, drops it.
void worker_fail(Worker *worker, Health health, const char *reason);

// Sets the frame's end if its film is whole and has passed the audit. Tells whether it is set.
bool pool_note_frame_end(Renderer *renderer, Frame *frame);

// Tells the schedulers which devices take part, after any change in that.
void pool_update_members(Renderer *renderer);

// Drops a reference and the lock.
void pool_release_and_unlock(Renderer *renderer);
