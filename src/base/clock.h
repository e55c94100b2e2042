// The host's clocks.
#pragma once

#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

// Monotonic time, shared by all threads and processes of the machine.
int64_t clock_now_ns(void);

// Processor time that the calling thread has used.
int64_t clock_thread_cpu_ns(void);

// The same for all threads of the process.
int64_t clock_process_cpu_ns(void);

// Time that the calling thread has spent ready to run but without a core; 0 where unknown.
int64_t clock_thread_starved_ns(void);

void clock_sleep_ns(int64_t duration_ns);

// Measures time in which the process was running. It must be read every STOPWATCH_TICK_NS or so: a
// far longer gap means that the process was stopped, as by Ctrl-Z, and is left out.
typedef struct {
    int64_t last_read_ns, suspended_ns;
} Stopwatch;

#define STOPWATCH_TICK_NS (50 * NS_PER_MS)

Stopwatch stopwatch_start(void);

// The monotonic time, less all suspension since the start.
int64_t stopwatch_read_ns(Stopwatch *stopwatch);

static inline double seconds_from_ns(int64_t duration_ns)
{
    return (double)duration_ns * 1e-9;
}

// Saturates at about 30 years, so that the result can be added to a time.
static inline int64_t ns_from_seconds(double seconds)
{
    return (int64_t)((seconds < 1e9 ? seconds : 1e9) * 1e9);
}
