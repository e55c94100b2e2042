#include <semaphore.h>

#include "lab/lab.h"

typedef enum { BY_FINISH, BY_WAIT, BY_POLL, BY_CALLBACK } Way;

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore)
{
    (void)event, (void)status;
    sem_post(semaphore);
}

static void wait_by(Way way, LabDevice *device, cl_event event, sem_t *done)
{
    Lab *lab = device->lab;
    LAB_CALL(lab, clFlush, device->base.queue);
    if (way == BY_FINISH) {
        LAB_CALL(lab, clFinish, device->base.queue);
    } else if (way == BY_WAIT) {
        LAB_CALL(lab, clWaitForEvents, 1, &event);
    } else if (way == BY_POLL) {
        lab_poll(lab, event, NS_PER_SECOND); // clGetEventInfo, with sleeps of 0.1 ms.
        LAB_CALL(lab, clWaitForEvents, 1, &event);
    } else {
        LAB_CALL(lab, clSetEventCallback, event, CL_COMPLETE, post, done);
        sem_wait(done);
    }
}

// Callbacks come last, as with some drivers they make all later waits cost more.
static void run(Lab *lab)
{
    static const char *const names[] = {"clFinish", "clWaitForEvents", "sleeping poll", "callback"};
    LabDevice *device = lab->devices;
    bool is_discrete = device_is_discrete(&device->base.info);
    int64_t (*cpu_ns)(void) = is_discrete ? clock_process_cpu_ns : clock_thread_cpu_ns;
    Launch launch = lab_slow_launch(device, 20 * NS_PER_MS);
    sem_t done;
    sem_init(&done, 0, 0);
    for (Way way = BY_FINISH; way <= BY_CALLBACK; way++) {
        int64_t start_ns = clock_now_ns(), start_cpu_ns = cpu_ns(), kernel_ns = 0;
        for (int trial = 0; trial < LAB_TRIALS; trial++) {
            cl_event event = lab_launch(device, launch);
            lab_watch(lab, names[way]);
            wait_by(way, device, event, &done);
            EventTimes times = {0};
            event_times(event, &times);
            kernel_ns += times.end_ns - times.start_ns;
        }
        double whole_ns = (double)(clock_now_ns() - start_ns);
        lab_bar(lab, "Per cent of a core used", 100 * (double)(cpu_ns() - start_cpu_ns) / whole_ns,
                "%s", names[way]);
        if (kernel_ns > 0)
            lab_measure(lab, "ms", (whole_ns - (double)kernel_ns) / 1e6 / LAB_TRIALS,
                        "delay beyond the kernel's time, %s", names[way]);
    }
    if (!is_discrete)
        lab_say(lab, "Only the waiting thread is counted, as the others are the device. Some "
                     "drivers run the kernel on it too.");
}

const Experiment waiting_experiment = {
    .name = "waiting",
    .group = ON_THE_HOST,
    .question = "What does each way of waiting for a kernel cost?",
    .rule = "It says when a wait ends " SECTION_SYNCHRONIZATION ", and nothing of what it costs.",
    .practice = "Some drivers spin on a core, and some call back late.",
    .calls =
        "clFinish(queue);\n"
        "clWaitForEvents(1, &done);\n"
        "// With sleeps of 0.1 ms, until the status is CL_COMPLETE:\n"
        "clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);\n"
        "clSetEventCallback(done, CL_COMPLETE, post_semaphore, &semaphore);\n",
    .run = run,
};
