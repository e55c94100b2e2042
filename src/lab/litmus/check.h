// What the memory model says of a litmus test.
#pragma once

#include <jansson.h>

#include "lab/litmus/test.h"

typedef struct {
    int32_t values[LITMUS_OBSERVED];
    bool is_allowed;
    bool is_weak;  // No interleaving of the threads gives it.
    bool is_asked; // It meets the condition. In the short form, those are the weak ones.
} LitmusOutcome;

typedef struct {
    bool is_allowed; // The condition.
    bool is_racy, diverges;
    LIST(LitmusOutcome) outcomes; // In order, all that some choice of writes for the reads gives.
    json_t *graphs;               // The witness or the cycle, and a race.
} LitmusVerdict;

// Free the verdict even on failure.
bool litmus_check(const Litmus *test, LitmusVerdict *verdict, Error *error);
void litmus_verdict_free(LitmusVerdict *verdict);

// Where an outcome is in the list, or would be.
size_t litmus_outcome_place(const LitmusVerdict *verdict, const int32_t *values, bool *is_there);

bool litmus_passes_filter(const Litmus *test, const int32_t *values);

// As a result for the lab's reports. NULL without memory.
json_t *litmus_verdict_to_json(const Litmus *test, const LitmusVerdict *verdict);

// What is known about all of its executions, or the empty string.
const char *litmus_caveat(const LitmusVerdict *verdict);
