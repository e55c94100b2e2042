#include "lab/lab.h"

static void run(Lab *lab)
{
    enum { BINS = 6 };
    LabDevice *device = lab->devices;
    size_t groups = device->is_simulator ? 32 : 16384;
    Launch launch = {"take_ticket", lab_buffer(device, 1), lab_buffer(device, groups),
                     .count = device->is_simulator ? 1 : 20, .groups = groups};
    lab_launch(device, launch);
    uint32_t *tickets = lab_read(device, launch.second, groups), *holders = lab_memory(lab, groups);
    uint64_t early = 0, bins[BINS] = {0};
    for (size_t group = 0; group < groups; group++) {
        holders[MIN_OF(tickets[group], groups - 1)]++;
        early += group && tickets[group] < tickets[group - 1];
        size_t bin = 0;
        for (long long distance = llabs((long long)tickets[group] - (long long)group);
             distance && bin + 1 < BINS; distance /= 10)
            bin++;
        bins[bin]++;
    }
    lab_form(lab, FORM_BROKEN, "counting on their order", early, groups - 1,
             "groups started before the one below");
    lab_form(lab, FORM_CORRECT, "counting on each running once",
             lab_count_other(holders, groups, 1), groups, "tickets were not taken once");
    static const char *const labels[BINS] = {"0",          "1 to 9",       "10 to 99",
                                             "100 to 999", "1000 to 9999", "more"};
    for (size_t bin = 0; bin < BINS; bin++)
        lab_bar(lab, "Groups by how many places they were from their own", (double)bins[bin], "%s",
                labels[bin]);
    free(tickets);
    free(holders);
}

const Experiment group_order_experiment = {
    .name = "group-order",
    .group = BETWEEN_GROUPS,
    .question = "Do work-groups start in the order of their numbers?",
    .rule = "Not necessarily. Each runs, but in any order, and at the same time as others or "
            "not " SECTION_EXECUTION ".",
    .file = "group_order",
    .run = run,
};
