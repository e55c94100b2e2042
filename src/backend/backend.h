// What a worker needs from its device. All calls come from that worker's thread.
#pragma once

#include "base/clock.h"
#include "device/self_test.h"
#include "device/status.h"
#include "film/tiling.h"
#include "pack/pack.h"
#include "sched/sched.h"
#include "shared/photon_types.h"

// The loop for CPUs with vector units, the wavefront for all else.
static inline bool uses_loop_kernel(const DeviceInfo *device, KernelChoice choice)
{
    return choice == KERNEL_AUTO ? device->type == DEVICE_CPU && device->vector_width >= 4
                                 : choice == KERNEL_LOOP;
}

static inline Layout layout_for(const DeviceInfo *device, KernelChoice choice)
{
    return uses_loop_kernel(device, choice) ? LAYOUT_WIDE : LAYOUT_BINARY;
}

typedef struct {
    DeviceInfo device;
    KernelChoice kernel;
    uint32_t cpu_threads; // The most that the loop kernel may keep busy.
    bool retest;
    bool has_gpu; // Its renderer uses one on this machine.
    BuildPolicy build;
    Cancellation cancellation; // Ends a wait for another process, with STATUS_INTERRUPTED.
    // Called before each step of start-up. The step may take `allowance_ns` longer than a unit.
    // Without an activity, it is a sign of life within a long unit.
    void (*announce)(void *context, const char *activity, int64_t allowance_ns);
    void *context;
    // Optional: for each slot, memory that lasts, into which results are read where they fit. That
    // spares a copy if they have to get there anyway. A result's sums follow its UnitTally.
    uint8_t *result_rooms[SCHED_UNITS_PER_DEVICE];
    size_t result_room_bytes;
} BackendParams;

// For another process, in which its pointers would mean nothing.
static inline BackendParams backend_params_exported(const BackendParams *params)
{
    return (BackendParams){.device = params->device,
                           .kernel = params->kernel,
                           .cpu_threads = params->cpu_threads,
                           .retest = params->retest,
                           .build = params->build};
}

// All on the host's clock.
typedef struct {
    int64_t start_ns, kernels_end_ns, transfer_start_ns, end_ns;
    int64_t longest_launch_ns;
} UnitTimes;

// Valid until its slot is used again.
typedef struct {
    UnitTally tally;
    const uint64_t *sums; // NULL from a simulated device.
    UnitTimes times;
    bool ran_general_kernels; // As the scene's own were still being built.
    // Of a driver's process on this machine. The times are its thread's, since the last result.
    int64_t driver_cpu_ns, driver_starved_ns;
    uint64_t driver_peak_bytes;
} UnitResult;

typedef struct {
    FrameConstants constants;
    PhotonPlan photon_plan; // Only read if the constants use photons.
    Tiling tiling;
    Unit unit;
    int64_t drain_ns; // How long the device should need for all that it then holds; or zero.
    bool spins;       // It is polled without sleeping.
} UnitOrder;

// As if all its tiles were whole.
static inline uint32_t unit_pixel_count(const UnitOrder *order)
{
    return order->unit.range.tile_count * order->tiling.tile_width * order->tiling.tile_height;
}

static inline size_t unit_sum_count(const UnitOrder *order)
{
    return (size_t)unit_pixel_count(order) * film_shape_channels(order->tiling.shape);
}

// With more layers, a unit gets fewer pixels: see Pace.
#define PLAIN_CHANNELS layer_channels(LAYER_RUN(0, LAYER_ALPHA))

// Of one unit, where memory is no limit.
static inline uint32_t most_unit_pixels(const DeviceInfo *device)
{
    uint64_t pixels = (uint64_t)device->processors * (device_is_discrete(device) ? 8192 : 16384);
    return (uint32_t)MIN_OF(pixels, 1 << 20);
}

// clFinish and clWaitForEvents spin on some drivers, so devices are polled: after a fraction of the
// time until the queue should run dry, so that they are never kept waiting.
static inline int64_t poll_interval_ns(int64_t drain_ns)
{
    return CLAMPED(drain_ns / 8, 100 * NS_PER_US, 4 * NS_PER_MS);
}

// Which time of its animation a scene shows. Another process can make the same scene from it.
typedef struct {
    bool is_frame; // Otherwise the scene is as it was read.
    bool turns;    // The model turns instead, once in a second.
    double seconds, shutter_seconds;
} Pose;

#define MOST_FETCHED_BYTES (8 * MEBIBYTE)

// For a scene whose chunks are in another process. All zeroes: they are in this one.
typedef struct {
    // The bytes are valid until the next call. NULL on failure.
    const uint8_t *(*fetch)(void *context, int section, size_t offset, size_t bytes);
    void *context;
} SceneFetcher;

typedef struct {
    PackedScene *packed;
    SceneFetcher fetcher;
    uint32_t job_features; // FEATURE_ bits that the job needs, whatever the scene holds.
    Pose pose;
} SceneOrder;

typedef struct Backend Backend;

// After any failure but STATUS_UNSUITABLE from `load`, only `destroy` may be called.
struct Backend {
    bool (*open)(Backend *backend, Arithmetic *arithmetic, Error *error);
    // Builds the kernels ahead of `load`.
    bool (*prepare)(Backend *backend, uint32_t features, Error *error);
    // Sets `pace` afresh, unless the scene is much like the one before.
    bool (*load)(Backend *backend, const SceneOrder *scene, Pace *pace, Error *error);
    // Starts a unit in one of SCHED_UNITS_PER_DEVICE slots. Units finish in order.
    bool (*submit)(Backend *backend, unsigned slot, const UnitOrder *order, Error *error);
    // Never waits. Fills `result` once it sets `done`.
    bool (*poll)(Backend *backend, unsigned slot, bool *done, UnitResult *result, Error *error);
    // Optional: sleeps this long, or until `poll` may have news.
    void (*wait)(Backend *backend, int64_t timeout_ns);
    // Drains the queue.
    bool (*finish)(Backend *backend, Error *error);
    void (*destroy)(Backend *backend);
};

// These touch no driver, and return NULL without memory.
Backend *opencl_backend_create(const BackendParams *params);
Backend *simulated_backend_create(const BackendParams *params);
Backend *remote_backend_create(const BackendParams *params); // For one that is isolated or remote.

// Whichever of them suits the device.
Backend *backend_create(const BackendParams *params);

void backend_wait(Backend *backend, int64_t timeout_ns);

// Fails if the result is not what the device made for this order.
bool unit_result_verify(const UnitOrder *order, const UnitResult *result, Error *error);
