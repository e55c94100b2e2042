#include "base/thread.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"

// Kernel compilers recurse deeply, and CPU drivers may run kernels on the calling thread.
#define THREAD_STACK_BYTES (16 * MEBIBYTE)

void monitor_init(Monitor *monitor)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&monitor->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&monitor->mutex, NULL);
}

void monitor_destroy(Monitor *monitor)
{
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
}

void monitor_lock(Monitor *monitor)
{
    pthread_mutex_lock(&monitor->mutex);
}

void monitor_unlock(Monitor *monitor)
{
    pthread_mutex_unlock(&monitor->mutex);
}

void monitor_notify(Monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}

void monitor_wait(Monitor *monitor)
{
    pthread_cond_wait(&monitor->changed, &monitor->mutex);
}

void monitor_wait_until(Monitor *monitor, int64_t deadline_ns)
{
    struct timespec deadline = {deadline_ns / NS_PER_SECOND, deadline_ns % NS_PER_SECOND};
    pthread_cond_timedwait(&monitor->changed, &monitor->mutex, &deadline);
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *context)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    sigset_t blocked, previous;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    bool started = pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES) == 0 &&
                   pthread_create(thread, &attributes, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

bool thread_join_until(pthread_t thread, int64_t deadline_ns)
{
    Stopwatch awake = stopwatch_start();
    while (pthread_tryjoin_np(thread, NULL) != 0) {
        if (stopwatch_read_ns(&awake) > deadline_ns) {
            pthread_detach(thread);
            return false;
        }
        clock_sleep_ns(200 * NS_PER_US);
    }
    return true;
}

// The cgroup v2 limit, rounded up to whole cores; 0 where there is none.
static unsigned quota_core_count(void)
{
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return 0;
    char line[64];
    unsigned cores = 0;
    if (fgets(line, sizeof line, file)) {
        char *rest;
        uint64_t quota_us = strtoull(line, &rest, 10);
        uint64_t period_us = strtoull(rest, NULL, 10);
        if (quota_us && period_us)
            cores = (unsigned)divide_up(quota_us, period_us);
    }
    fclose(file);
    return cores;
}

unsigned thread_core_count(void)
{
    cpu_set_t allowed;
    unsigned cores = 1;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = (unsigned)CPU_COUNT(&allowed);
    unsigned quota = quota_core_count();
    return quota && quota < cores ? quota : cores;
}
