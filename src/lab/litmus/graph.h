// Executions as graphs for the reports: {caption, events: [{id, thread, text}], edges: [{from, to,
// relation}]}. Each function returns NULL without memory, and needs model_judge first.
#pragma once

#include <jansson.h>

#include "lab/litmus/model.h"

json_t *graph_of_witness(const Model *model, const Execution *execution);
json_t *graph_of_race(const Model *model, const Execution *execution, const size_t pair[2]);

// Its edges run in the order of the cycle. Sets how many threads that passes through.
json_t *graph_of_violation(const Model *model, const Execution *execution, Violation violation,
                           size_t *thread_count);
