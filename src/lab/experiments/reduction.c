#include "lab/lab.h"

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    size_t groups = device->is_simulator ? 2 : 4096, size = device->group_size;
    cl_mem sums = lab_buffer(device, groups);
    for (int correct = 0; correct < 2; correct++) {
        lab_launch(device, (Launch){correct ? "sum_with_barrier" : "sum_without_barrier", sums,
                                    .groups = groups});
        uint64_t wrong = lab_count_wrong(device, sums, groups, (uint32_t)(size * (size + 1) / 2));
        (correct ? lab_correct_form
                 : lab_broken_form)(lab, correct ? "with the barrier" : "without the barrier",
                                    wrong, groups, "sums were wrong");
    }
}

const Experiment reduction_experiment = {
    .name = "reduction",
    .group = IN_A_GROUP,
    .question = "Can the work-items of a group add up numbers in local memory without a barrier?",
    .rule = "No. What one work-item writes to local memory is certain to be seen by another only "
            "after a barrier (3.3.1, 6.12.8).",
    .file = "reduction",
    .run = run,
};
