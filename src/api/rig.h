// A renderer on the devices that a user has asked for. The public functions, the commands and the
// viewer all get theirs here.
#pragma once

#include "device/select.h"
#include "render/diagnosis.h"
#include "render/stage.h"

#define DEFAULT_SPP 64
#define DEFAULT_BOUNCES 12
#define MAX_SPP (1U << 24)

// Either may be zero, for not given.
static inline uint32_t planned_samples(uint32_t spp, double seconds)
{
    return spp ? spp : seconds > 0 ? MAX_SPP : DEFAULT_SPP;
}

// All zeroes is an empty one.
typedef struct {
    Selection selection;
    Renderer *renderer;
    Timeline *timeline; // Optional: set it before rig_start, and the rig releases it.
    uint32_t main_track;
    int64_t load_ns, pack_ns;
    bool left_thread; // In a driver, by listing devices or by an earlier renderer.
} Rig;

// All of the machine's devices. A timeout of zero takes the default.
bool rig_list_devices(int64_t device_timeout_ns, const Notifier *notifier, DeviceList *list,
                      bool *left_thread, Error *error);

// Selects devices by `request` (NULL: "auto"), unless the selection is filled already, and sets
// them starting. The options' devices and timeline are the rig's.
bool rig_start(Rig *rig, const char *request, RendererOptions options, Error *error);

// Kernels build during these two. The second hands the scene to the renderer.
bool rig_read(Rig *rig, const StageRequest *request, Stage *stage, Error *error);
bool rig_pack(Rig *rig, Stage *stage, Error *error);

// Notes the processes that also hold our devices now, in a record that has been collected.
void rig_note_other_users(const Rig *rig, RunRecord *run);

// Returns false if a thread is left in a driver; see renderer_destroy.
bool rig_free(Rig *rig);
