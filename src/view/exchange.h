// What the window's thread and the engine's thread hand each other. Neither holds the lock for
// longer than a copy, and pictures change hands by swapping.
#pragma once

#include "base/thread.h"
#include "view/viewer.h"

#define MOST_SHOWN_DEVICES 32

// What the window wants to see.
typedef struct {
    bool features_known;
    uint32_t features;
    PackedScene *scene; // NULL until one is loaded. The exchange holds a reference.
    View view;
    uint64_t view_number; // Changes when the picture has to start afresh.
    int64_t changed_ns;   // When that last happened.
    ToneSettings tone;
    uint32_t spp;
    uint32_t devices_off; // A bit for each place in the list.
    bool lock_step, paused, tinted, quitting;
    uint64_t photo_number; // Changes to ask for a photo.
} Wishes;

// A picture for the window, all of it from one camera position.
typedef struct {
    ByteImage image; // Smaller than the window while the camera moves.
    uint64_t view_number;
    int64_t input_ns; // Of the oldest change that it is the first to show, or zero.
    uint32_t samples;
    double exposure_ev;
    bool is_final;
} Slide;

typedef struct {
    uint32_t index, host_track, queue_track;
    char name[48];
    Health health;
    const char *activity;
    bool enabled;
    double share, busy; // Of the current frame's samples, and of its time.
} DeviceLine;

typedef struct {
    unsigned layouts; // Zero until the devices are listed.
    size_t device_count;
    DeviceLine devices[MOST_SHOWN_DEVICES];
    bool working;
    double samples_per_second;
    Error failure; // STATUS_OK while it can render.
} EngineStatus;

typedef struct {
    Monitor monitor;
    Wishes wishes;
    bool wishes_changed;
    int64_t unanswered_ns; // The oldest change of view that the engine has not started on.
    EngineStatus status;
    Slide slide;
    bool slide_is_new;
    Picture photo; // Without pixels, none is waiting.
} Exchange;

void exchange_init(Exchange *exchange);
void exchange_destroy(Exchange *exchange);

// For the window.
void exchange_send_wishes(Exchange *exchange, const Wishes *wishes);
bool exchange_take_slide(Exchange *exchange, Slide *slide, EngineStatus *status);
bool exchange_take_photo(Exchange *exchange, Picture *photo);

// For the engine. Waits for a change until the deadline. `wishes` holds a reference to its scene.
// `unanswered_ns` is set only if it is zero.
void exchange_take_wishes(Exchange *exchange, int64_t deadline_ns, Wishes *wishes,
                          int64_t *unanswered_ns);
void exchange_send_status(Exchange *exchange, const EngineStatus *status);
void exchange_send_slide(Exchange *exchange, Slide *slide);
void exchange_send_photo(Exchange *exchange, Picture photo);
