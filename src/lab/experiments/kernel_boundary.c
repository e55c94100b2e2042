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
    for (launch.mode = 0; launch.mode < steps; launch.mode++)
        lab_launch(device, launch); // One step each.
    uint64_t wrong = lab_count_wrong(device, launch.first, items, steps);
    lab_measure(lab, "us", (double)(clock_now_ns() - start_ns) / 1e3 / steps,
                "a step, as a kernel of its own");
    lab_form(lab, FORM_CORRECT, "a kernel for each step", wrong, items, "values were wrong");

    lab_clear(device, launch.first, items);
    lab_clear(device, launch.second, items);
    launch.count = steps;
    launch.mode = 0;
    start_ns = clock_now_ns();
    lab_launch(device, launch);
    wrong = lab_count_wrong(device, launch.first, items, steps);
    lab_measure(lab, "us", (double)(clock_now_ns() - start_ns) / 1e3 / steps,
                "a step within one kernel");
    lab_form(lab, FORM_BROKEN, "one kernel, with barrier() between steps", wrong, items,
             "values were wrong");
}

const Experiment kernel_boundary_experiment = {
    .name = "kernel-boundary",
    .group = BETWEEN_GROUPS,
    .question = "What is the portable way for all work-groups to meet, and what does it cost?",
    .rule = "The end of a kernel: its writes are visible when it completes, and in an in-order "
            "queue the next starts after that " SECTION_EXECUTION ".",
    .file = "kernel_boundary",
    .calls = "// Broken: one kernel takes all the steps.\n"
             "clEnqueueNDRangeKernel(queue, all_steps, 1, NULL, &size, NULL, 0, NULL, NULL);\n"
             "// Correct: a kernel for each.\n"
             "for (int step = 0; step < steps; step++)\n"
             "    clEnqueueNDRangeKernel(queue, one_step, 1, NULL, &size, NULL, 0, NULL, NULL);\n",
    .run = run,
};
