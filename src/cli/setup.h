// From a command line's settings to a rig, and to jobs for it.
#pragma once

#include "cli/settings.h"

// Warnings are printed.
bool setup_list_devices(const Settings *settings, DeviceList *list, Error *error);

// Warnings are printed, and kernels are built in a child process.
RendererOptions setup_renderer_options(const Settings *settings);

BuildPolicy setup_build_policy(const Settings *settings);

// Also gives the job that the settings ask for, still without a film and a camera.
bool setup_start_rig(Rig *rig, const Settings *settings, RendererOptions options, FrameJob *job,
                     Error *error);

void setup_free_rig(Rig *rig);
