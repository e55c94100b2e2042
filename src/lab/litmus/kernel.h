// A litmus test as OpenCL C.
#pragma once

#include "lab/litmus/test.h"

// Where its threads run. Results have a row for each observed value, and then for each thread.
typedef struct {
    uint32_t group_count, slot_count;
    uint32_t groups[LITMUS_THREADS], slots[LITMUS_THREADS];
    uint32_t homes[LITMUS_LOCATIONS]; // The group of a local one.
    uint32_t barrier_count;           // The most of any group.
    bool uses_atomics;                // Those of OpenCL C 2.0.
} LitmusPlacement;

// Fails, saying why, for a test that no one kernel can hold.
bool litmus_place(const Litmus *test, LitmusPlacement *placement, Error *error);

// Of the user's text, only names reach it, which are letters and digits after a prefix.
void litmus_write_kernel(const Litmus *test, const LitmusPlacement *placement, Buffer *source);

// On one device, the nearest that OpenCL C's atomics take.
static inline Scope scope_on_device(Scope scope)
{
    return CLAMPED(scope, SCOPE_WORK_GROUP, SCOPE_DEVICE);
}
