#include "lab/lab.h"

// Both contexts are on one device. Another vendor's event is not even safe for a driver to look at.
static void run(Lab *lab)
{
    LabDevice *device = lab->devices, other;
    lab_open(lab, &other, &device->base.info);
    cl_event foreign =
        lab_launch(&other, (Launch){"busy", lab_buffer(&other, 1), .count = 1, .groups = 1});
    lab_wait(lab, foreign);
    cl_mem buffer = lab_buffer(device, 1);
    uint32_t word = 0;
    lab_watch(lab, "clEnqueueReadBuffer behind a foreign event");
    cl_int code = clEnqueueReadBuffer(device->base.queue, buffer, CL_TRUE, 0, sizeof word, &word, 1,
                                      &foreign, NULL);
    lab_watch(lab, NULL);
    Error answer = {.message = "The call succeeded"};
    opencl_check(code, "clEnqueueReadBuffer", &answer);
    lab_say(lab, "%s.", answer.message);
    lab_form(lab, FORM_CORRECT, "expecting a refusal", code == CL_SUCCESS, 1,
             "foreign events were accepted");
}

const Experiment foreign_event_experiment = {
    .name = "foreign-event",
    .group = BETWEEN_DEVICES,
    .question = "Can a command wait on an event from another context?",
    .rule = "No. The events of a wait list must belong to the queue's own context "
            "(clEnqueueMarkerWithWaitList, and each other command).",
    .practice = "A context holds one vendor's devices, so every dependency between vendors passes "
                "through the host.",
    .calls =
        "clEnqueueNDRangeKernel(queue_of_other_context, busy, 1, NULL, &size, NULL, 0, NULL, "
        "&foreign);\n"
        "// It must be refused:\n"
        "code = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, host, 1, &foreign, NULL);\n",
    .run = run,
};
