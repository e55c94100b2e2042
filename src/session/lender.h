// Lends this process's devices to a session in another, which has read the same scene.
#pragma once

#include "session/loaded_scene.h"

// What both sides must agree on.
typedef struct {
    uint64_t scene_hash, kernel_hash;
} Fingerprint;

bool fingerprint_make(Fingerprint *fingerprint, const LoadedScene *loaded, Error *error);

// Serves each device through its transport, on a thread that lasts as long as the process. It takes
// a copy of the scene. The transports and the `build_helper` must never be freed.
bool lend_devices(const DeviceList *devices, const Transport *const *transports,
                  const LoadedScene *loaded, const Settings *settings, Error *error);
