// What a worker needs from its device. All calls come from that worker's thread.
#pragma once

#include "device/self_test.h"
#include "device/status.h"
#include "film/tiling.h"
#include "pack/pack.h"
#include "sched/sched.h"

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
    BuildPolicy build;
    // Called before each step of start-up. The step may take `allowance_ns` longer than a unit.
    // Without an activity, it is a sign of life within a long unit.
    void (*announce)(void *context, const char *activity, int64_t allowance_ns);
    void *context;
} BackendParams;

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
} UnitResult;

typedef struct {
    FrameConstants constants;
    Tiling tiling;
    Unit unit;
} UnitOrder;

// Which time of its animation a scene shows. Another process can make the same scene from it.
typedef struct {
    bool is_frame; // Otherwise the scene is as it was read.
    double seconds;
} Pose;

typedef struct {
    PackedScene *packed;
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
    // Drains the queue.
    bool (*finish)(Backend *backend, Error *error);
    void (*destroy)(Backend *backend);
};

// These touch no driver, and return NULL without memory.
Backend *opencl_backend_create(const BackendParams *params);
Backend *simulated_backend_create(const BackendParams *params);
Backend *remote_backend_create(const BackendParams *params); // For a device with a `remote`.
