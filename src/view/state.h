// All that the window's thread knows, and the parts of the viewer that run on it.
#pragma once

#include "base/task.h"
#include "session/viewport/live_scene.h"
#include "view/benchmark.h"
#include "view/notices.h"
#include "view/window.h"

// A scene, and what it was opened with. While the loader has it, the window reads only `path`,
// `settings`, `is_read`, `prepared` and the lists of `loaded`.
typedef struct {
    Session *session;
    Notifier notifier;
    char *path; // NULL: the built-in scene.
    Settings settings;
    bool keeps_camera;
    uint64_t stamp; // See FileStamps.
    atomic_bool is_read;
    LoadedScene loaded;
    LiveScene *live;
    SceneEdits edits;                 // Those of `edited`, or else of `prepared`.
    PreparedScene *prepared, *edited; // The second is the loader's result.
} OpenedScene;

// What the user can change.
typedef struct {
    ViewRequest view;
    ToneSettings tone;
    uint32_t spp;
    SceneEdits edits;
} ViewerState;

// Of the files that the scene was read from: their times and sizes.
typedef struct {
    uint64_t loaded, seen;
    int64_t checked_ns;
} FileStamps;

typedef struct {
    bool plays;
    int64_t start_ns; // When frame 0 was due.
} Playback;

typedef struct {
    int pressed_x, pressed_y;
    bool dragged, scrubs;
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
    uint64_t scene_view_number; // The first view of the scene as it is now.
    FileStamps stamps;
    Playback playback;
    Error closing_failure;
    Picture capture;
    ToneSettings capture_tone;
    char saved_path[1024];
    bool capture_asked, is_metered;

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

// scenes.c

// Loads a scene or an environment, told apart by extension; NULL loads the same again.
void scenes_open(Viewer *viewer, const char *path);

// The last that was opened, even if it is not loaded yet. NULL if there is none.
const OpenedScene *scenes_latest(const Viewer *viewer);

void scenes_next_variant(Viewer *viewer);

// The scene that is shown, or else the first. NULL for the built-in one.
const char *scenes_path(const Viewer *viewer);

// Moves loading along, and follows edits and changed files. Fails if the first scene is bad.
bool scenes_update(Viewer *viewer, Error *error);

// Whether a scene other than the one shown is on its way.
bool scenes_are_pending(const Viewer *viewer);
void scenes_free(Viewer *viewer);

// playback.c

// Zero if the scene has no animation.
uint32_t playback_frame_count(const Viewer *viewer);
void playback_toggle(Viewer *viewer);

// Stops at a frame, counted round from either end.
void playback_seek(Viewer *viewer, int64_t frame);
void playback_update(Viewer *viewer);

// capture.c

void capture_ask(Viewer *viewer);
void capture_update(Viewer *viewer);

// Saves what was asked for, and to the files of -o. Fails if one cannot be written.
bool capture_finish(Viewer *viewer, Error *error);

// mouse.c

void mouse_handle(Viewer *viewer, const SDL_Event *event);

// keys.c

void keys_press(Viewer *viewer, SDL_Keysym key);

// Moves the camera for the keys that are held.
void keys_fly(Viewer *viewer);

// What each key does: pairs of texts, until NULL.
extern const char *const keys_help[][2];

// overlay.c

// In a few words: what the viewer is waiting for, or how far the picture is.
void overlay_describe(const Viewer *viewer, char *text, size_t capacity);

// Where the animation's scrubber is. It is empty while there is none.
SDL_Rect overlay_scrubber(const Viewer *viewer);

// Tells whether it drew anything that changes with time.
bool overlay_draw(Viewer *viewer);
