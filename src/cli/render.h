// `tessera render`, for `tessera-mpi` to run with more devices.
#pragma once

#include "cli/command.h"
#include "session/session.h"

typedef struct {
    Selection selection; // Optional: instead of the devices that the settings name.
    // Optional: has a say once the scene is read.
    bool (*approve_scene)(void *context, const LoadedScene *loaded, Error *error);
    void *context;
} RenderSetup;

bool render_check_settings(const Settings *settings, Error *error);

// The settings must have been checked. Frees the selection, and returns the exit status.
int render_with(const CommandLine *line, RenderSetup setup);
