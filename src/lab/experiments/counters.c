#include "lab/lab.h"

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    size_t groups = device->is_simulator ? 2 : 512;
    uint32_t rounds = device->is_simulator ? 1 : 32,
             expected = (uint32_t)groups * device->group_size * rounds;
    for (int correct = 0; correct < 2; correct++) {
        cl_mem counter = lab_buffer(device, 2);
        lab_launch(device, (Launch){"count_up", counter, .count = rounds, .mode = (uint32_t)correct,
                                    .groups = groups});
        uint32_t *total = lab_read(device, counter, 2);
        lab_form(lab, correct ? FORM_CORRECT : FORM_BROKEN,
                 correct ? "atomic_inc" : "plain increment", MIN_OF(expected - total[1], expected),
                 expected, "increments were lost");
        free(total);
    }
}

const Experiment counters_experiment = {
    .name = "counters",
    .group = IN_A_GROUP,
    .question = "Can many work-items add 1 to the same counter?",
    .rule = "Only with an atomic function. A plain increment is a read and a write, and those of "
            "two work-items are a data race " SECTION_ORDERING ".",
    .file = "counters",
    .run = run,
};
