#include "lab/lab.h"

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    size_t groups = device->is_simulator ? 1 : 256, items = groups * device->group_size;
    Launch launch = {"step_with_barrier", lab_buffer(device, items),
                     .count = device->is_simulator ? 2 : 200, .mode = device->group_size / 2,
                     .groups = groups};
    lab_launch(device, launch);
    lab_form(lab, FORM_CORRECT, "with barriers", lab_count_wrong(device, launch.first, items, 0),
             items, "work-items fell out of step");
    uint32_t width = 1;
    uint64_t all_apart = 0, trials = 0;
    launch.kernel = "step_without_barrier";
    for (launch.mode = 1; launch.mode < device->group_size; launch.mode *= 2, trials += items) {
        lab_launch(device, launch);
        uint64_t apart = lab_count_wrong(device, launch.first, items, 0);
        all_apart += apart;
        width = all_apart ? width : 2 * launch.mode;
        lab_bar(lab, "Per cent of work-items that stayed in step with one this far away",
                100 - 100.0 * (double)apart / (double)items, "%u", launch.mode);
    }
    lab_form(lab, FORM_BROKEN, "without barriers", all_apart, trials,
             "work-items fell out of step");
    lab_measure(lab, "work-items", width, "lock-step width");
    lab->verdict = "measured";
}

const Experiment lock_step_experiment = {
    .name = "lock-step",
    .group = IN_A_GROUP,
    .question = "How many neighbouring work-items really run in lock-step?",
    .rule = "None need to. Between barriers, the work-items of a group may even run one after "
            "another " SECTION_EXECUTION ".",
    .practice = "The width is an accident of the hardware and the compiler.",
    .file = "lock_step",
    .run = run,
};
