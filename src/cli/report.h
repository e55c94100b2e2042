// A run's figures, for people and for scripts.
#pragma once

#include <jansson.h>

#include "render/diagnosis.h"

// The fields that name a device. These return NULL without memory.
json_t *device_to_json(const DeviceInfo *device);
json_t *run_to_json(const RunRecord *run, Film *film); // The film may be NULL.

// The closing table of each device's share, and the bottleneck.
void run_write_summary(const RunRecord *run, Film *film, Buffer *output);
