// The devices that a user has asked for, with the renderer that drives them.
#pragma once

#include "device/select.h"
#include "render/renderer.h"
#include "session/settings.h"

// All zeroes is an empty one.
typedef struct {
    Selection selection;
    Renderer *renderer;
    bool left_thread; // In a driver, by listing devices or by a renderer that has been stopped.
} DeviceSet;

// Selects the devices, unless the selection is filled already, and sets them starting. The options
// give the notifier and the timeline. `gives_up` ends a wait for free devices.
bool device_set_start(DeviceSet *set, const Settings *settings, RendererOptions options,
                      const atomic_bool *gives_up, Error *error);

// Fills FrameJob.eye_devices.
bool device_set_find_eyes(const DeviceSet *set, const Settings *settings, uint32_t places[2],
                          Error *error);

// Updates each device's status, and notes any other process that holds it now.
void device_set_collect(const DeviceSet *set, DeviceStatus *statuses);

// Ends the renderer, and keeps the claims.
void device_set_stop(DeviceSet *set);

// Returns false if a thread is left in a driver; see renderer_destroy.
bool device_set_free(DeviceSet *set);
