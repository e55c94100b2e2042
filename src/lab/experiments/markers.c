#include "lab/lab.h"

static void put_between(LabDevice *device, Launch writer, Launch reader, cl_event events[2],
                        bool is_barrier)
{
    events[0] = lab_launch(device, writer);
    if (is_barrier)
        LAB_CALL(device->lab, clEnqueueBarrierWithWaitList, writer.queue, 0, NULL, NULL);
    else
        LAB_CALL(device->lab, clEnqueueMarkerWithWaitList, writer.queue, 0, NULL, &(cl_event){0});
    events[1] = lab_launch(device, reader);
}

static void put_marker(LabDevice *device, Launch writer, Launch reader, cl_event events[2])
{
    put_between(device, writer, reader, events, false);
}

static void put_barrier(LabDevice *device, Launch writer, Launch reader, cl_event events[2])
{
    put_between(device, writer, reader, events, true);
}

static void wait_on_marker(LabDevice *device, Launch writer, Launch reader, cl_event events[2])
{
    events[0] = lab_launch(device, writer);
    LAB_CALL(device->lab, clEnqueueMarkerWithWaitList, writer.queue, 0, NULL, &reader.after);
    LAB_CALL(device->lab, clFlush, writer.queue);
    events[1] = lab_launch(device, reader);
}

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    cl_command_queue loose = lab_queue(device, true);
    lab_try_handover(device, "another queue waits on a marker", FORM_CORRECT,
                     lab_queue(device, false), lab_queue(device, false), wait_on_marker);
    if (!loose)
        lab_unsupported(
            lab, "The device has no out-of-order queues, and in others the two do the same.");
    lab_try_handover(device, "a marker between them", FORM_BROKEN, loose, loose, put_marker);
    lab_try_handover(device, "a barrier between them", FORM_CORRECT, loose, loose, put_barrier);
}

const Experiment markers_experiment = {
    .name = "markers",
    .group = BETWEEN_QUEUES,
    .question = "What is the difference between a marker and a queue barrier?",
    .rule = "Both complete after all earlier commands. Only a barrier also holds back the later "
            "ones (clEnqueueMarkerWithWaitList, clEnqueueBarrierWithWaitList).",
    .calls =
        "clEnqueueNDRangeKernel(out_of_order, writer, 1, NULL, &size, NULL, 0, NULL, NULL);\n"
        "clEnqueueMarkerWithWaitList(out_of_order, 0, NULL, &marker); // Broken.\n"
        "clEnqueueBarrierWithWaitList(out_of_order, 0, NULL, NULL);   // Correct, in its place.\n"
        "clEnqueueNDRangeKernel(out_of_order, reader, 1, NULL, &size, NULL, 0, NULL, NULL);\n",
    .run = run,
};
