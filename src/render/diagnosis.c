#include "render/diagnosis.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

// A loss below this share of the devices' capacity is not worth a remedy.
#define NOTABLE_LOSS 0.15

const char *bottleneck_name(Bottleneck bottleneck)
{
    static const char *const names[BOTTLENECK_COUNT] = {"compute",       "host-cpu", "transfers",
                                                        "shared-device", "tail",     "start-up",
                                                        "saving",        "denoising"};
    return names[bottleneck];
}

DeviceWork run_total_work(const RunRecord *run)
{
    DeviceWork total = {0};
    for (size_t i = 0; i < run->device_count; i++) {
        const DeviceWork *work = &run->devices[i].work;
        total.samples += work->samples;
        total.rays += work->rays;
        total.dropped_samples += work->dropped_samples;
        total.clipped_samples += work->clipped_samples;
        total.duplicate_samples += work->duplicate_samples;
        total.units += work->units;
        total.longest_launch_ns = MAX_OF(total.longest_launch_ns, work->longest_launch_ns);
    }
    return total;
}

int64_t run_idle_ns(const RunRecord *run, const DeviceWork *work)
{
    return MAX_OF(run_render_ns(run) - work->busy_ns - work->transfer_ns, 0);
}

// Splits one device's share of the render's time by what it went to.
static void split_time(const RunRecord *run, const DeviceStatus *device,
                       double shares[BOTTLENECK_COUNT])
{
    const DeviceWork *work = &device->work;
    double whole = (double)MAX_OF(run_render_ns(run), 1), idle = (double)run_idle_ns(run, work);
    // In an animation it gets ready anew for each frame.
    int64_t ready_ns =
        work->first_start_ns ? MIN_OF(device->ready_ns, work->first_start_ns) : device->ready_ns;
    double late = CLAMPED((double)(ready_ns - run->frame.start_ns), 0, idle);
    // After its last result a device waits, or runs a race that it will lose.
    double waiting = MIN_OF((double)MAX_OF(work->barrier_ns, run->frame.end_ns - work->last_end_ns),
                            idle - late);
    // A driver that runs kernels on the worker's own thread is slowed when that lacks a core.
    bool runs_on_thread = work->host_cpu_ns + work->host_starved_ns > work->busy_ns / 10 * 9;
    double starved = runs_on_thread ? (double)MIN_OF(work->host_starved_ns, work->busy_ns) : 0;
    double busy = (double)work->busy_ns - starved;
    shares[BOTTLENECK_START_UP] = late / whole;
    double lost_races = busy * (double)work->duplicate_samples /
                        (double)MAX_OF(work->samples + work->duplicate_samples, 1);
    shares[BOTTLENECK_TAIL] = (waiting + lost_races) / whole;
    shares[BOTTLENECK_TRANSFERS] = (double)work->transfer_ns / whole;
    shares[BOTTLENECK_HOST_CPU] =
        (idle - late - waiting + (device->other_user[0] ? 0 : starved)) / whole;
    // Two users of a device get about half each.
    shares[BOTTLENECK_SHARED_DEVICE] = device->other_user[0] ? (busy / 2 + starved) / whole : 0;
    shares[BOTTLENECK_COMPUTE] = (double)work->busy_ns / whole;
}

// In samples a nanosecond. A device that never had a result is taken to be like another of its
// name; without one its speed is unknown, and counts as zero.
static double device_speed(const RunRecord *run, const DeviceStatus *status)
{
    const DeviceWork *work = &status->work;
    for (size_t i = 0; !work->busy_ns && i < run->device_count; i++)
        if (strcmp(run->devices[i].info.name, status->info.name) == 0)
            work = &run->devices[i].work;
    return work->busy_ns ? (double)(work->samples + work->duplicate_samples) / (double)work->busy_ns
                         : 0;
}

// Averages the devices by their speed: a slow one's idle time costs little.
static const DeviceStatus *average_shares(const RunRecord *run, double average[BOTTLENECK_COUNT])
{
    const DeviceStatus *shared = NULL;
    double total_speed = 0;
    for (const DeviceStatus *device = run->devices; device < run->devices + run->device_count;
         device++) {
        if (device->health != HEALTH_OK || !device->enabled || !device->ready_ns)
            continue;
        double speed = device_speed(run, device);
        double shares[BOTTLENECK_COUNT] = {0};
        split_time(run, device, shares);
        for (int kind = 0; kind < BOTTLENECK_COUNT; kind++)
            average[kind] += speed * shares[kind];
        total_speed += speed;
        shared = device->other_user[0] ? device : shared;
    }
    for (int kind = 0; total_speed > 0 && kind < BOTTLENECK_COUNT; kind++)
        average[kind] /= total_speed;
    return shared;
}

static bool uses_type(const RunRecord *run, DeviceType type)
{
    for (size_t i = 0; i < run->device_count; i++)
        if (run->devices[i].info.type == type && run->devices[i].work.samples)
            return true;
    return false;
}

