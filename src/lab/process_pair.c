#include <stdio.h>

#include "lab/child.h"
#include "lab/lab.h"

#define WINDOW_NS (500 * NS_PER_MS)

// The argument gives the launch, and when to start on the clock that processes share.
static void measure_throughput(Lab *lab)
{
    char *rest;
    Launch launch = {.kernel = "busy", .first = lab_buffer(lab->devices, 1)};
    launch.count = (uint32_t)strtoul(lab->request.argument, &rest, 10);
    launch.groups = strtoul(rest, &rest, 10);
    launch.group_size = strtoul(rest, &rest, 10);
    int64_t start_ns = strtoll(rest, NULL, 10);
    lab_time(lab->devices, launch);
    if (clock_now_ns() > start_ns + WINDOW_NS / 10)
        lab_unsupported(lab, "late");
    clock_sleep_ns(MAX_OF(start_ns - clock_now_ns(), 0));
    lab_measure(lab, "a second", lab_throughput(lab->devices, launch, start_ns + WINDOW_NS),
                "launches");
}

const Experiment throughput_experiment = {.name = "throughput", .run = measure_throughput};

Workload lab_workload(LabDevice *device, size_t groups, size_t group_size)
{
    Launch launch = {.kernel = "busy",
                     .first = lab_buffer(device, 1),
                     .count = 64,
                     .groups = groups,
                     .group_size = group_size};
    for (int step = 0; step < 5; step++)
        launch.count = (uint32_t)CLAMPED(5 * NS_PER_MS * launch.count / lab_time(device, launch), 1,
                                         lab_most_rounds(device));
    return (Workload){.device = device,
                      .launch = launch,
                      .alone = lab_throughput(device, launch, clock_now_ns() + WINDOW_NS / 2)};
}

typedef struct {
    const Workload *workloads[2];
    int64_t start_ns;
    double rates[2];
} Pair;

static void run_process(void *context, size_t i)
{
    Pair *pair = context;
    const Workload *workload = pair->workloads[i];
    char argument[96];
    snprintf(argument, sizeof argument, "%u %zu %zu %lld", workload->launch.count,
             workload->launch.groups, workload->launch.group_size, (long long)pair->start_ns);
    LabRequest request = workload->device->lab->request;
    request.argument = argument;
    json_t *result = lab_run(&throughput_experiment, &request, &workload->device->base.info, 1);
    pair->rates[i] = json_number_value(
        json_object_get(json_array_get(json_object_get(result, "measurements"), 0), "value"));
    json_decref(result);
}

void lab_run_pair(const Workload *first, const Workload *second, double shares[2])
{
    Lab *lab = first->device->lab;
    Pair pair = {.workloads = {first, second}};
    for (int64_t lead_ns = 2 * lab->start_up_ns + WINDOW_NS;
         pair.rates[0] == 0 || pair.rates[1] == 0; lead_ns *= 2) {
        if (lead_ns > 12 * NS_PER_SECOND)
            lab_unsupported(lab, "Two processes could not be started on the devices in time.");
        pair.start_ns = clock_now_ns() + lead_ns;
        lab_at_once(lab, 2, run_process, &pair);
    }
    for (size_t i = 0; i < 2; i++)
        shares[i] = pair.rates[i] / pair.workloads[i]->alone;
}
