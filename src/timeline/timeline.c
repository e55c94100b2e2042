#include "timeline/timeline.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/thread.h"

struct Timeline {
    atomic_uint references;
    pthread_mutex_t mutex;
    size_t capacity;
    TimelineSnapshot snapshot;
};

static const struct {
    const char *name;
    uint32_t color;
} span_kinds[SPAN_KIND_COUNT] = {
    {"setup", 0x8d7bb8},    {"submit", 0x56b4e9}, {"queued", 0xb8c4cc}, {"running", 0x009e73},
    {"transfer", 0xe69f00}, {"wait", 0xdedede},   {"merge", 0x0072b2},  {"barrier", 0xd55e00},
};

const char *span_kind_name(SpanKind kind)
{
    return span_kinds[kind].name;
}

uint32_t span_kind_color(SpanKind kind)
{
    return span_kinds[kind].color;
}

Timeline *timeline_create(size_t capacity, int64_t origin_ns)
{
    Timeline *timeline = NEW(Timeline);
    if (timeline) {
        atomic_init(&timeline->references, 1);
        pthread_mutex_init(&timeline->mutex, NULL);
        timeline->capacity = capacity;
        timeline->snapshot.origin_ns = origin_ns;
    }
    return timeline;
}

Timeline *timeline_retain(Timeline *timeline)
{
    if (timeline)
        atomic_fetch_add(&timeline->references, 1);
    return timeline;
}

void timeline_snapshot_free(TimelineSnapshot *snapshot)
{
    free(snapshot->tracks.items);
    free(snapshot->spans.items);
    free(snapshot->arrows.items);
    *snapshot = (TimelineSnapshot){0};
}

void timeline_release(Timeline *timeline)
{
    if (!timeline || atomic_fetch_sub(&timeline->references, 1) > 1)
        return;
    pthread_mutex_destroy(&timeline->mutex);
    timeline_snapshot_free(&timeline->snapshot);
    free(timeline);
}

uint32_t timeline_add_track(Timeline *timeline, const char *format, ...)
{
    if (!timeline)
        return 0;
    TrackName name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&timeline->mutex);
    size_t track =
        LIST_PUSH(timeline->snapshot.tracks, name) ? timeline->snapshot.tracks.count - 1 : 0;
    pthread_mutex_unlock(&timeline->mutex);
    return (uint32_t)track;
}

// At twice the capacity, the older half goes.
static void forget_oldest(void *items, size_t *count, size_t capacity, size_t item_bytes)
{
    if (*count < 2 * capacity)
        return;
    memcpy(items, (char *)items + capacity * item_bytes, capacity * item_bytes);
    *count = capacity;
}

// Without memory an entry is lost, which must not cost the render.
void timeline_add_span(Timeline *timeline, TimelineSpan span)
{
    if (!timeline)
        return;
    span.end_ns = MAX_OF(span.end_ns, span.start_ns);
    TimelineSnapshot *snapshot = &timeline->snapshot;
    pthread_mutex_lock(&timeline->mutex);
    if (LIST_PUSH(snapshot->spans, span))
        forget_oldest(snapshot->spans.items, &snapshot->spans.count, timeline->capacity,
                      sizeof span);
    pthread_mutex_unlock(&timeline->mutex);
}

void timeline_add_arrow(Timeline *timeline, TimelineArrow arrow)
{
    if (!timeline)
        return;
    arrow.to_ns = MAX_OF(arrow.to_ns, arrow.from_ns);
    TimelineSnapshot *snapshot = &timeline->snapshot;
    pthread_mutex_lock(&timeline->mutex);
    if (LIST_PUSH(snapshot->arrows, arrow))
        forget_oldest(snapshot->arrows.items, &snapshot->arrows.count, timeline->capacity,
                      sizeof arrow);
    pthread_mutex_unlock(&timeline->mutex);
}

#define COPY_ITEMS(list)                                                                           \
    ((list).items = memory_copy((list).items, (list).count, sizeof *(list).items))

bool timeline_snapshot(Timeline *timeline, TimelineSnapshot *snapshot)
{
    *snapshot = (TimelineSnapshot){0};
    if (!timeline)
        return true;
    pthread_mutex_lock(&timeline->mutex);
    *snapshot = timeline->snapshot;
    COPY_ITEMS(snapshot->tracks);
    COPY_ITEMS(snapshot->spans);
    COPY_ITEMS(snapshot->arrows);
    pthread_mutex_unlock(&timeline->mutex);
    return snapshot->tracks.items && snapshot->spans.items && snapshot->arrows.items;
}

bool timeline_save(Timeline *timeline, const char *path, Error *error)
{
    TimelineSnapshot snapshot;
    Buffer output = {0};
    if (!timeline_snapshot(timeline, &snapshot))
        output.failed = true;
    else if (path_has_extension(path, "svg"))
        timeline_write_svg(&snapshot, &output);
    else
        timeline_write_json(&snapshot, &output);
    bool ok =
        output.failed ? FAIL_MEMORY(error) : file_write_atomic(path, buffer_view(&output), error);
    buffer_free(&output);
    timeline_snapshot_free(&snapshot);
    return ok;
}
