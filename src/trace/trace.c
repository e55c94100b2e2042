#include "trace/trace.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/thread.h"

struct Trace {
    atomic_uint references;
    pthread_mutex_t mutex;
    size_t capacity;
    Timeline timeline;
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

Trace *trace_create(size_t capacity, int64_t origin_ns)
{
    Trace *trace = NEW(Trace);
    if (trace) {
        atomic_init(&trace->references, 1);
        pthread_mutex_init(&trace->mutex, NULL);
        trace->capacity = capacity;
        trace->timeline.origin_ns = origin_ns;
    }
    return trace;
}

Trace *trace_retain(Trace *trace)
{
    if (trace)
        atomic_fetch_add(&trace->references, 1);
    return trace;
}

void timeline_free(Timeline *timeline)
{
    free(timeline->tracks.items);
    free(timeline->spans.items);
    free(timeline->arrows.items);
    *timeline = (Timeline){0};
}

void trace_release(Trace *trace)
{
    if (!trace || atomic_fetch_sub(&trace->references, 1) > 1)
        return;
    pthread_mutex_destroy(&trace->mutex);
    timeline_free(&trace->timeline);
    free(trace);
}

uint32_t trace_add_track(Trace *trace, const char *format, ...)
{
    if (!trace)
        return 0;
    TrackName name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&trace->mutex);
    size_t track = LIST_PUSH(trace->timeline.tracks, name) ? trace->timeline.tracks.count - 1 : 0;
    pthread_mutex_unlock(&trace->mutex);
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
void trace_add_span(Trace *trace, TraceSpan span)
{
    if (!trace)
        return;
    span.end_ns = MAX_OF(span.end_ns, span.start_ns);
    Timeline *timeline = &trace->timeline;
    pthread_mutex_lock(&trace->mutex);
    if (LIST_PUSH(timeline->spans, span))
        forget_oldest(timeline->spans.items, &timeline->spans.count, trace->capacity, sizeof span);
    pthread_mutex_unlock(&trace->mutex);
}

void trace_add_arrow(Trace *trace, TraceArrow arrow)
{
    if (!trace)
        return;
    arrow.to_ns = MAX_OF(arrow.to_ns, arrow.from_ns);
    Timeline *timeline = &trace->timeline;
    pthread_mutex_lock(&trace->mutex);
    if (LIST_PUSH(timeline->arrows, arrow))
        forget_oldest(timeline->arrows.items, &timeline->arrows.count, trace->capacity,
                      sizeof arrow);
    pthread_mutex_unlock(&trace->mutex);
}

#define COPY_ITEMS(list)                                                                           \
    ((list).items = memory_copy((list).items, (list).count, sizeof *(list).items))

bool trace_snapshot(Trace *trace, Timeline *timeline)
{
    *timeline = (Timeline){0};
    if (!trace)
        return true;
    pthread_mutex_lock(&trace->mutex);
    *timeline = trace->timeline;
    COPY_ITEMS(timeline->tracks);
    COPY_ITEMS(timeline->spans);
    COPY_ITEMS(timeline->arrows);
    pthread_mutex_unlock(&trace->mutex);
    return timeline->tracks.items && timeline->spans.items && timeline->arrows.items;
}

bool trace_save(Trace *trace, const char *path, Error *error)
{
    Timeline timeline;
    Buffer output = {0};
    if (!trace_snapshot(trace, &timeline))
        output.failed = true;
    else if (path_has_extension(path, "svg"))
        timeline_write_svg(&timeline, &output);
    else
        timeline_write_json(&timeline, &output);
    bool ok =
        output.failed ? FAIL_MEMORY(error) : file_write_atomic(path, buffer_view(&output), error);
    buffer_free(&output);
    timeline_free(&timeline);
    return ok;
}
