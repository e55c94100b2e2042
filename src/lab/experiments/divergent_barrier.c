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
        lab_form(lab, correct ? FORM_CORRECT : FORM_BROKEN,
                 correct ? "all reach it" : "half return early",
                 lab_count_wrong(device, done, active, 1), active, "work-items never got past it");
    }
}

const Experiment divergent_barrier_experiment = {
    .name = "divergent-barrier",
    .group = IN_A_GROUP,
    .question = "What if only some work-items of a group reach a barrier?",
    .rule = "All work-items of a group must reach the same barrier " SECTION_SYNCHRONIZATION
            ". It gives no meaning to a kernel in which they do not.",
    .practice = "A device may hang, or go on as if they had.",
    .file = "divergent_barrier",
    .run = run,
};
