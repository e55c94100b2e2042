// `tessera render`, for `tessera-mpi` to run with more devices.
#pragma once

#include "cli/rig.h"

typedef struct {
    Rig rig; // Its selection may be filled already.
    // Optional: has a say once the scene is read.
    bool (*approve_scene)(void *context, const Stage *stage, Error *error);
    void *context;
} RenderSetup;

// The settings must have been completed. Frees the rig, and returns the exit status.
int render_with(const Settings *settings, RenderSetup setup);
