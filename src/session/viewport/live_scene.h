// The versions of a scene that a viewport shows, each packed from what has changed since the last.
#pragma once

#include "session/session.h"

// What can change in a scene without reading it again.
typedef struct {
    bool is_posed; // At a frame of its animation.
    uint32_t frame;
    double environment_degrees;
} SceneEdits;

typedef struct LiveScene LiveScene;

// `*live` starts as NULL, and is for one loaded scene and the settings that it was read with. It
// waits until the devices are chosen. Safe from any one thread at a time. NULL on failure.
PreparedScene *live_scene_prepare(LiveScene **live, Session *session, const LoadedScene *loaded,
                                  const Settings *settings, SceneEdits edits, Error *error);

// Takes NULL.
void live_scene_destroy(LiveScene *live);
