// The sync lab's experiments. Each is a file of lab/experiments, with its kernels in cl/lab.
#pragma once

#include "base/memory.h"

typedef struct Lab Lab;

typedef enum { ON_EACH_DEVICE, ON_ALL_DEVICES, ON_TWO_OR_MORE } Reach;

typedef struct {
    const char *name, *group;
    const char *question;
    const char *rule; // What the specification allows, with sections of version 1.2.
    // The file's name without its extension. The lines between "// >>>" and "// <<<" in it and in
    // its kernels are shown. For a built-in litmus test, the name of its text.
    const char *file;
    Reach reach;
    void (*run)(Lab *lab);
} Experiment;

// In the order that they are taught. The last is NULL.
extern const Experiment *const all_experiments[];

// Runs a user's litmus test.
extern const Experiment own_litmus_experiment;

// A part of the sharing experiment that needs a process of its own.
extern const Experiment throughput_experiment;

const Experiment *experiment_find(const char *name);

// The code that matters, as it is really run.
void experiment_write_code(const Experiment *experiment, Buffer *code);

#define IN_A_GROUP "In a work-group"
#define BETWEEN_GROUPS "Between work-groups"
#define BETWEEN_QUEUES "Between queues"
#define BETWEEN_DEVICES "Between devices"
#define ON_THE_HOST "On the host"
