// A progressive view of a scene: what a window's thread and the session's thread hand each other.
// Neither holds the lock for longer than a copy, and pictures change hands by swapping.
//
// Each new view first gets a preview: one sample a pixel, at a size that takes about a sixtieth of
// a second, and shown only when whole. Where few pixels could be lit in that time, it is shaded
// instead. Once the view rests, the image that `render` would make is
// refined over it.
#pragma once

#include "base/thread.h"
#include "session/session.h"
#include "session/viewport/look.h"

#define MOST_SHOWN_DEVICES 32

// What the window wants to see.
typedef struct {
    PreparedScene *scene; // NULL until one is loaded. The viewport holds a reference.
    View view;
    LookKind look;
    bool denoises;
    uint64_t view_number; // Changes when the picture has to start afresh.
    int64_t changed_ns;   // When that last happened.
    ToneSettings tone;
    uint32_t spp;
    uint32_t devices_off; // A bit for each place in the list.
    bool lock_step, paused, tinted;
    bool forces_overlap;     // Of previews, which only a fast GPU would get. For tests.
    uint64_t capture_number; // Changes to ask for the linear picture, to save it.
} ViewerRequest;

// A picture for the window, all of it from one camera position.
typedef struct {
    ByteImage image; // Smaller than the window while the camera moves.
    uint64_t view_number;
    int64_t input_ns; // Of the oldest change that it is the first to show, or zero.
    uint32_t samples;
    double exposure_ev;
    double automatic_ev; // What metering would choose, or NaN if that is not known.
    bool is_final;
} DisplayFrame;

typedef struct {
    uint32_t index, host_track, queue_track;
    char name[48];
    Health health;
    const char *activity;
    bool enabled;
    double share, busy; // Of the current frame's samples, and of its time.
} DeviceLine;

typedef struct {
    size_t device_count; // Zero until the devices are chosen.
    DeviceLine devices[MOST_SHOWN_DEVICES];
    bool working;
    double samples_per_second;
    Error failure; // STATUS_OK while it can render.
} ViewportStatus;

struct Viewport {
    Monitor monitor;
    ViewerRequest request;
    bool request_changed;
    int64_t unanswered_ns; // The oldest change of view that the session has not started on.
    ViewportStatus status;
    DisplayFrame display;
    bool frame_is_new;
    Picture capture; // Without pixels, none is waiting.
};

void viewport_init(Viewport *viewport);
void viewport_destroy(Viewport *viewport);

// For the window.
void viewport_send_request(Viewport *viewport, const ViewerRequest *request);
bool viewport_take_frame(Viewport *viewport, DisplayFrame *display, ViewportStatus *status);
bool viewport_take_capture(Viewport *viewport, Picture *capture);

// For the session. Waits for a change until the deadline. `request` holds a reference to its scene.
// `unanswered_ns` is set only if it is zero.
void viewport_take_request(Viewport *viewport, int64_t deadline_ns, ViewerRequest *request,
                           int64_t *unanswered_ns);
void viewport_send_status(Viewport *viewport, const ViewportStatus *status);
void viewport_send_frame(Viewport *viewport, DisplayFrame *display);
void viewport_send_capture(Viewport *viewport, Picture capture);

// 0xRRGGBB, by the device's place in the list.
uint32_t device_color(size_t place);
