#include "lab/lab.h"

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    // >>>
    cl_command_queue ordered = lab_queue(device, false);
    cl_command_queue loose = lab_queue(device, true); // CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
    // <<<
    lab_try_handover(device, "in order", true, ordered, ordered, handover_plainly);
    if (!loose)
        lab_unsupported(lab, "The device has no out-of-order queues.");
    lab_try_handover(device, "out of order", false, loose, loose, handover_plainly);
    lab_try_handover(device, "out of order, with an event", true, loose, loose, handover_by_event);
}

const Experiment queue_order_experiment = {
    .name = "queue-order",
    .group = BETWEEN_QUEUES,
    .question = "Does a queue finish one command before it starts the next?",
    .rule = "An in-order queue does. An out-of-order queue may run its commands in any order that "
            "their events allow (5.11).",
    .file = "queue_order",
    .run = run,
};
