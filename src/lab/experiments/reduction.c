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
        lab_form(lab, correct ? FORM_CORRECT : FORM_BROKEN,
                 correct ? "with the barrier" : "without the barrier", wrong, groups,
                 "sums were wrong");
    }
}

const Experiment reduction_experiment = {
    .name = "reduction",
    .group = IN_A_GROUP,
    .question = "Can the work-items of a group add up numbers in local memory without a barrier?",
    .rule = "No. Local memory is consistent between the work-items of a group at a barrier, and "
            "need not be elsewhere " SECTION_OLD_MODEL
            ". Since 2.0 the broken form is a data race " SECTION_ORDERING ".",
    .practice = "On a GPU most sums come out right, as neighbouring work-items run together. PoCL "
                "runs each up to the next barrier before it starts the next.",
    .file = "reduction",
    .run = run,
};
