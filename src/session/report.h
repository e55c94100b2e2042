// A job's figures, for people and for scripts.
#pragma once

#include <jansson.h>

#include "device/status.h"

// All zeroes is empty.
typedef struct {
    bool complete;
    uint32_t width, height, eyes, spp; // Of the last image's film.
    uint32_t first_sample;             // Where a part starts. `spp` is where it has got to.
    uint32_t portals, frames;
    uint64_t film_samples; // In all images, with those of checkpoints.
    int64_t launch_ns;
    double startup_seconds, render_seconds, total_seconds;
    DeviceWork total;
    DeviceStatus *devices;
    size_t device_count;
    const char *bottleneck_kind;        // A string literal.
    const char *render_bottleneck_kind; // The same, leaving out all before the first unit.
    char bottleneck[512];               // Names it, with its figure and a remedy.
} Report;

void report_free(Report *report);

// These return NULL without memory. The first has the fields that name a device.
json_t *device_to_json(const DeviceInfo *device);
json_t *report_to_json(const Report *report, uint64_t film_hash);

// The closing table of each device's share, and the bottleneck.
void report_write_summary(const Report *report, Buffer *output);
