#include "lab/lab.h"

static void link_by_event(LabDevice *device, Launch writer, Launch reader, cl_event events[2])
{
    events[0] = lab_launch(device, writer);
    LAB_CALL(device->lab, clFlush, writer.queue); // Required before another queue waits on it.
    reader.after = events[0];
    events[1] = lab_launch(device, reader);
}

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    cl_command_queue first = lab_queue(device, false), second = lab_queue(device, false);
    lab_try_handover(device, "without an event", FORM_BROKEN, first, second, handover_plainly);
    lab_try_handover(device, "with an event", FORM_CORRECT, first, second, link_by_event);
}

const Experiment two_queues_experiment = {
    .name = "two-queues",
    .group = BETWEEN_QUEUES,
    .question = "Does a command wait for one that was enqueued earlier in another queue?",
    .rule = "Only if it is given that command's event " SECTION_EXECUTION
            ". The event's own queue must be flushed (clFlush).",
    .calls = "clEnqueueNDRangeKernel(first, writer, 1, NULL, &size, NULL, 0, NULL, &written);\n"
             "// Broken:\n"
             "clEnqueueNDRangeKernel(second, reader, 1, NULL, &size, NULL, 0, NULL, NULL);\n"
             "// Correct:\n"
             "clFlush(first);\n"
             "clEnqueueNDRangeKernel(second, reader, 1, NULL, &size, NULL, 1, &written, NULL);\n",
    .run = run,
};
