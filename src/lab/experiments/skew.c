#include <stdio.h>

#include "lab/lab.h"

enum { ROUNDS = 24, SHOWN_ROUNDS = 4 };

typedef struct {
    Lab *lab;
    Launch launches[LAB_MOST_DEVICES];
    int64_t start_ns[LAB_MOST_DEVICES], end_ns[LAB_MOST_DEVICES];
} Race;

static void run_one(void *context, size_t i)
{
    Race *race = context;
    LabDevice *device = &race->lab->devices[i];
    // On a thread for each device, all released at once:
    race->start_ns[i] = clock_now_ns();
    lab_launch(device, race->launches[i]);
    LAB_CALL(race->lab, clFinish, device->base.queue);
    race->end_ns[i] = clock_now_ns();
}

static void run(Lab *lab)
{
    Race race = {.lab = lab};
    uint32_t rounds = UINT32_MAX; // As many as the slowest does in 20 ms.
    for (size_t i = 0; i < lab->device_count; i++) {
        race.launches[i] = (Launch){"busy", lab_buffer(&lab->devices[i], 1), .count = 16,
                                    .groups = 1024, .group_size = 16};
        rounds = (uint32_t)MIN_OF(
            rounds,
            CLAMPED(20 * NS_PER_MS * 16 / lab_time(&lab->devices[i], race.launches[i]), 1, 20000));
    }
    static const char *const labels[] = {"under 0.01 ms", "to 0.1 ms", "to 1 ms", "to 10 ms",
                                         "more"};
    double bins[COUNT_OF(labels)] = {0}, idle_ns = 0, whole_ns = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < lab->device_count; i++)
            race.launches[i].count = rounds;
        lab_at_once(lab, lab->device_count, run_one, &race);
        int64_t first_ns = INT64_MAX, last_ns = 0;
        for (size_t i = 0; i < lab->device_count; i++) {
            first_ns = MIN_OF(first_ns, race.end_ns[i]);
            last_ns = MAX_OF(last_ns, race.end_ns[i]);
        }
        for (size_t i = 0; i < lab->device_count; i++) {
            char track[32];
            snprintf(track, sizeof track, "device %u", lab->devices[i].base.info.index);
            idle_ns += (double)(last_ns - race.end_ns[i]);
            whole_ns += (double)(last_ns - race.start_ns[i]);
            if (round >= ROUNDS - SHOWN_ROUNDS)
                lab_span(lab, "the last rounds", track, race.start_ns[i], race.end_ns[i]);
        }
        size_t bin = 0;
        for (int64_t skew = (last_ns - first_ns) / (10 * NS_PER_US);
             skew && bin + 1 < COUNT_OF(bins); skew /= 10)
            bin++;
        bins[bin]++;
    }
    for (size_t bin = 0; bin < COUNT_OF(bins); bin++)
        lab_bar(lab, "Rounds by the time from the first finish to the last", bins[bin], "%s",
                labels[bin]);
    lab_measure(lab, "%", 100 * idle_ns / whole_ns, "time spent waiting for the last");
}

const Experiment skew_experiment = {
    .name = "skew",
    .group = BETWEEN_DEVICES,
    .question = "Do devices that start the same work together finish together?",
    .rule = "It says nothing of any device's pace.",
    .calls = "// On a thread for each device, all released at once:\n"
             "clEnqueueNDRangeKernel(queue, busy, 1, NULL, &size, NULL, 0, NULL, NULL);\n"
             "clFinish(queue);\n",
    .reach = ON_TWO_OR_MORE,
    .run = run,
};
