#include "lab/lab.h"

static void run_pair(const Workload *first, const Workload *second, const char *name)
{
    double shares[2];
    lab_run_pair(first, second, shares);
    for (size_t i = 0; i < 2; i++)
        lab_bar(first->device->lab, "Per cent of the speed that a process has alone",
                100 * shares[i], "%s, on device %u", name,
                (i ? second : first)->device->base.info.index);
}

static void run(Lab *lab)
{
    Workload workloads[2];
    size_t count = MIN_OF(lab->device_count, 2);
    for (size_t i = 0; i < count; i++) {
        LabDevice *device = &lab->devices[i];
        size_t groups = (size_t)device->base.info.compute_units * (device->is_simulator ? 1 : 16);
        workloads[i] = lab_workload(device, groups, device->group_size);
    }
    for (size_t i = 0; i < count; i++)
        run_pair(&workloads[i], &workloads[i], "sharing");
    if (count > 1)
        run_pair(&workloads[0], &workloads[1], "one each");
    else
        lab_say(lab, "Giving each its own needs a second device.");
}

const Experiment sharing_experiment = {
    .name = "sharing",
    .group = ON_THE_HOST,
    .question = "What do two processes get from one device, and from one each?",
    .rule = "Several contexts may feed one device " SECTION_EXECUTION
            ". It does not say what share each gets.",
    .practice = "Drivers tell neither process of the other.",
    .calls = "// In each of two processes, with enough groups to fill the device:\n"
             "clEnqueueNDRangeKernel(queue, busy, 1, NULL, &size, NULL, 0, NULL, &done);\n"
             "clWaitForEvents(1, &done);\n",
    .reach = ON_ALL_DEVICES,
    .run = run,
};
