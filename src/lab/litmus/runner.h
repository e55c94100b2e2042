// Running a litmus test's kernel on a device, and counting its outcomes.
#pragma once

#include "lab/lab.h"
#include "lab/litmus/check.h"
#include "lab/litmus/kernel.h"

typedef struct {
    LabDevice *device;
    const Litmus *test;
    LitmusPlacement placement;
    LitmusVerdict verdict;
    Launch launch;
    uint32_t teams, lanes, copies;
    bool has_device_fence; // Known after a run.

    // Of the last run.
    uint64_t *counts;  // For each of the verdict's outcomes.
    uint64_t unlisted; // Outcomes that no choice of writes gives.
    int32_t unlisted_example[LITMUS_OBSERVED];
    uint64_t runs, overlapped;
} LitmusRunner;

// Checks the test and builds its kernel, or ends the experiment.
void litmus_runner_open(LitmusRunner *runner, LabDevice *device, const Litmus *test);

// `fence` is the one between the short form's accesses.
void litmus_runner_run(LitmusRunner *runner, uint32_t fence);
