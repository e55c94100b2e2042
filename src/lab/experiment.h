// The sync lab's experiments. Each is a file of lab/experiments, with its kernels in cl/lab.
#pragma once

#include "base/memory.h"

typedef struct Lab Lab;

typedef enum { ON_EACH_DEVICE, ON_ALL_DEVICES, ON_TWO_OR_MORE } Reach;

typedef struct {
    const char *name, *group;
    const char *question;
    const char *rule;     // What the specification says.
    const char *practice; // What drivers are known to do. Optional.
    // Its kernels' or its litmus test's file, without the extension. Optional. The kernels' lines
    // between "// >>>" and "// <<<" are shown.
    const char *file;
    const char *calls; // The host's part in each form, as OpenCL calls. Optional.
    Reach reach;
    void (*run)(Lab *lab);
} Experiment;

// What the user has asked of a run.
typedef struct {
    const char *argument; // A litmus test's text, or what a parent experiment says. Optional.
    const char *source;   // Kernels in place of the experiment's own. Optional.
    uint32_t iterations;  // Of a litmus test. Zero: as many as fit into a moment.
    uint32_t seed, stress;
    int64_t timeout_ns;
} LabRequest;

// In the order that they are taught. NULL past the last.
const Experiment *experiment_at(size_t place);

// Runs a user's litmus test.
extern const Experiment own_litmus_experiment;

// A part of the experiments on sharing, which needs a process of its own.
extern const Experiment throughput_experiment;

const Experiment *experiment_find(const char *name);

// NULL unless it is a built-in litmus test.
const char *experiment_litmus_text(const Experiment *experiment);

// Those of any but a litmus test.
const char *experiment_kernels(const Experiment *experiment);

// The code that matters.
void experiment_write_code(const Experiment *experiment, Buffer *code);

// Kernels without the marks of what is shown.
void experiment_write_kernels(const Experiment *experiment, Buffer *source);

#define IN_A_GROUP "In a work-group"
#define BETWEEN_GROUPS "Between work-groups"
#define WITH_ORDERS "Atomics with orders and scopes"
#define BETWEEN_QUEUES "Between queues"
#define BETWEEN_DEVICES "Between devices"
#define ON_THE_HOST "On the host"

// Sections of the OpenCL 3.0 API specification. Their numbers change from edition to edition.
#define SECTION_EXECUTION "(Execution of kernel-instances)"
#define SECTION_SYNCHRONIZATION "(Synchronization)"
#define SECTION_OLD_MODEL "(Memory Consistency Model for OpenCL 1.x)"
#define SECTION_ORDERING "(Memory Ordering Rules)"
#define SECTION_OBJECTS "(Memory Objects)"
