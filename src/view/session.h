// All that the window's thread knows, and the parts of the viewer that run on it.
#pragma once

#include "base/task.h"
#include "view/benchmark.h"
#include "view/engine.h"
#include "view/notices.h"
#include "view/window.h"

// A scene with the request that made it. The request's paths point into it.
typedef struct {
    StageRequest request;
    char *scene_path, *environment_path;
    Stage stage;
    unsigned layouts;
    bool keeps_camera;
} LoadedScene;

typedef struct {
    int pressed_x, pressed_y;
    bool dragged;
    bool flying;
    int64_t flown_ns;
} Gesture;

typedef struct {
    const ViewerOptions *options;
    Window window;
    Exchange exchange;
    EngineSetup engine;
    Notices notices;

    ViewerState state;
    Wishes wishes;
    EngineStatus status;
    Slide slide;

    // The one shown, the one being loaded, and the one that waits its turn. Each may be NULL.
    LoadedScene *current, *loading, *queued;
    BackgroundTask loader, saver;
    Picture photo;
    ToneSettings photo_tone;
    char saved_path[1024];
    bool photo_asked;

    Gesture gesture;
    size_t next_camera;
    char camera_index[24];
    bool shows_figures, shows_timeline, shows_keys;
    bool needs_drawing, quitting;
    double frames_per_second;
    Benchmark benchmark;
} Session;

// viewer.c

// Tells the engine of a change in `state` or `wishes`. With `afresh`, the picture starts again.
void session_send(Session *session, bool afresh);

// files.c

// Loads a scene or an environment, told apart by extension; NULL loads what the options name.
void files_open(Session *session, const char *path);
void files_ask_for_photo(Session *session);

// Moves loading and saving along. Fails if the first scene cannot be loaded.
bool files_tend(Session *session, Error *error);
void files_free(Session *session);

// controls.c

void controls_handle(Session *session, const SDL_Event *event);

// Moves the camera for the keys that are held.
void controls_fly(Session *session);

// What each key does: pairs of texts, until NULL.
extern const char *const controls_help[][2];

// overlay.c

// In a few words: what the viewer is waiting for, or how far the picture is.
void overlay_describe(const Session *session, char *text, size_t capacity);

// Tells whether it drew anything that changes with time.
bool overlay_draw(Session *session);
