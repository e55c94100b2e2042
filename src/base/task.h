// One slow job at a time, on a thread of its own. All zeroes is idle.
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "base/thread.h"

typedef struct {
    bool (*run)(void *context, Error *error);
    void *context;
    pthread_t thread;
    bool busy; // From the start until the result is collected.
    atomic_bool done;
    bool succeeded;
    Error error;
} BackgroundTask;

// A thread that cannot be started shows up as a failed result.
void task_start(BackgroundTask *task, bool (*run)(void *context, Error *error), void *context);

// Waits for the job, if there is one, and tells whether it succeeded.
bool task_finish(BackgroundTask *task, Error *error);

// True, once, when the job has ended. Never waits for it.
bool task_collect(BackgroundTask *task);
