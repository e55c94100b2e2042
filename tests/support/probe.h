// Running a kernel of tests/kernels, which calls the renderer's own kernel library.
#pragma once

#include "backend/opencl/device_scene.h"
#include "support/rendering.h"

// The kernel takes SCENE_PARAMETERS, an input and an output, and does one item for each work-item.
typedef struct {
    const char *file, *kernel;
    const PackedScene *scene;
    Layout layout;
    const void *input;
    size_t count, input_bytes, output_bytes; // The sizes are of one item.
} Probe;

// The caller frees the output.
void *run_probe(Probe probe);
