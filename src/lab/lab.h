// What an experiment works with. It runs in a process of its own, which ends with it: so nothing
// here needs releasing, and a call that fails ends the experiment with that as its result.
#pragma once

#include <jansson.h>
#include <string.h>

#include "base/clock.h"
#include "base/thread.h"
#include "device/context.h"
#include "lab/experiment.h"

#define LAB_MOST_DEVICES 16
#define LAB_TRIALS 8

typedef struct {
    DeviceContext base;
    Lab *lab;
    cl_program program; // The experiment's kernels and those of cl/lab/common.cl, once built.
    struct {
        const char *name;
        cl_kernel handle;
    } kernels[6];
    bool is_simulator;
    uint32_t group_size; // A power of two that it allows, up to 256.
    uint32_t spin_limit; // Rounds after which a kernel's wait gives up.
} LabDevice;

struct Lab {
    const Experiment *experiment;
    LabRequest request;
    LabDevice devices[LAB_MOST_DEVICES];
    size_t device_count;
    int64_t start_up_ns;
    pthread_mutex_t mutex; // Guards the rest.
    json_t *result;
    const char *verdict;
    const char *watched_call;
    int64_t watch_deadline_ns;
    char simulator_log[64];
    size_t simulator_log_read;
};

// findings.c: what the experiment reports. The verdict follows from its forms unless it is set.

typedef enum {
    FORM_CORRECT, // The specification says that it never fails.
    FORM_BROKEN,  // It promises nothing.
    FORM_ALLOWED, // The program is sound, and the outcome is one that the specification allows.
} FormKind;

// It also takes note of what a simulator has reported since the last. One without trials has tested
// nothing.
void lab_form(Lab *lab, FormKind kind, const char *name, uint64_t failures, uint64_t trials,
              const char *what_fails);

// Of several devices, the result then goes under this one.
void lab_blame(const LabDevice *device);

void lab_measure(Lab *lab, const char *unit, double value, const char *name_format, ...)
    PRINTF_LIKE(4);
void lab_bar(Lab *lab, const char *chart, double value, const char *label_format, ...)
    PRINTF_LIKE(4);
void lab_span(Lab *lab, const char *timeline, const char *track, int64_t start_ns, int64_t end_ns);
void lab_event_span(Lab *lab, const char *timeline, const char *track, cl_event event);
void lab_picture(Lab *lab, const char *name, uint32_t width, uint32_t height, const uint32_t *rgba);
void lab_say(Lab *lab, const char *format, ...) PRINTF_LIKE(2);

// Sends the result. `verdict` may be NULL.
_Noreturn void lab_end(Lab *lab, const char *verdict);
_Noreturn void lab_unsupported(Lab *lab, const char *reason);
_Noreturn void lab_fail(Lab *lab, const Error *error);

// child.c

// Unless this is called again within a few seconds, the result is that `call` hung. NULL: none.
void lab_watch(Lab *lab, const char *call);

// tools.c: running kernels. Each takes two buffers and two numbers.

void lab_check(Lab *lab, cl_int code, const char *call);
#define LAB_CALL(lab, function, ...) lab_check(lab, function(__VA_ARGS__), #function)

void lab_open(Lab *lab, LabDevice *device, const DeviceInfo *info);

// Sets the device's program, from the user's source if there is one.
void lab_build(LabDevice *device, const char *text, const char *options);

void *lab_memory(Lab *lab, size_t words);

// NULL for an out-of-order one on a device that has none.
cl_command_queue lab_queue(LabDevice *device, bool out_of_order);

// Zeroed, and really allocated.
cl_mem lab_buffer(LabDevice *device, size_t words);
void lab_clear(LabDevice *device, cl_mem buffer, size_t words);
uint32_t *lab_pinned(LabDevice *device, size_t words);

// Enough to time a transfer by.
static inline size_t lab_transfer_bytes(const LabDevice *device)
{
    return (device->is_simulator                     ? 1
            : device_is_discrete(&device->base.info) ? 128
                                                     : 32) *
           MEBIBYTE;
}

// Waits for the device's own queue. The caller may free the words.
uint32_t *lab_read(LabDevice *device, cl_mem buffer, size_t words);
uint64_t lab_count_other(const uint32_t *words, size_t count, uint32_t expected);
uint64_t lab_count_wrong(LabDevice *device, cl_mem buffer, size_t words, uint32_t expected);

typedef struct {
    const char *kernel;
    cl_mem first, second;
    uint32_t count, mode;
    size_t groups, group_size; // A size of zero: the device's.
    cl_command_queue queue;    // NULL: the device's own.
    cl_event after;            // Optional.
} Launch;

cl_event lab_launch(LabDevice *device, Launch launch);
void lab_wait(Lab *lab, cl_event event);

// From the enqueue to the end of the wait; the shorter of two runs.
int64_t lab_time(LabDevice *device, Launch launch);

// Waits with sleeps, for up to `patience_ns`. Returns its last status.
cl_int lab_poll(Lab *lab, cl_event event, int64_t patience_ns);

// Launches and waits, over and over until `end_ns`. Returns the launches a second.
double lab_throughput(LabDevice *device, Launch launch, int64_t end_ns);

// That a work-item's loop may have.
uint32_t lab_most_rounds(const LabDevice *device);

// A launch of `slow_write` that takes about this long. It ends by writing its mode to the
// first LAB_STAMP_WORDS words of its first buffer.
#define LAB_STAMP_WORDS 256
Launch lab_slow_launch(LabDevice *device, int64_t duration_ns);

// Calls `body` for each index on a thread of its own, all released at once.
void lab_at_once(Lab *lab, size_t count, void (*body)(void *context, size_t index), void *context);

// handover.c: a slow kernel writes, and a quick one reads. Did it read too soon?

// Enqueues both, and returns their events in `events`.
typedef void (*Handover)(LabDevice *device, Launch writer, Launch reader, cl_event events[2]);

// The writer and the reader come with these queues. Reports the form, and the timeline of the first
// trial that fails, or else of the last.
void lab_try_handover(LabDevice *device, const char *name, FormKind kind, cl_command_queue writing,
                      cl_command_queue reading, Handover handover);
void handover_plainly(LabDevice *device, Launch writer, Launch reader, cl_event events[2]);
void handover_by_event(LabDevice *device, Launch writer, Launch reader, cl_event events[2]);

// process_pair.c: two processes that launch kernels during the same half second.

typedef struct {
    LabDevice *device;
    Launch launch; // Of `busy`.
    double alone;  // Launches a second.
} Workload;

// So many groups, with launches of about 5 ms.
Workload lab_workload(LabDevice *device, size_t groups, size_t group_size);

// Sets the share of its speed alone that each process has.
void lab_run_pair(const Workload *first, const Workload *second, double shares[2]);
