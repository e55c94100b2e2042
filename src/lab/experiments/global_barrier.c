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
    lab_broken_form(lab, "waiting at a counter", failures, tries,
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
    lab_correct_form(lab, "arriving in one kernel, going on in the next", words[1] != 0, 1,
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
    .rule = "No. A group that waits keeps its place on the device, and one that has not started "
            "may need that place (3.2, 3.4.3).",
    .file = "global_barrier",
    .run = run,
};
