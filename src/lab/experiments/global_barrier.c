#include "lab/lab.h"

// Whether a barrier of this many groups gave up.
static bool starves(LabDevice *device, cl_mem state, size_t groups)
{
    lab_clear(device, state, 2);
    lab_launch(device, (Launch){"meet", state, .count = (uint32_t)groups,
                                .mode = device->spin_limit, .groups = groups});
    uint32_t *words = lab_read(device, state, 2);
    bool gave_up = words[1];
    free(words);
    return gave_up;
}

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    cl_mem state = lab_buffer(device, 2);
    size_t most_met = 0, least_starved = 0, tries = 0, failures = 0;
    for (size_t groups = 1; groups > most_met && groups <= 1 << 16; tries++) {
        bool gave_up = starves(device, state, groups);
        *(gave_up ? &least_starved : &most_met) = groups;
        failures += gave_up;
        groups = least_starved ? (most_met + least_starved) / 2 : 2 * groups;
    }
    lab_form(lab, FORM_BROKEN, "waiting at a counter", failures, tries,
             "launches gave up, in a search for the limit");
    lab_measure(lab, "groups", (double)most_met, "most groups of %u that met", device->group_size);
    lab_measure(lab, "groups", (double)most_met / device->base.info.compute_units,
                "for each compute unit");

    size_t groups = 2 * MAX_OF(most_met, 1);
    lab_clear(device, state, 2);
    lab_launch(device, (Launch){"meet", state, .count = 0, .mode = 1, .groups = groups});
    lab_launch(device,
               (Launch){"meet", state, .count = (uint32_t)groups + 1, .mode = 1, .groups = groups});
    uint32_t *words = lab_read(device, state, 2);
    lab_form(lab, FORM_CORRECT, "arriving in one kernel, going on in the next", words[1] != 0, 1,
             "launches found a group missing");
    free(words);
    lab->verdict = failures ? "gave-up" : NULL;
    if (failures)
        lab_say(lab,
                "Past %zu, the waiting groups gave up. Without a bound on the wait, they would "
                "have hung the device.",
                most_met);
}

const Experiment global_barrier_experiment = {
    .name = "global-barrier",
    .group = BETWEEN_GROUPS,
    .question = "Can work-groups wait for each other at a counter?",
    .rule = "Not safely. A device may run work-groups one after another, so one that waits may "
            "keep another from starting " SECTION_EXECUTION ".",
    .practice = "It works up to the number of groups that fit on the device at once.",
    .file = "global_barrier",
    .calls = "// Broken: one kernel, with the wait above.\n"
             "clEnqueueNDRangeKernel(queue, meet, 1, NULL, &size, NULL, 0, NULL, NULL);\n"
             "// Correct: all have arrived when the first kernel ends.\n"
             "clEnqueueNDRangeKernel(queue, arrive, 1, NULL, &size, NULL, 0, NULL, NULL);\n"
             "clEnqueueNDRangeKernel(queue, go_on, 1, NULL, &size, NULL, 0, NULL, NULL);\n",
    .run = run,
};
