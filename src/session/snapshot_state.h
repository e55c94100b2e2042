// What is behind a snapshot, for the session's own files.
#pragma once

#include <stdatomic.h>

#include "film/resolved_image.h"
#include "session/snapshot.h"

struct Snapshot {
    atomic_uint references;
    FilmFile file;
    SaveOptions style; // It owns the texts.
    bool is_even;      // The film holds just the samples that its file lists, so it can be stored.
};

// With an empty film file, and one reference. NULL without memory.
Snapshot *snapshot_create(SaveOptions style);
Snapshot *snapshot_retain(Snapshot *snapshot);

// Releases the snapshot (which may be NULL), and gives its film if nobody else has a use for it.
Film *snapshot_recycle(Snapshot *snapshot);

// A copy of one whose film devices are still adding to.
Snapshot *snapshot_copy_live(const Snapshot *live, Error *error);

// Free the image even on failure.
bool snapshot_resolve(const Snapshot *snapshot, bool wants_guides, ResolvedImage *image,
                      Error *error);

// `image` is needed for all but a film file.
bool snapshot_write(const Snapshot *snapshot, const ResolvedImage *image, const SaveOptions *style,
                    const char *path, Error *error);
