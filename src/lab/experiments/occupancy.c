#include "lab/lab.h"

enum { POLL, STALE_READS, MEMBERS, ARRIVED, GAVE_UP, STATE_WORDS };

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    size_t groups = (size_t)device->base.info.compute_units * (device->is_simulator ? 2 : 64);
    uint32_t rounds = device->is_simulator ? 2 : 20;
    Launch launch = {"discover_and_meet",        lab_buffer(device, STATE_WORDS),
                     lab_buffer(device, groups), rounds,
                     device->spin_limit,         .groups = groups};
    lab_launch(device, launch);
    uint32_t *state = lab_read(device, launch.first, STATE_WORDS);
    lab_measure(lab, "groups", (double)groups, "launched");
    lab_measure(lab, "groups", state[MEMBERS], "found running at once");
    if (state[GAVE_UP]) {
        lab_say(lab, "A group that had started was kept from running for longer than the others "
                     "would wait.");
        lab->verdict = "gave-up";
    } else {
        lab_form(lab, FORM_CORRECT, "a barrier among those found", state[STALE_READS],
                 state[MEMBERS] > 1 ? (uint64_t)rounds * state[MEMBERS] : 0,
                 "reads came before a neighbour's write");
    }
    if (state[MEMBERS] == 1)
        lab_say(lab, "It found one group, which had no other to wait for.");
    free(state);
}

const Experiment occupancy_experiment = {
    .name = "occupancy",
    .group = BETWEEN_GROUPS,
    .question =
        "Can the groups that are running at once find each other, and then share a barrier?",
    .rule = "It promises no progress between work-groups " SECTION_SYNCHRONIZATION ".",
    .practice =
        "On real devices a group that has started keeps running, and that is enough (Sorensen et "
        "al., Portable Inter-workgroup Barrier Synchronisation for GPUs, 2016).",
    .file = "occupancy",
    .run = run,
};
