// An image as far as it has been rendered, with what is needed to turn it into pictures. It never
// changes once a client has it, and is shared by counting. All functions are safe from any thread.
#pragma once

#include "base/text.h"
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
    bool has_denoiser_guides, has_alpha;
    bool is_denoised; // Whether its job asked for that.
    ToneSettings tone;
} SnapshotInfo;

SnapshotInfo snapshot_info(const Snapshot *snapshot);

uint64_t snapshot_hash(const Snapshot *snapshot);
ShortText snapshot_hash_text(const Snapshot *snapshot);

typedef struct {
    char name[32];
    uint32_t channels;
} LayerInfo;

#define MOST_READABLE_LAYERS 32

// All that snapshot_read_layer gives without denoising. Returns their number.
size_t snapshot_list_layers(const Snapshot *snapshot, LayerInfo layers[MOST_READABLE_LAYERS]);

// One of those, or "denoised" or "denoised_alpha". Free the image even on failure.
bool snapshot_read_layer(const Snapshot *snapshot, const char *name, LayerImage *image,
                         Error *error);

// The film's "names", and the "attributes" of its OpenEXR files. NULL without memory.
json_t *snapshot_describe(const Snapshot *snapshot);

// Saves one file as its job would, but with this tone.
bool snapshot_save(const Snapshot *snapshot, const char *path, const ToneSettings *tone,
                   Error *error);
