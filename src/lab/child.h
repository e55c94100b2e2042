// Running an experiment in a child process, so that no driver can hang or crash the lab.
#pragma once

#include <jansson.h>

#include "device/catalog.h"
#include "lab/experiment.h"

// The program must pass the arguments after this word to lab_serve.
#define LAB_HELPER_COMMAND "run-experiment"
#define LAB_HELPER_ARGUMENTS 5

// Returns the result, whatever became of the child; NULL only without memory.
json_t *lab_run(const Experiment *experiment, const LabRequest *request, const DeviceInfo *devices,
                size_t device_count);

_Noreturn void lab_serve(const char *const arguments[LAB_HELPER_ARGUMENTS]);
