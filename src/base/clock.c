#include "base/clock.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int64_t read_clock_ns(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

int64_t clock_now_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC);
}

Stopwatch stopwatch_start(void)
{
    return (Stopwatch){.last_read_ns = clock_now_ns()};
}

int64_t stopwatch_read_ns(Stopwatch *stopwatch)
{
    const int64_t longest_gap_ns = 4 * STOPWATCH_TICK_NS;
    int64_t now_ns = clock_now_ns(), gap_ns = now_ns - stopwatch->last_read_ns;
    if (gap_ns > longest_gap_ns)
        stopwatch->suspended_ns += gap_ns - longest_gap_ns;
    stopwatch->last_read_ns = now_ns;
    return now_ns - stopwatch->suspended_ns;
}

int64_t clock_thread_cpu_ns(void)
{
    return read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

int64_t clock_process_cpu_ns(void)
{
    return read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

int64_t clock_thread_starved_ns(void)
{
    // The line reads "<running ns> <waiting ns> <time slices>".
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    if (!file)
        return 0;
    char line[96];
    int64_t waiting_ns = 0;
    if (fgets(line, sizeof line, file)) {
        char *rest;
        strtoll(line, &rest, 10);
        waiting_ns = strtoll(rest, NULL, 10);
    }
    fclose(file);
    return waiting_ns;
}

void clock_sleep_ns(int64_t duration_ns)
{
    if (duration_ns <= 0)
        return;
    struct timespec left = {duration_ns / NS_PER_SECOND, duration_ns % NS_PER_SECOND};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}
