// The devices and renderer that a command line asks for, and the steps that commands share.
#pragma once

#include "cli/settings.h"
#include "device/select.h"
#include "render/diagnosis.h"

// All zeroes is an empty one.
typedef struct {
    Selection selection;
    Renderer *renderer;
    Trace *trace;      // Optional: set it before rig_start, and the rig releases it.
    Notifier notifier; // Optional: set it before rig_start. Warnings are printed by default.
    Backend *(*create_remote_backend)(const BackendParams *params); // As in RendererOptions.
    uint32_t main_track;
    uint32_t eye_devices[2]; // As in FrameJob.
    int64_t load_ns, pack_ns;
} Rig;

// All of the machine's devices.
bool rig_list_devices(const Settings *settings, DeviceList *list, Error *error);

// Selects devices, unless the selection is filled already, and sets them starting.
bool rig_start(Rig *rig, const Settings *settings, Error *error);

// Kernels build during these two. The second hands the scene to the renderer.
bool rig_read(Rig *rig, const Settings *settings, Stage *stage, Error *error);
bool rig_pack(Rig *rig, Stage *stage, Error *error);

// The job that the settings ask for, still without a film and a camera.
FrameJob rig_frame_job(const Rig *rig, const Settings *settings);

// Notes the processes that also hold our devices now, in a record that has been collected.
void rig_note_other_users(const Rig *rig, RunRecord *run);

void rig_free(Rig *rig);
