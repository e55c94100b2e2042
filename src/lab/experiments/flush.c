#include "lab/lab.h"

#define PATIENCE_NS (50 * NS_PER_MS)

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    Launch launch = lab_slow_launch(device, 5 * NS_PER_MS);
    uint64_t unstarted = 0, unfinished = 0, stuck = 0;
    for (int trial = 0; trial < LAB_TRIALS; trial++) {
        cl_event unflushed = lab_launch(device, launch);
        clock_sleep_ns(PATIENCE_NS);
        unstarted += lab_poll(lab, unflushed, 0) == CL_QUEUED;
        lab_wait(lab, unflushed);
        cl_event flushed = lab_launch(device, launch);
        LAB_CALL(lab, clFlush, device->base.queue);
        unfinished += lab_poll(lab, flushed, 0) != CL_COMPLETE;
        stuck += !stuck && lab_poll(lab, flushed, 5 * NS_PER_SECOND) != CL_COMPLETE;
    }
    lab_form(lab, FORM_BROKEN, "polling without a flush", unstarted, LAB_TRIALS,
             "commands were still queued after 50 ms");
    lab_form(lab, FORM_BROKEN, "taking clFlush for a wait", unfinished, LAB_TRIALS,
             "commands were not done when it returned");
    lab_form(lab, FORM_CORRECT, "polling after a flush", stuck, LAB_TRIALS,
             "commands never finished");
}

const Experiment flush_experiment = {
    .name = "flush",
    .group = BETWEEN_QUEUES,
    .question = "Does a command start without clFlush, and is it done after one?",
    .rule =
        "A flush promises that queued commands will be submitted to the device, and not that they "
        "are done (clFlush). Without one, or a blocking call, nothing promises that they start.",
    .practice = "Many drivers start them at once, which hides a missing flush.",
    .calls = "clEnqueueNDRangeKernel(queue, slow, 1, NULL, &size, NULL, 0, NULL, &done);\n"
             "clFlush(queue); // Broken without this, and also if it is taken for a wait.\n"
             "do\n"
             "    clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, "
             "NULL);\n"
             "while (status > CL_COMPLETE);\n",
    .run = run,
};
