// Running an experiment in a child process, so that no driver can hang or crash the lab.
#pragma once

#include <jansson.h>

#include "device/catalog.h"
#include "lab/experiment.h"

// The program must pass the three arguments after this word to lab_serve.
#define LAB_HELPER_COMMAND "run-experiment"

// Returns the result, whatever became of the child; NULL only without memory. `argument` may be
// NULL.
json_t *lab_run(const Experiment *experiment, const char *argument, const DeviceInfo *devices,
                size_t device_count, int64_t timeout_ns);

_Noreturn void lab_serve(const char *name, const char *device_indices, const char *argument);
