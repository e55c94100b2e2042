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
        lab_correct_form(lab, "a barrier among those found", state[STALE_READS],
                         (uint64_t)rounds * state[MEMBERS],
                         "reads came before a neighbour's write");
    }
    free(state);
}

const Experiment occupancy_experiment = {
    .name = "occupancy",
    .group = BETWEEN_GROUPS,
    .question =
        "Can the groups that are running at once find each other, and then share a barrier?",
    .rule = "It promises nothing, but on real devices a group that has started keeps running. That "
            "is enough (Sorensen et al., Portable Inter-workgroup Barrier Synchronisation for "
            "GPUs, 2016).",
    .file = "occupancy",
    .run = run,
};
