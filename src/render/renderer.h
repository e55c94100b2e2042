// Renders frames on a set of devices, each with its own thread, context and queue.
//
// One thread owns a renderer and makes all these calls. It makes no OpenCL call itself and never
// blocks on a device. It also does the supervising, so it must call renderer_wait often.
#pragma once

#include "backend/backend.h"
#include "timeline/timeline.h"

typedef struct {
    const DeviceList *devices;
    KernelChoice kernel;
    const char *build_helper;  // See BuildPolicy. The string must never be freed.
    int64_t device_timeout_ns; // Zero: the default.
    int64_t build_timeout_ns;  // Zero: ten times the device timeout, and 20 s at least.
    bool exact;                // Leave out devices that are right but not bit-exact.
    bool retest;               // Run the self-test even where its verdict is cached.
    bool spin;                 // Poll without sleeping, to measure what the sleeps cost.
    // For devices that have a `remote`.
    Backend *(*create_remote_backend)(const BackendParams *params);
    Timeline *timeline; // Optional.
    Notifier notifier;  // Called on the owner's thread only.
} RendererOptions;

#define DEFAULT_DEVICE_TIMEOUT_SECONDS 30

typedef struct {
    Film *film; // In use until the frame has ended or is stopped.
    CameraFrame camera;
    uint32_t first_sample, end_sample;
    uint32_t seed, bounces, tile_edge;
    float clamp;       // Zero: none.
    int64_t budget_ns; // Zero: none.
    bool lock_step;    // Fixed shares, clFinish and a barrier for each round.
    bool continues;    // The figures and the start of the frame before it carry on.
    TileList *tiles;   // Optional: only these. The renderer takes a reference of its own.
    bool interactive;  // Short units and passes, for a window.
    // For each eye, 1 + the place in the list of a device that renders it alone; or zeroes.
    uint32_t eye_devices[2];
    // Optional, with room for each tile: is set to 1 + the place of the device that last did it.
    atomic_uchar *tile_owners;
} FrameJob;

typedef enum { FRAME_NONE, FRAME_RUNNING, FRAME_DONE, FRAME_NO_DEVICE } FrameState;
typedef enum { HEALTH_OK, HEALTH_FAILED, HEALTH_HUNG, HEALTH_SKIPPED } Health;

// One device's part in the current frame.
typedef struct {
    uint64_t samples, rays, dropped_samples, units; // Of the results that were kept.
    uint64_t duplicate_samples;                     // Of those that lost a race.
    int64_t busy_ns, transfer_ns, longest_launch_ns;
    int64_t first_start_ns, last_end_ns; // Zero until it has done a unit.
    int64_t barrier_ns;                  // Waiting for other devices between rounds.
    // Its host thread: on a core outside the kernels, and waiting for a core.
    int64_t host_cpu_ns, host_starved_ns;
} DeviceWork;

typedef struct {
    DeviceInfo info;
    Health health;
    char reason[sizeof(Error)]; // Why it is not healthy.
    const char *activity;       // What it is doing before it is ready; else NULL.
    bool enabled, inexact;
    int64_t ready_ns; // When it could first render this scene, or zero.
    uint32_t host_track, queue_track;
    DeviceWork work;
} DeviceStatus;

typedef struct {
    FrameState state;
    double progress;
    uint32_t complete_samples; // Every pixel has the samples before this one.
    uint64_t merged_units;     // Changes whenever the film does.
    int64_t start_ns, end_ns;  // From the first unit handed out to the finished film; or zero.
} FrameStatus;

typedef struct Renderer Renderer;

// The devices start up in the background.
Renderer *renderer_create(const RendererOptions *options, Error *error);

// Returns false if a thread is stuck in its driver. That thread keeps what it needs, but the
// process should then end without running exit handlers, where drivers wait for their threads.
bool renderer_destroy(Renderer *renderer);

// The tree layouts that pack_scene must build for these devices.
unsigned renderer_layouts(const Renderer *renderer);

// Lets kernels build while the scene is still being packed.
void renderer_expect_features(Renderer *renderer, uint32_t features);

// Stops the frame. The renderer takes a reference of its own.
void renderer_set_scene(Renderer *renderer, SceneOrder scene);

// Stops the frame before it, and starts on whichever devices are ready. Needs a scene.
bool renderer_start_frame(Renderer *renderer, const FrameJob *job, Error *error);

// Lets the frame end as soon as every pixel has the same samples. `complete_samples` tells which.
void renderer_wind_down(Renderer *renderer);

// After this, nothing more reaches the film. Units still out are discarded when they arrive.
void renderer_stop_frame(Renderer *renderer);

// Drops devices that have been silent for too long, gives pending warnings, and sleeps until the
// frame has ended or the deadline has come.
FrameStatus renderer_wait(Renderer *renderer, int64_t deadline_ns);

size_t renderer_device_count(const Renderer *renderer);
DeviceStatus renderer_device_status(Renderer *renderer, size_t device);

// A device that is switched off finishes what it holds, and takes no more.
void renderer_enable_device(Renderer *renderer, size_t device, bool enabled);

const char *health_name(Health health);

int64_t build_timeout_or_default(int64_t build_timeout_ns, int64_t device_timeout_ns);

// CPU devices leave a core for each thread that feeds another kind of device, and on a large
// machine one more for the drivers' own threads.
uint32_t cpu_thread_allowance(const DeviceList *devices);
