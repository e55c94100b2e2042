// Threads, locks and parallel loops.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A lock with a condition that waits on the monotonic clock.
typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} Monitor;

void monitor_init(Monitor *monitor);
void monitor_destroy(Monitor *monitor);
void monitor_lock(Monitor *monitor);
void monitor_unlock(Monitor *monitor);
void monitor_notify(Monitor *monitor);
void monitor_wait(Monitor *monitor);
void monitor_wait_until(Monitor *monitor, int64_t deadline_ns);

// Starts a joinable thread that leaves requests to stop to the main thread.
bool thread_start(pthread_t *thread, void *(*run)(void *), void *context);

// Joins the thread, or at the deadline detaches it and returns false. Time spent suspended moves
// the deadline.
bool thread_join_until(pthread_t thread, int64_t deadline_ns);

// Cores that this process may use, given its affinity and its control group's quota.
unsigned thread_core_count(void);

// Calls `body` once for each index below `count`, on all cores, and returns when all are done.
void parallel_for(size_t count, void (*body)(void *context, size_t index), void *context);

#define MOST_SLICES 64

typedef struct {
    size_t index, first, end;
} Slice;

// The same for many items that each take little time: cuts them into slices, in order, and returns
// how many there were. Few items, or none, make one slice.
size_t parallel_slices(size_t count, void (*body)(void *context, Slice slice), void *context);

// From now on, the calling thread's loops use at most this many cores, and their helpers leave for
// other threads' loops. Zero: all.
void parallel_limit(unsigned cores);
