#include "lab/lab.h"

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    size_t groups = device->is_simulator ? 2 : 64, items = groups * device->group_size;
    uint32_t steps = device->is_simulator ? 4 : 500;
    Launch launch = {"pass_on", lab_buffer(device, items), lab_buffer(device, items), .count = 1,
                     .groups = groups};
    lab_time(device, launch);
    int64_t start_ns = clock_now_ns();
    // >>>
    for (launch.mode = 0; launch.mode < steps; launch.mode++)
        lab_launch(device, launch); // One step each.
    // <<<
    uint64_t wrong = lab_count_wrong(device, launch.first, items, steps);
    lab_measure(lab, "us", (double)(clock_now_ns() - start_ns) / 1e3 / steps,
                "a step, as a kernel of its own");
    lab_correct_form(lab, "a kernel for each step", wrong, items, "values were wrong");

    lab_clear(device, launch.first, items);
    lab_clear(device, launch.second, items);
    launch.count = steps;
    launch.mode = 0;
    start_ns = clock_now_ns();
    lab_launch(device, launch);
    wrong = lab_count_wrong(device, launch.first, items, steps);
    lab_measure(lab, "us", (double)(clock_now_ns() - start_ns) / 1e3 / steps,
                "a step within one kernel");
    lab_broken_form(lab, "one kernel, with barrier() between steps", wrong, items,
                    "values were wrong");
}

const Experiment kernel_boundary_experiment = {
    .name = "kernel-boundary",
    .group = BETWEEN_GROUPS,
    .question = "What is the portable way for all work-groups to meet, and what does it cost?",
    .rule = "The end of a kernel. In an in-order queue, the next kernel sees all that the last one "
            "wrote (3.3.1, 3.4.3).",
    .file = "kernel_boundary",
    .run = run,
};
