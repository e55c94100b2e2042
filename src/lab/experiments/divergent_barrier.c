#include "lab/lab.h"

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    if (!device->is_simulator)
        lab_unsupported(lab, "It could hang a real device, so it runs only on a simulator: "
                             "oclgrind tessera lab run divergent-barrier");
    uint32_t active = device->group_size / 2;
    for (int correct = 1; correct >= 0; correct--) {
        cl_mem done = lab_buffer(device, active);
        lab_launch(device, (Launch){correct ? "all_reach_it" : "some_leave_early", done,
                                    .count = active, .groups = 1});
        (correct ? lab_correct_form : lab_broken_form)(
            lab, correct ? "all reach it" : "half return early",
            lab_count_wrong(device, done, active, 1), active, "work-items never got past it");
    }
}

const Experiment divergent_barrier_experiment = {
    .name = "divergent-barrier",
    .group = IN_A_GROUP,
    .question = "What if only some work-items of a group reach a barrier?",
    .rule = "Anything may happen, a hang included. If one work-item of a group meets a barrier, "
            "all must (3.4.3, 6.12.8).",
    .file = "divergent_barrier",
    .run = run,
};
