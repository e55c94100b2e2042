// A timeline of what each host thread and each command queue did, on the host's clock.
// All functions but create and destroy are safe from any thread, and take NULL as "off".
#pragma once

#include "base/error.h"
#include "base/memory.h"

typedef enum {
    SPAN_SETUP,    // Loading, building and uploading.
    SPAN_SUBMIT,   // The host enqueues a unit.
    SPAN_QUEUED,   // The unit waits in the queue.
    SPAN_RUNNING,  // Its kernels run.
    SPAN_TRANSFER, // Its result is read back.
    SPAN_WAIT,     // The host sleeps on its event.
    SPAN_MERGE,    // The host adds it to the film.
    SPAN_BARRIER,  // clFinish, and waiting for the other workers.
    SPAN_KIND_COUNT
} SpanKind;

typedef struct {
    SpanKind kind;
    uint32_t track;
    int64_t start_ns, end_ns;
    const char *label; // A string literal, or NULL for the kind's name.
    uint64_t unit;     // Zero if it belongs to none.
    uint64_t samples;
} TimelineSpan;

// One thing had to end before another could start.
typedef struct {
    uint32_t from_track, to_track;
    int64_t from_ns, to_ns;
} TimelineArrow;

typedef struct Timeline Timeline;

// Keeps the latest `capacity` spans and arrows, at least. NULL without memory.
Timeline *timeline_create(size_t capacity, int64_t origin_ns);
Timeline *timeline_retain(Timeline *timeline);
void timeline_release(Timeline *timeline);

// Returns the new track's number.
uint32_t timeline_add_track(Timeline *timeline, const char *format, ...) PRINTF_LIKE(2);
void timeline_add_span(Timeline *timeline, TimelineSpan span);
void timeline_add_arrow(Timeline *timeline, TimelineArrow arrow);

typedef struct {
    char text[200];
} TrackName;

typedef struct {
    int64_t origin_ns;
    LIST(TrackName) tracks;
    LIST(TimelineSpan) spans;
    LIST(TimelineArrow) arrows;
} TimelineSnapshot;

// Copies what there is so far. False without memory; free the copy either way.
bool timeline_snapshot(Timeline *timeline, TimelineSnapshot *snapshot);
void timeline_snapshot_free(TimelineSnapshot *snapshot);

const char *span_kind_name(SpanKind kind);
uint32_t span_kind_color(SpanKind kind); // 0xRRGGBB

void timeline_write_json(const TimelineSnapshot *snapshot, Buffer *output);
void timeline_write_svg(const TimelineSnapshot *snapshot, Buffer *output);

// Writes an SVG picture for a path that ends in .svg, and Trace Event JSON otherwise.
bool timeline_save(Timeline *timeline, const char *path, Error *error);
