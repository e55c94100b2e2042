// Renders frames on a set of devices, each with its own thread, context and queue.
//
// All functions but create and destroy are safe from any thread. None makes an OpenCL call or
// blocks on a device. A watchdog thread stops devices that stay silent, whatever the callers do.
#pragma once

#include "backend/backend.h"
#include "pack/lights/source_chances.h"
#include "timeline/timeline.h"

typedef struct {
    const DeviceList *devices;
    KernelChoice kernel;
    int64_t device_timeout_ns; // Zero: the default.
    int64_t build_timeout_ns;  // Zero: ten times the device timeout.
    bool exact;                // Leave out devices that are right but not bit-exact.
    bool retest;               // Run the self-test even where its verdict is cached.
    bool spin;                 // Poll without sleeping, to measure what the sleeps cost.
    Timeline *timeline;        // Optional.
    // Called from any thread, with the renderer's lock held, until the renderer is destroyed.
    Notifier notifier;
} RendererOptions;

typedef struct {
    double share; // Of each device's work, which another repeats. Zero: none.
    // Otherwise the share shrinks to what the others can spare, and slow ones are not waited for.
    bool is_binding;
} AuditPolicy;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): by subject.
typedef struct {
    Film *film; // In use until the frame has ended or is stopped.
    CameraFrame camera;
    uint32_t first_sample, end_sample;
    uint32_t seed, bounces, tile_edge;
    // Events in solids do not count as bounces.
    bool glass_is_free;
    SourceChances source_chances; // All zeroes: the scene's.
    uint32_t portal_use;          // PORTALS_
    uint32_t photon_use;          // PHOTONS_
    PhotonPlan photon_plan;
    bool is_pilot;     // Each pixel is sampled at one point, and the samples count as no work.
    bool is_centered;  // Only the first of those.
    float clamp;       // Zero: none.
    int64_t budget_ns; // Zero: none.
    bool lock_step;    // Fixed shares, clFinish and a barrier for each round.
    bool continues;    // The figures and the start of the frame before it carry on.
    TileList *tiles;   // Optional: only these. The renderer takes a reference of its own.
    AuditPolicy audit;
    bool interactive; // Short units and passes, for a window.
    // For each eye, 1 + the place in the list of a device that renders it alone; or zeroes.
    uint32_t eye_devices[2];
    // Optional, with room for each tile: is set to 1 + the place of the device that last did it.
    atomic_uchar *tile_owners;
} FrameJob;

// For each sample.
static inline uint32_t frame_job_light_paths(const FrameJob *job)
{
    return job->photon_use == PHOTONS_OFF ? 0 : job->photon_plan.path_count;
}

typedef enum {
    FRAME_NONE,
    FRAME_RUNNING,
    FRAME_DONE,
    FRAME_NO_DEVICE,
    FRAME_SPOILED, // A device was found wrong and is dropped. Nothing that it did can be trusted.
} FrameState;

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

// Returns false if a thread is stuck in a driver that runs in this process. That thread keeps what
// it needs, but the process should then end without running exit handlers, where drivers wait for
// their threads.
bool renderer_destroy(Renderer *renderer);

// The tree layouts that pack_scene must build for these devices.
unsigned renderer_layouts(const Renderer *renderer);

// Lets kernels build while the scene is still being packed.
void renderer_expect_features(Renderer *renderer, uint32_t features);

// Stops all frames. The renderer takes a reference of its own.
void renderer_set_scene(Renderer *renderer, SceneOrder scene);

// Stops the frames before it, and starts on whichever devices are ready. Needs a scene.
bool renderer_start_frame(Renderer *renderer, const FrameJob *job, Error *error);

#define MOST_QUEUED_FRAMES 3

// Devices go on to this frame when those before it have no more for them, and so need not wait
// while the host concludes one. Returns its number, or zero if it cannot be queued. It is stopped
// with the current frame, unless that ends as FRAME_DONE.
uint64_t renderer_queue_frame(Renderer *renderer, const FrameJob *job);

// Stops the current frame, and makes the first of the queue the current one. If that has another
// number, it stops all frames and returns false.
bool renderer_turn_to_frame(Renderer *renderer, uint64_t number);

// Lets the frame end as soon as every pixel has the same samples. `complete_samples` tells which.
void renderer_wind_down(Renderer *renderer);

// And those that are queued. After this, nothing more reaches their films. Units still out are
// discarded when they arrive.
void renderer_stop_frame(Renderer *renderer);

// Sleeps until the frame has ended, the deadline has come, or renderer_wake is called.
FrameStatus renderer_wait(Renderer *renderer, int64_t deadline_ns);

// Ends the present wait, or else the next.
void renderer_wake(Renderer *renderer);

// The time that the process has spent suspended since the renderer was made. It counts against
// neither a device's deadline nor a frame's budget.
int64_t renderer_suspended_ns(Renderer *renderer);

// Sets the devices' figures, and the start that a frame may carry on from, back to zero.
void renderer_clear_work(Renderer *renderer);

// The second counts the samples since the first as withdrawn. No frame may be running.
void renderer_mark_work(Renderer *renderer);
void renderer_withdraw_work(Renderer *renderer);

// The fewest samples for each pixel that keep these devices busy.
uint32_t renderer_least_depth(const Renderer *renderer);

size_t renderer_device_count(const Renderer *renderer);
DeviceStatus renderer_device_status(Renderer *renderer, size_t device);

// A device that is switched off finishes what it holds, and takes no more.
void renderer_enable_device(Renderer *renderer, size_t device, bool enabled);

// CPU devices leave a core for each thread that feeds another kind of device, and on a large
// machine one more for the drivers' own threads.
uint32_t cpu_thread_allowance(const DeviceList *devices);