static const char *host_remedy(const RunRecord *run)
{
    if (run->frames > 1)
        return "Each frame has a fixed cost on the host, which more samples would spread.";
    if (uses_type(run, DEVICE_CPU) && uses_type(run, DEVICE_GPU))
        return "Free some cores, or leave the CPU device out with --devices gpu.";
    return "Free some cores from other programs.";
}

// Where the pilot is a large part of the run, the usual remedy would do little.
static const char *pilot_remedy_or(const RunRecord *run, const char *usual)
{
    if (3 * run->pilot_ns <= run->frame.end_ns - run->launch_ns)
        return usual;
    return "Much of it went to the pilot, which finds out how to sample each view. For a draft, "
           "--caustics off --windows off skips that.";
}

static const char *start_up_remedy(const RunRecord *run)
{
    if (2 * run->scene_ns > run->frame.start_ns - run->launch_ns)
        return "Most of it went to the scene, which --cameras and --frames load once for many "
               "pictures.";
    return pilot_remedy_or(
        run, "Kernels are cached for the next run; more samples in one run spread the rest.");
}

static void put_into_words(const RunRecord *run, const DeviceStatus *shared, double share,
                           Diagnosis *diagnosis)
{
    char *text = diagnosis->sentence;
    size_t room = sizeof diagnosis->sentence;
    double percent = 100 * MIN_OF(share, 1);
    switch (diagnosis->bottleneck) {
    case BOTTLENECK_HOST_CPU:
        snprintf(text, room,
                 "The host CPU is the limit: devices lost %.0f%% of their time waiting for their "
                 "threads. %s",
                 percent, host_remedy(run));
        break;
    case BOTTLENECK_TRANSFERS:
        snprintf(text, room,
                 "Transfers are the limit: reading results back took %.0f%% of the devices' time. "
                 "Render more samples in one run, or give each card its own full-width bus.",
                 percent);
        break;
    case BOTTLENECK_SHARED_DEVICE:
        snprintf(text, room,
                 "A shared device is the limit: device %u is also in use by %s. Give each job its "
                 "own devices with --devices free.",
                 shared ? shared->info.index : 0, shared ? shared->other_user : "");
        break;
    case BOTTLENECK_TAIL:
        snprintf(text, room,
                 "The tail is the limit: devices spent %.0f%% of their time waiting for others to "
                 "finish. %s",
                 percent,
                 run->lock_step ? "Use --sync events, which shares work out by speed."
                                : "Render more samples or use a smaller --tile, so that there is "
                                  "more to share out.");
        break;
    case BOTTLENECK_START_UP:
        snprintf(text, room,
                 "Start-up is the limit: loading the scene and preparing the devices took %.0f%% "
                 "of the time. %s",
                 percent, start_up_remedy(run));
        break;
    case BOTTLENECK_SAVING:
        snprintf(
            text, room,
            "Saving is the limit: the run waited %.0f%% of its time for its files. Write fewer "
            "layers or formats, or to a faster disk.",
            percent);
        break;
    case BOTTLENECK_DENOISING:
        snprintf(text, room,
                 "Denoising is the limit: the run waited %.0f%% of its time for it. Its time goes "
                 "with --size and not with --spp, so more samples would cost little.",
                 percent);
        break;
    default:
        snprintf(text, room, "Compute is the limit: the devices were busy %.0f%% of the time. %s",
                 percent,
                 pilot_remedy_or(run, "Add devices, or lower --spp, --size or --bounces."));
    }
}

Diagnosis diagnose(const RunRecord *run)
{
    double shares[BOTTLENECK_COUNT] = {0};
    const DeviceStatus *shared = average_shares(run, shares);
    Diagnosis diagnosis = {.bottleneck = BOTTLENECK_COMPUTE};
    double worst = NOTABLE_LOSS;
    for (int kind = BOTTLENECK_COMPUTE + 1; kind < BOTTLENECK_COUNT; kind++) {
        if (shares[kind] > worst) {
            worst = shares[kind];
            diagnosis.bottleneck = kind;
        }
    }
    // No change to the render helps much once start-up outlasts it.
    double before = (double)(run->frame.start_ns - run->launch_ns),
           during = (double)run_render_ns(run);
    double start_up = (before + shares[BOTTLENECK_START_UP] * during) / MAX_OF(before + during, 1);
    if (before > during || diagnosis.bottleneck == BOTTLENECK_START_UP) {
        diagnosis.bottleneck = BOTTLENECK_START_UP;
        shares[BOTTLENECK_START_UP] = start_up;
    }
    double whole = MAX_OF((double)(run->end_ns - run->launch_ns), before + during),
           held_up = (double)run->held_up_ns;
    bool explains_idling = diagnosis.bottleneck == BOTTLENECK_HOST_CPU && run->frames > 1 &&
                           2 * held_up > shares[BOTTLENECK_HOST_CPU] * during;
    if (explains_idling || (held_up > before && held_up > whole / 3)) {
        diagnosis.bottleneck =
            run->denoising_ns > run->saving_ns ? BOTTLENECK_DENOISING : BOTTLENECK_SAVING;
        shares[diagnosis.bottleneck] = held_up / whole;
    }
    put_into_words(run, shared, shares[diagnosis.bottleneck], &diagnosis);
    return diagnosis;
}
