// `tessera render`, for `tessera-mpi` to run with more devices.
#pragma once

#include "cli/setup.h"

typedef struct {
    Selection selection; // Optional: instead of the devices that the settings name.
    Backend *(*create_remote_backend)(const BackendParams *params); // As in RendererOptions.
    // Optional: has a say once the scene is read.
    bool (*approve_scene)(void *context, const Stage *stage, Error *error);
    void *context;
} RenderSetup;

// The settings must have been completed. Frees the selection, and returns the exit status.
int render_with(const Settings *settings, RenderSetup setup);
