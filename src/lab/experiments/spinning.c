#include <stdatomic.h>

#include "lab/lab.h"

#define WINDOW_NS (400 * NS_PER_MS)

typedef struct {
    LabDevice *device;
    Launch launch;
    bool others_spin;
    atomic_bool over;
    double launches_per_second;
} Contest;

static void take_part(void *context, size_t index)
{
    Contest *contest = context;
    while (index > 0 && !contest->over) // Another device's waiting thread.
        if (!contest->others_spin)
            clock_sleep_ns(NS_PER_MS);
    if (index == 0) {
        contest->launches_per_second =
            lab_throughput(contest->device, contest->launch, clock_now_ns() + WINDOW_NS);
        contest->over = true;
    }
}

static void run(Lab *lab)
{
    Launch launch = lab_slow_launch(lab->devices, NS_PER_MS);
    size_t cores = thread_core_count();
    const size_t others[] = {0, 4 * cores, cores / 2, cores, 4 * cores};
    double rates[COUNT_OF(others)];
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        Contest contest = {lab->devices, launch, .others_spin = i > 1};
        lab_at_once(lab, 1 + others[i], take_part, &contest);
        rates[i] = contest.launches_per_second;
        lab_bar(lab, "Kernels a second", rates[i], "beside %zu %s", others[i],
                contest.others_spin ? "spinning" : "sleeping");
    }
    lab_measure(lab, "cores", (double)cores, "available");
    lab_measure(lab, "%", 100 * rates[COUNT_OF(rates) - 1] / rates[1],
                "speed beside four spinning threads a core, against sleeping ones");
}

const Experiment spinning_experiment = {
    .name = "spinning",
    .group = ON_THE_HOST,
    .question = "What happens to a device when more host threads spin than there are cores?",
    .rule = "It says nothing of the host's threads' shares.",
    .practice = "The thread that feeds a device has to wait for a core like any other.",
    .calls = "// One thread feeds the device:\n"
             "clEnqueueNDRangeKernel(queue, slow, 1, NULL, &size, NULL, 0, NULL, &done);\n"
             "clWaitForEvents(1, &done);\n"
             "// Others wait as for their own devices, spinning or with sleeps of 1 ms.\n",
    .run = run,
};
