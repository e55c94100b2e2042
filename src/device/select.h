// Choosing devices from the list.
#pragma once

#include "device/claim.h"

#define NO_DEVICE_ADVICE                                                                           \
    "no OpenCL device was found; install your GPU's OpenCL driver, or PoCL "                       \
    "(pocl-opencl-icd) to render on the CPU"

#define TOO_OLD_ADVICE                                                                             \
    "its driver is older than OpenCL 1.2; for an AMD card use ROCm, or Rusticl of Mesa 23.1 or "   \
    "later"

// The chosen devices, each with this process's claim on it. All zeroes is empty.
typedef struct {
    DeviceList devices;
    LIST(Claim) claims;
    bool is_held_up; // Too few were free, but the machine has enough.
} Selection;

// `request` is "free", "free:N", or a comma-separated list of "auto", "all", "gpu", "cpu", indices
// and ids. Warns of devices that another process holds. Free the selection even on failure.
bool selection_make(Selection *selection, const DeviceList *list, const char *request,
                    const Notifier *notifier, Error *error);
void selection_free(Selection *selection);

// Whether "auto" takes this device: it has OpenCL C 1.2, it is no simulator, and no other platform
// serves the same hardware better.
bool device_is_default(const DeviceList *list, const DeviceInfo *device);

// Whether one word of a request names the device.
bool device_matches(const DeviceList *list, const DeviceInfo *device, const char *word);
