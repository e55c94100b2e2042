// All that the window's thread knows, and the parts of the viewer that run on it.
#pragma once

#include "base/task.h"
#include "view/benchmark.h"
#include "view/notices.h"
#include "view/window.h"

// A scene, and what it was opened with.
typedef struct {
    Session *session;
    Notifier notifier;
    char *path; // NULL: the built-in scene.
    Settings settings;
    bool keeps_camera;
    atomic_bool is_read;
    PreparedScene *prepared; // Once it is loaded.
} OpenedScene;

// What the user can change, apart from the scene.
typedef struct {
    ViewRequest view;
    ToneSettings tone;
    uint32_t spp;
} ViewerState;

typedef struct {
    int pressed_x, pressed_y;
    bool dragged;
    bool flying;
    int64_t flown_ns;
} Gesture;

typedef struct {
    const ViewerOptions *options;
    Window window;
    Viewport viewport;
    Session *session;
    Notices notices;

    ViewerState state;
    ViewerRequest asked;
    ViewportStatus status;
    DisplayFrame frame;

    // The one shown, the one being loaded, and the one that waits its turn. Each may be NULL.
    OpenedScene *current, *loading, *queued;
    BackgroundTask loader, saver;
    Picture capture;
    ToneSettings capture_tone;
    char saved_path[1024];
    bool capture_asked;

    Gesture gesture;
    size_t next_camera;
    char camera_index[24];
    bool shows_figures, shows_timeline, shows_keys;
    bool needs_drawing, quitting;
    double frames_per_second;
    Benchmark benchmark;
} Viewer;

// viewer.c

// Tells the session of a change in `state` or `asked`. With `afresh`, the picture starts again.
void viewer_send(Viewer *viewer, bool afresh);

// files.c

// Loads a scene or an environment, told apart by extension; NULL loads what the options name.
void files_open(Viewer *viewer, const char *path);

// The scene that is shown, or else the first. NULL for the built-in one.
const char *files_scene_path(const Viewer *viewer);

void files_ask_for_capture(Viewer *viewer);

// Moves loading and saving along. Fails if the first scene cannot be loaded.
bool files_update(Viewer *viewer, Error *error);
void files_free(Viewer *viewer);

// controls.c

void controls_handle(Viewer *viewer, const SDL_Event *event);

// Moves the camera for the keys that are held.
void controls_fly(Viewer *viewer);

// What each key does: pairs of texts, until NULL.
extern const char *const controls_help[][2];

// overlay.c

// In a few words: what the viewer is waiting for, or how far the picture is.
void overlay_describe(const Viewer *viewer, char *text, size_t capacity);

// Tells whether it drew anything that changes with time.
bool overlay_draw(Viewer *viewer);
