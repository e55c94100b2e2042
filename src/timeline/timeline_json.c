// The Trace Event format, which Perfetto and chrome://tracing open. Times are in microseconds.
#include <inttypes.h>

#include "base/text.h"
#include "timeline/timeline.h"

static double microseconds(int64_t duration_ns)
{
    return (double)duration_ns / 1000;
}

static void write_track(const TimelineSnapshot *snapshot, size_t track, Buffer *output)
{
    json_t *name = text_to_json(snapshot->tracks.items[track].text);
    char *quoted = name ? json_dumps(name, JSON_ENCODE_ANY) : NULL;
    output->failed |= !quoted;
    buffer_printf(
        output,
        ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%zu,\"name\":\"thread_name\",\"args\":{\"name\":%s}}"
        ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%zu,\"name\":\"thread_sort_index\","
        "\"args\":{\"sort_index\":%zu}}",
        track + 1, quoted ? quoted : "", track + 1, track);
    free(quoted);
    json_decref(name);
}

void timeline_write_json(const TimelineSnapshot *snapshot, Buffer *output)
{
    buffer_append_text(output, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"
                               "{\"ph\":\"M\",\"pid\":1,\"tid\":1,\"name\":\"process_name\","
                               "\"args\":{\"name\":\"tessera\"}}");
    for (size_t track = 0; track < snapshot->tracks.count; track++)
        write_track(snapshot, track, output);
    for (size_t i = 0; i < snapshot->spans.count; i++) {
        const TimelineSpan *span = &snapshot->spans.items[i];
        const char *kind = span_kind_name(span->kind);
        buffer_printf(
            output,
            ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"cat\":\"%s\",\"name\":\"%s\",\"ts\":%.3f,"
            "\"dur\":%.3f,\"args\":{\"unit\":%" PRIu64 ",\"samples\":%" PRIu64 "}}",
            span->track + 1, kind, span->label ? span->label : kind,
            microseconds(span->start_ns - snapshot->origin_ns),
            microseconds(span->end_ns - span->start_ns), span->unit, span->samples);
    }
    for (size_t i = 0; i < snapshot->arrows.count; i++) {
        const TimelineArrow *arrow = &snapshot->arrows.items[i];
        for (int end = 0; end < 2; end++)
            buffer_printf(
                output,
                ",\n{\"ph\":%s,\"pid\":1,\"tid\":%u,\"cat\":\"event\",\"name\":\"event\","
                "\"id\":%zu,\"ts\":%.3f}",
                end ? "\"f\",\"bp\":\"e\"" : "\"s\"",
                (end ? arrow->to_track : arrow->from_track) + 1, i + 1,
                microseconds((end ? arrow->to_ns : arrow->from_ns) - snapshot->origin_ns));
    }
    buffer_append_text(output, "\n]}\n");
}
