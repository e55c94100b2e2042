// A short known-answer test of a device's arithmetic. The host computes the answers.
#pragma once

#include "device/program.h"

typedef enum {
    ARITHMETIC_EXACT,   // Every bit as on the host.
    ARITHMETIC_INEXACT, // Right to rounding, so its pixels would differ in their last digits.
} Arithmetic;

// Tells whether an earlier run with this driver left a verdict.
bool self_test_recall(const DeviceInfo *device, Arithmetic *verdict);

cl_program self_test_build(const DeviceContext *device, const BuildPolicy *policy, Error *error);

// Fails if the device does, or if its answers are wrong. A verdict is remembered.
bool self_test_run(const DeviceContext *device, cl_program program, Arithmetic *verdict,
                   Error *error);
