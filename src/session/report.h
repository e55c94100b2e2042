// A job's figures, for people and for scripts.
#pragma once

#include <jansson.h>

#include "device/status.h"

typedef enum {
    PHOTONS_ASKED_FOR,
    PHOTONS_FIND_MORE, // Some of the light has paths that only they can take.
    PHOTONS_ARE_SOONER
} PhotonReason;

// How an image has used photon merging. All zeroes: it has not.
typedef struct {
    uint32_t light_paths; // For each sample of the image.
    double radius;        // In the first sample, in pixels.
    PhotonReason reason;
    double gain;    // The pilot's estimate of how many times sooner they reach an error.
    bool add_light; // They bring light that the path tracer cannot find.
} PhotonFindings;

// All zeroes is empty.
typedef struct {
    bool complete;
    uint32_t width, height, eyes, spp; // Of the last image's film.
    uint32_t first_sample;             // Where a part starts. `spp` is where it has got to.
    uint32_t portals, frames;
    PhotonFindings photons;
    uint64_t film_samples; // In all images, with those of checkpoints.
    int64_t launch_ns;
    double startup_seconds, render_seconds, total_seconds;
    double save_seconds, denoise_seconds; // Of all images, which may overlap.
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
