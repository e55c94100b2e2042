#include "lab/lab.h"

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    size_t groups = device->is_simulator ? 1 : 4096, items = groups * device->group_size;
    Launch launch = {NULL, lab_buffer(device, items), lab_buffer(device, items), .groups = groups};
    for (int correct = 0; correct < 2; correct++) {
        uint64_t stale = 0;
        launch.kernel = correct ? "pass_with_global_fence" : "pass_with_local_fence";
        for (int trial = 0; trial < LAB_TRIALS; trial++) {
            launch.mode++;
            lab_launch(device, launch);
            stale += lab_count_wrong(device, launch.second, items, launch.mode);
        }
        (correct ? lab_correct_form
                 : lab_broken_form)(lab, correct ? "CLK_GLOBAL_MEM_FENCE" : "CLK_LOCAL_MEM_FENCE",
                                    stale, items * LAB_TRIALS, "reads got old data");
    }
}

const Experiment fence_flag_experiment = {
    .name = "fence-flag",
    .group = IN_A_GROUP,
    .question = "Does it matter which flag a barrier is given?",
    .rule = "Yes. A barrier orders only the kinds of memory that its flags name, though much "
            "hardware orders both (6.12.8).",
    .file = "fence_flag",
    .run = run,
};
