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
        lab_form(lab, correct ? FORM_CORRECT : FORM_BROKEN,
                 correct ? "CLK_GLOBAL_MEM_FENCE" : "CLK_LOCAL_MEM_FENCE", stale,
                 items * LAB_TRIALS, "reads got old data");
    }
}

const Experiment fence_flag_experiment = {
    .name = "fence-flag",
    .group = IN_A_GROUP,
    .question = "Does it matter which flag a barrier is given?",
    .rule = "Yes. A barrier makes visible only the kinds of memory that its flags "
            "name " SECTION_ORDERING ".",
    .practice = "Much hardware orders both, so it takes a simulator to find this.",
    .file = "fence_flag",
    .run = run,
};
