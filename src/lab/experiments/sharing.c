#include <stdio.h>

#include "lab/child.h"
#include "lab/lab.h"

#define WINDOW_NS (500 * NS_PER_MS)

static Launch filling_launch(LabDevice *device, uint32_t rounds)
{
    size_t groups = (size_t)device->base.info.compute_units * (device->is_simulator ? 1 : 16);
    return (Launch){"busy", lab_buffer(device, 1), .count = rounds, .groups = groups};
}

// The argument gives the rounds of a launch, and when to start on the clock that processes share.
static void measure_throughput(Lab *lab)
{
    char *rest;
    Launch launch = filling_launch(lab->devices, (uint32_t)strtoul(lab->argument, &rest, 10));
    int64_t start_ns = strtoll(rest, NULL, 10);
    lab_time(lab->devices, launch);
    if (clock_now_ns() > start_ns + WINDOW_NS / 10)
        lab_unsupported(lab, "late");
    clock_sleep_ns(MAX_OF(start_ns - clock_now_ns(), 0));
    lab_measure(lab, "a second", lab_throughput(lab->devices, launch, start_ns + WINDOW_NS),
                "launches");
}

const Experiment throughput_experiment = {
    .name = "throughput", .file = "sharing", .run = measure_throughput};

typedef struct {
    Lab *lab;
    uint32_t rounds[2];
    double alone[2];
    size_t places[2]; // Each process's device.
    int64_t start_ns;
    double rates[2];
} Pair;

static void run_process(void *context, size_t i)
{
    Pair *pair = context;
    char argument[64];
    snprintf(argument, sizeof argument, "%u %lld", pair->rounds[pair->places[i]],
             (long long)pair->start_ns);
    // >>>
    // Two at once, each of which launches kernels for the same half second:
    const DeviceInfo *device = &pair->lab->devices[pair->places[i]].base.info;
    json_t *result = lab_run(&throughput_experiment, argument, device, 1, 30 * NS_PER_SECOND);
    // <<<
    pair->rates[i] = json_number_value(
        json_object_get(json_array_get(json_object_get(result, "measurements"), 0), "value"));
    json_decref(result);
}

static void run_pair(Pair *pair, size_t second_place, const char *name)
{
    Lab *lab = pair->lab;
    pair->places[1] = second_place;
    pair->rates[0] = 0;
    for (int64_t lead_ns = 2 * lab->start_up_ns + WINDOW_NS;
         pair->rates[0] == 0 || pair->rates[1] == 0; lead_ns *= 2) {
        if (lead_ns > 12 * NS_PER_SECOND)
            lab_unsupported(lab, "Two processes could not be started on the devices in time.");
        pair->start_ns = clock_now_ns() + lead_ns;
        lab_at_once(lab, 2, run_process, pair);
    }
    for (size_t i = 0; i < 2; i++)
        lab_bar(lab, "Per cent of the speed that a process has alone",
                100 * pair->rates[i] / pair->alone[pair->places[i]], "%s, on device %u", name,
                lab->devices[pair->places[i]].base.info.index);
}

static void run(Lab *lab)
{
    Pair pair = {.lab = lab};
    size_t count = MIN_OF(lab->device_count, 2);
    for (size_t i = 0; i < count; i++) {
        Launch launch = filling_launch(&lab->devices[i], 64);
        for (int step = 0; step < 3; step++)
            launch.count = (uint32_t)CLAMPED(
                5 * NS_PER_MS * launch.count / lab_time(&lab->devices[i], launch), 1, 20000);
        pair.rounds[i] = launch.count;
        pair.alone[i] = lab_throughput(&lab->devices[i], launch, clock_now_ns() + WINDOW_NS / 2);
    }
    for (size_t i = 0; i < count; i++) {
        pair.places[0] = i;
        run_pair(&pair, i, "sharing");
    }
    pair.places[0] = 0;
    if (count > 1)
        run_pair(&pair, 1, "one each");
    else
        lab_say(lab, "Giving each its own needs a second device.");
}

const Experiment sharing_experiment = {
    .name = "sharing",
    .group = ON_THE_HOST,
    .question = "What do two processes get from one device, and from one each?",
    .rule = "It does not say how a device is shared. Most drivers take turns, and tell neither "
            "process.",
    .file = "sharing",
    .reach = ON_ALL_DEVICES,
    .run = run,
};
