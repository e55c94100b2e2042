#include "lab/lab.h"

// Between the half that turns leave each process, and the whole.
#define OVERLAP_SHARE 0.75

static void run(Lab *lab)
{
    Workload workload = lab_workload(lab->devices, 1, 1);
    double shares[2];
    lab_run_pair(&workload, &workload, shares);
    for (size_t i = 0; i < 2; i++)
        lab_bar(lab, "Per cent of the speed that a process has alone", 100 * shares[i],
                "process %zu", i + 1);
    lab_measure(lab, "kernels", shares[0] + shares[1], "running at once, on average");
    lab_say(lab, shares[0] + shares[1] > 2 * OVERLAP_SHARE
                     ? "They overlap: each has nearly the speed that it has alone."
                     : "They take turns, or the device is busy with more: each loses speed, though "
                       "either needs only one work-item.");
}

const Experiment turns_experiment = {
    .name = "turns",
    .group = ON_THE_HOST,
    .question = "Do the small kernels of two processes overlap on one device, or take turns?",
    .rule =
        "Queues of several contexts may feed one device, which may interleave their work-groups or "
        "serialise them " SECTION_EXECUTION ".",
    .calls =
        "// In each of two processes, with one work-item, which leaves the device nearly empty:\n"
        "clEnqueueNDRangeKernel(queue, busy, 1, NULL, &one, &one, 0, NULL, &done);\n"
        "clWaitForEvents(1, &done);\n",
    .run = run,
};
