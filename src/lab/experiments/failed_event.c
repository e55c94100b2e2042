#include "lab/lab.h"

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    cl_mem target = lab_buffer(device, 1);
    uint32_t *host = lab_pinned(device, 1);
    cl_int code;
    cl_event failed = clCreateUserEvent(device->base.context, &code), read;
    lab_check(lab, code, "clCreateUserEvent");
    *host = 1;
    lab_watch(lab, "clFinish behind a failed event");
    // >>>
    LAB_CALL(lab, clSetUserEventStatus, failed, -1);
    code = clEnqueueReadBuffer(device->base.queue, target, CL_FALSE, 0, sizeof *host, host, 1,
                               &failed, &read);
    cl_int finish_code = clFinish(device->base.queue);
    // <<<
    lab_correct_form(lab, "expecting it not to run", *host != 1, 1, "commands ran all the same");
    if (code != CL_SUCCESS) {
        lab_say(lab, "The driver refused to enqueue it.");
        return;
    }
    lab_say(lab, "Its event has the status %d.", lab_poll(lab, read, 0));
    lab_broken_form(lab, "trusting clFinish to tell", finish_code == CL_SUCCESS, 1,
                    "failures were not reported by it");
}

const Experiment failed_event_experiment = {
    .name = "failed-event",
    .group = BETWEEN_DEVICES,
    .question = "What becomes of a command that waits on an event that has failed?",
    .rule = "It is not run. Waiting on it gives an error, and what its queue and context do after "
            "that is up to the driver (5.9).",
    .file = "failed_event",
    .run = run,
};
