#include "lab/lab.h"

#define PATIENCE_NS (50 * NS_PER_MS)

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    Launch launch = lab_slow_launch(device, 5 * NS_PER_MS);
    uint64_t unstarted = 0, unfinished = 0, stuck = 0;
    for (int trial = 0; trial < LAB_TRIALS; trial++) {
        // >>>
        cl_event unflushed = lab_launch(device, launch);
        clock_sleep_ns(PATIENCE_NS);
        unstarted += lab_poll(lab, unflushed, 0) == CL_QUEUED;
        // <<<
        lab_wait(lab, unflushed);
        // >>>
        cl_event flushed = lab_launch(device, launch);
        LAB_CALL(lab, clFlush, device->base.queue);
        unfinished += lab_poll(lab, flushed, 0) != CL_COMPLETE;
        // <<<
        stuck += !stuck && lab_poll(lab, flushed, 5 * NS_PER_SECOND) != CL_COMPLETE;
    }
    lab_broken_form(lab, "polling without a flush", unstarted, LAB_TRIALS,
                    "commands were still queued after 50 ms");
    lab_broken_form(lab, "taking clFlush for a wait", unfinished, LAB_TRIALS,
                    "commands were not done when it returned");
    lab_correct_form(lab, "polling after a flush", stuck, LAB_TRIALS, "commands never finished");
}

const Experiment flush_experiment = {
    .name = "flush",
    .group = BETWEEN_QUEUES,
    .question = "Does a command start without clFlush, and is it done after one?",
    .rule = "It need not start until the queue is flushed. clFlush sends it to the device, and "
            "does not wait for it (5.13).",
    .file = "flush",
    .run = run,
};
