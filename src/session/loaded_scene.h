// A scene as the settings ask for it: read, turned, lit and given its ground.
#pragma once

#include <jansson.h>

#include "session/settings.h"

// All zeroes is empty. The scene's large arrays are sealed.
typedef struct {
    Scene *scene;
    SceneSummary summary; // As it was read, and without the ground.
    uint32_t ground;      // Its object, or NO_INDEX.
    bool lit_as_authored, has_studio_lighting;
    json_t *identity; // Its part of a film's identity, until it is edited.
    json_t *warnings; // Those of reading it, as an array; or NULL.
    json_t *applied;  // For settings_check_phase.
} LoadedScene;

// A NULL path gives the built-in scene. Free the result even on failure.
bool loaded_scene_read(LoadedScene *loaded, const char *path, const Settings *settings,
                       Notifier notifier, Error *error);
bool loaded_scene_create_empty(LoadedScene *loaded, const Settings *settings, Error *error);

// From the content of a file of this name.
bool loaded_scene_from_text(LoadedScene *loaded, const char *name, const char *text,
                            const Settings *settings, Error *error);

void loaded_scene_free(LoadedScene *loaded);

// Makes `copy` the same, sharing the large arrays. False without memory.
bool loaded_scene_copy(LoadedScene *copy, const LoadedScene *source);

// Brings the summary up to date after edits. False without memory.
bool loaded_scene_summarize(LoadedScene *loaded);

// Valid until the scene changes.
Framing loaded_scene_framing(const LoadedScene *loaded);

typedef struct {
    uint64_t gpu_bytes, cpu_bytes;
} DeviceMemory;

// Finds out by building the trees.
bool loaded_scene_measure(const LoadedScene *loaded, DeviceMemory *memory, Error *error);
