// What limited a render, worked out from the times that the workers measured.
#pragma once

#include "render/renderer.h"

typedef enum {
    BOTTLENECK_COMPUTE,
    BOTTLENECK_HOST_CPU,
    BOTTLENECK_TRANSFERS,
    BOTTLENECK_SHARED_DEVICE,
    BOTTLENECK_TAIL,
    BOTTLENECK_START_UP,
    BOTTLENECK_SAVING,
    BOTTLENECK_DENOISING,
    BOTTLENECK_COUNT
} Bottleneck;

typedef struct {
    int64_t launch_ns; // When the program, or the job, began.
    int64_t end_ns;
    FrameStatus frame;
    bool lock_step;
    uint32_t frames;
    int64_t scene_ns;                // Reading it and building its trees.
    int64_t pilot_ns;                // Of all images. That of the first is a part of start-up.
    int64_t saving_ns, denoising_ns; // Of all images, also where that ran beside the devices.
    int64_t held_up_ns;              // By those two: between frames, and after the last.
    DeviceStatus *devices;
    size_t device_count;
} RunRecord;

typedef struct {
    Bottleneck bottleneck;
    char sentence[512]; // Names it, with its figure and a remedy.
} Diagnosis;

const char *bottleneck_name(Bottleneck bottleneck);

// The sums over all devices.
DeviceWork run_total_work(const RunRecord *run);

static inline int64_t run_render_ns(const RunRecord *run)
{
    return run->frame.end_ns - run->frame.start_ns;
}

int64_t run_idle_ns(const RunRecord *run, const DeviceWork *work);

Diagnosis diagnose(const RunRecord *run);
