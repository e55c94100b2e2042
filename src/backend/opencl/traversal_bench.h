// Times closest-hit traversal with no shading, with cut-outs taken as solid.
#pragma once

#include "backend/backend.h"
#include "device/program.h"

// One ray through each pixel's centre; then twice a cosine-distributed bounce from each hit. All
// stay in the order of their pixels.
#define RAY_SET_COUNT 3

typedef struct {
    uint32_t rays;
    double rays_per_second; // By the kernel's own time, the median of several runs. Zero: no rays.
} RaySetSpeed;

typedef struct {
    const DeviceInfo *device;
    KernelChoice kernel;
    BuildPolicy build;
    const PackedScene *scene;
    CameraFrame camera;
    uint32_t width, height;
} TraversalJob;

// Blocks on the device, in a context of its own.
bool traversal_measure(const TraversalJob *job, RaySetSpeed speeds[RAY_SET_COUNT], Error *error);
