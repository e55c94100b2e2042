// An image as far as it has been rendered, with what is needed to turn it into pictures. It never
// changes once a client has it, and is shared by counting. All functions are safe from any thread.
#pragma once

#include "session/settings.h"

typedef struct Snapshot Snapshot;

// Takes NULL.
void snapshot_release(Snapshot *snapshot);

// Joins film files into the image that one run would have made. Warns of gaps, and of parts that
// come from different kernels. NULL on failure.
Snapshot *snapshot_merge(const char *const *paths, size_t count, bool refuses_gaps,
                         const Notifier *notifier, Error *error);

typedef struct {
    uint32_t width, height; // Of its pictures, with both eyes.
    uint32_t samples;       // In the ranges that it holds whole.
    bool has_denoiser_guides;
    bool is_denoised; // Whether its job asked for that.
    ToneSettings tone;
} SnapshotInfo;

SnapshotInfo snapshot_info(const Snapshot *snapshot);

uint64_t snapshot_hash(const Snapshot *snapshot);

// A layer by its name, or "denoised". One with a single channel fills all three.
bool snapshot_read_layer(const Snapshot *snapshot, const char *name, FloatImage *image,
                         size_t *channels, Error *error);

// Saves one file as its job would, but with this tone.
bool snapshot_save(const Snapshot *snapshot, const char *path, const ToneSettings *tone,
                   Error *error);
