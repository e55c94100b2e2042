// The drivers that the ICD loader would load, found without loading them.
#pragma once

#include "device/catalog.h"

typedef struct {
    char library[sizeof((DeviceInfo *)0)->library];
} DriverFile;

typedef LIST(DriverFile) DriverFiles;

// From $OCL_ICD_FILENAMES, and then $OCL_ICD_VENDORS or /etc/OpenCL/vendors. If they name none, it
// gives one with an empty name, as the OpenCL library may be a driver itself. False without memory.
bool driver_files_find(DriverFiles *files);
