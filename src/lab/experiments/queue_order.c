#include "lab/lab.h"

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    cl_command_queue ordered = lab_queue(device, false);
    cl_command_queue loose = lab_queue(device, true); // CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
    lab_try_handover(device, "in order", FORM_CORRECT, ordered, ordered, handover_plainly);
    if (!loose)
        lab_unsupported(lab, "The device has no out-of-order queues.");
    lab_try_handover(device, "out of order", FORM_BROKEN, loose, loose, handover_plainly);
    lab_try_handover(device, "out of order, with an event", FORM_CORRECT, loose, loose,
                     handover_by_event);
}

const Experiment queue_order_experiment = {
    .name = "queue-order",
    .group = BETWEEN_QUEUES,
    .question = "Does a queue finish one command before it starts the next?",
    .rule = "In an in-order queue it appears to. In an out-of-order queue a command waits only for "
            "its events and for queue barriers " SECTION_EXECUTION ".",
    .practice = "Some drivers accept the flag and keep the order all the same.",
    .calls = "queue = clCreateCommandQueue(context, device, "
             "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &code);\n"
             "clEnqueueNDRangeKernel(queue, writer, 1, NULL, &size, NULL, 0, NULL, &written);\n"
             "// Broken, unless the queue is in order:\n"
             "clEnqueueNDRangeKernel(queue, reader, 1, NULL, &size, NULL, 0, NULL, NULL);\n"
             "// Correct:\n"
             "clEnqueueNDRangeKernel(queue, reader, 1, NULL, &size, NULL, 1, &written, NULL);\n",
    .run = run,
};
