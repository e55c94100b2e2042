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
    LAB_CALL(lab, clSetUserEventStatus, failed, -1);
    code = clEnqueueReadBuffer(device->base.queue, target, CL_FALSE, 0, sizeof *host, host, 1,
                               &failed, &read);
    cl_int finish_code = clFinish(device->base.queue);
    lab_form(lab, FORM_CORRECT, "expecting it not to run", *host != 1, 1,
             "commands ran all the same");
    if (code != CL_SUCCESS) {
        lab_say(lab, "The driver refused to enqueue it.");
        return;
    }
    lab_say(lab, "Its event has the status %d.", lab_poll(lab, read, 0));
    lab_form(lab, FORM_BROKEN, "trusting clFinish to tell", finish_code == CL_SUCCESS, 1,
             "failures were not reported by it");
}

const Experiment failed_event_experiment = {
    .name = "failed-event",
    .group = BETWEEN_DEVICES,
    .question = "What becomes of a command that waits on an event that has failed?",
    .rule = "It is terminated (clSetUserEventStatus). clFinish only promises to "
            "wait " SECTION_SYNCHRONIZATION ".",
    .practice = "Some drivers' clFinish reports success, and some never return.",
    .calls =
        "clSetUserEventStatus(failed, -1);\n"
        "clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, bytes, host, 1, &failed, &read);\n"
        "ok = clFinish(queue) == CL_SUCCESS; // Broken.\n"
        "clGetEventInfo(read, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);\n"
        "ok = status == CL_COMPLETE;         // Correct.\n",
    .run = run,
};
