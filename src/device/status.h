// How a device is used, how it fares, and what it has done.
#pragma once

#include "device/catalog.h"

#define DEFAULT_DEVICE_TIMEOUT_SECONDS 30

typedef enum { KERNEL_AUTO, KERNEL_LOOP, KERNEL_WAVEFRONT } KernelChoice;

typedef enum { HEALTH_OK, HEALTH_FAILED, HEALTH_HUNG, HEALTH_SKIPPED, HEALTH_WRONG } Health;

static inline const char *health_name(Health health)
{
    static const char *const names[] = {"ok", "failed", "hung", "skipped", "wrong"};
    return names[health];
}

// One device's part in the current frame.
typedef struct {
    uint64_t samples, rays, dropped_samples, clipped_samples,
        units;                  // Of the results that were kept.
    uint64_t duplicate_samples; // Of those that lost a race.
    uint64_t audited_samples; // Of its own, which another device has repeated with the same result.
    uint64_t withdrawn_samples; // Taken out of the film again, as some device was wrong.
    int64_t busy_ns, transfer_ns, longest_launch_ns;
    int64_t first_start_ns, last_end_ns; // Zero until it has done a unit.
    int64_t barrier_ns;                  // Waiting for other devices between rounds.
    // Its host thread: on a core outside the kernels, and waiting for a core.
    int64_t host_cpu_ns, host_starved_ns;
    uint64_t general_samples; // Of `samples`: those of kernels that were not built for the scene.
} DeviceWork;

typedef struct {
    DeviceInfo info;
    Health health;
    char reason[sizeof(Error)]; // Why it is not healthy, or was last started again.
    Health recovering_from;     // Until it has done a unit since then.
    uint32_t restarts;
    uint64_t peak_memory_bytes; // Of its driver's process, if that is on this machine.
    const char *activity;       // What it is doing before it is ready; else NULL.
    bool enabled, inexact;
    uint64_t host_texel_bytes; // Of the scene's textures: what its own memory has no room for.
    int64_t ready_ns;          // When it could first render this scene, or zero.
    uint32_t host_track, queue_track;
    DeviceWork work;
    char other_user[64]; // In a report: a process that also held the device, or "".
} DeviceStatus;
