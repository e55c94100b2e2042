// A loaded scene with its packer: gives the prepared scene for any pose, repacking only what has
// changed since the last. One thread at a time may use it.
#pragma once

#include "backend/backend.h"
#include "pack/packer.h"
#include "session/loaded_scene.h"
#include "session/prepared_scene.h"

struct PreparedScene {
    atomic_uint references;
    PackedScene *packed;
    Pose pose;
    Framing framing; // It owns the cameras.
    json_t *identity;
};

// All zeroes is empty.
typedef struct {
    LoadedScene loaded;
    Scene *posed; // A copy, so that frames leave the loaded scene as it is.
    bool has_turned;
    Packer *packer;
    PreparedScene *latest; // NULL after a change.
} SceneSource;

// Takes a copy, in place of the scene that it has. False without memory.
bool scene_source_assign(SceneSource *source, const LoadedScene *loaded);

// Returns a reference, or NULL. `layouts` must be the same each time.
PreparedScene *scene_source_prepare(SceneSource *source, unsigned layouts, Pose pose, Error *error);

// Frees all that only edits and other poses need. The latest scene stays.
void scene_source_freeze(SceneSource *source);

void scene_source_free(SceneSource *source);
