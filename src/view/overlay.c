// What is drawn over the picture. With nothing switched on, a finished picture has nothing on it.
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "view/state.h"

#define TEXT_COLOR 0xffffff
#define FAINT_COLOR 0xb0b4ba
#define WARNING_COLOR 0xffb347
#define PLAYED_COLOR 0x2f6690
#define PANEL_ALPHA 220
#define TIMELINE_NS (500 * NS_PER_MS)

static int margin(const Window *window)
{
    return window->text_pixels / 2;
}

// Darkens an area for content of this size, whose top left corner is given.
static void draw_panel(const Window *window, int x, int y, int width, int height)
{
    int pad = margin(window);
    window_fill(window, (SDL_Rect){x - pad, y - pad / 2, width + 2 * pad, height + pad}, 0x101114,
                PANEL_ALPHA);
}

// What the first device that is getting ready is doing, if no device is ready.
static const DeviceLine *awaited_device(const ViewportStatus *status)
{
    const DeviceLine *awaited = NULL;
    for (const DeviceLine *device = status->devices;
         device < status->devices + status->device_count; device++) {
        if (device->health == HEALTH_OK && device->enabled && !device->activity)
            return NULL;
        awaited = !awaited && device->activity ? device : awaited;
    }
    return awaited;
}

void overlay_describe(const Viewer *viewer, char *text, size_t capacity)
{
    const DeviceLine *awaited = awaited_device(&viewer->status);
    const OpenedScene *loading = viewer->loading;
    const DisplayFrame *frame = &viewer->frame;
    bool is_current = frame->view_number == viewer->asked.view_number;
    if (loading && !loading->is_read)
        snprintf(text, capacity, "reading the scene");
    else if (!viewer->status.device_count)
        snprintf(text, capacity, "looking for devices");
    else if (loading)
        snprintf(text, capacity, "building trees");
    else if (viewer->status.failure.status)
        snprintf(text, capacity, "%s", viewer->status.failure.message);
    else if (awaited)
        snprintf(text, capacity, "%s on %s", awaited->activity, awaited->name);
    else
        snprintf(text, capacity, "%u of %u spp%s", is_current ? frame->samples : 0,
                 viewer->state.spp,
                 is_current && frame->is_final && frame->samples == viewer->state.spp &&
                         !scenes_are_pending(viewer) && !viewer->playback.plays
                     ? ", done"
                 : viewer->asked.paused ? ", paused"
                                        : "");
}

// Breaks a text into lines, and stacks them upward from `bottom`. Returns the new bottom.
static int draw_paragraph(const Window *window, int bottom, uint32_t color, const char *text)
{
    enum { MOST_LINES = 6 };
    char lines[MOST_LINES][200];
    int count = 0, width = 0, left = 2 * margin(window);
    for (; *text && count < MOST_LINES; count++) {
        char *line = lines[count];
        text_copy(line, sizeof lines[0], text);
        while (line[1] && window_text_width(window, line) > window->width - 2 * left) {
            char *space = strrchr(line + 1, ' ');
            *(space ? space : line + strlen(line) - 1) = 0;
        }
        text += strlen(line);
        text += *text == ' ';
        width = MAX_OF(width, window_text_width(window, line));
    }
    int height = count * window_line_height(window), top = bottom - height - margin(window);
    draw_panel(window, left, top, width, height);
    for (int i = 0; i < count; i++)
        window_write(window, left, top + i * window_line_height(window), color, lines[i]);
    return top - margin(window) / 2;
}

static void describe_device(const Viewer *viewer, size_t place, char *text, size_t capacity)
{
    const DeviceLine *device = &viewer->status.devices[place];
    if (device->health != HEALTH_OK || device->activity)
        snprintf(text, capacity, "%s",
                 device->activity ? device->activity : health_name(device->health));
    else if (viewer->asked.devices_off >> place & 1)
        snprintf(text, capacity, "off");
    else
        snprintf(text, capacity, "%.1f%% share, %.0f%% busy", 100 * device->share,
                 100 * device->busy);
}

static void draw_figures(const Viewer *viewer)
{
    const Window *window = &viewer->window;
    const ViewportStatus *status = &viewer->status;
    int left = 2 * margin(window), line = window_line_height(window), names = 0;
    char heading[160], text[160];
    snprintf(heading, sizeof heading, "%ux%u   %u spp   %.0f frames/s   %s samples/s   sync %s",
             viewer->frame.image.width, viewer->frame.image.height, viewer->frame.samples,
             viewer->frames_per_second, text_count(status->samples_per_second).text,
             viewer->asked.lock_step ? "finish" : "events");
    for (size_t i = 0; i < status->device_count; i++)
        names = MAX_OF(names, window_text_width(window, status->devices[i].name));
    int column = 3 * line + names;
    int width = MAX_OF(window_text_width(window, heading),
                       column + window_text_width(window, "100.0% share, 100% busy"));
    draw_panel(window, left, left, width, (1 + (int)status->device_count) * line);
    window_write(window, left, left, TEXT_COLOR, heading);
    for (size_t i = 0; i < status->device_count; i++) {
        int y = left + (1 + (int)i) * line;
        snprintf(text, sizeof text, "%u", status->devices[i].index);
        window_write(window, left, y, FAINT_COLOR, text);
        window_fill(window, (SDL_Rect){left + line, y + line / 6, line * 2 / 3, line * 2 / 3},
                    device_color(i), 255);
        window_write(window, left + 2 * line, y, TEXT_COLOR, status->devices[i].name);
        describe_device(viewer, i, text, sizeof text);
        window_write(window, left + column, y,
                     status->devices[i].health == HEALTH_OK ? TEXT_COLOR : WARNING_COLOR, text);
    }
}

static void draw_track(const Window *window, const TimelineSnapshot *snapshot, uint32_t track,
                       int64_t end_ns, SDL_Rect row)
{
    double scale = (double)row.w / TIMELINE_NS;
    for (const TimelineSpan *span = snapshot->spans.items;
         span < snapshot->spans.items + snapshot->spans.count; span++) {
        if (span->track != track || span->end_ns < end_ns - TIMELINE_NS)
            continue;
        int from = (int)fmax((double)(span->start_ns - end_ns + TIMELINE_NS) * scale, 0);
        int to = (int)((double)(span->end_ns - end_ns + TIMELINE_NS) * scale);
        // A gap after each unit sets it off from the next.
        SDL_Rect bar = {row.x + from, row.y, MAX_OF(to - from - (span->kind == SPAN_RUNNING), 1),
                        row.h};
        window_fill(window, bar, span_kind_color(span->kind), span->kind == SPAN_WAIT ? 60 : 255);
    }
}

// It ends at the latest span, so it stands still to be read once the devices do.
static int draw_timeline(const Viewer *viewer, int bottom)
{
    const Window *window = &viewer->window;
    int line = window_line_height(window), left = 2 * margin(window),
        width = window->width - 2 * left;
    int height = (1 + 2 * (int)viewer->status.device_count) * line,
        top = bottom - height - margin(window);
    int labels = window_text_width(window, "00 queue  "), x = left + labels;
    draw_panel(window, left, top, width, height);
    window_write(window, left, top, FAINT_COLOR, "0.5 s");
    for (SpanKind kind = SPAN_SUBMIT; kind < SPAN_KIND_COUNT; kind++) {
        if (kind == SPAN_QUEUED)
            continue;
        window_write(window, x, top, span_kind_color(kind), span_kind_name(kind));
        x += window_text_width(window, span_kind_name(kind)) + line;
    }
    TimelineSnapshot snapshot;
    int64_t end_ns = 0;
    bool copied = timeline_snapshot(viewer->options->timeline, &snapshot);
    for (size_t i = 0; copied && i < snapshot.spans.count; i++)
        end_ns = MAX_OF(end_ns, snapshot.spans.items[i].end_ns);
    for (size_t row = 0; copied && row < 2 * viewer->status.device_count; row++) {
        const DeviceLine *device = &viewer->status.devices[row / 2];
        int y = top + (1 + (int)row) * line;
        char label[32];
        snprintf(label, sizeof label, "%u %s", device->index, row % 2 ? "queue" : "host");
        window_write(window, left, y, device_color(row / 2), label);
        draw_track(window, &snapshot, row % 2 ? device->queue_track : device->host_track, end_ns,
                   (SDL_Rect){left + labels, y + line / 6, width - labels, line * 2 / 3});
    }
    timeline_snapshot_free(&snapshot);
    return top - margin(window) / 2;
}

static void draw_keys(const Window *window)
{
    int rows = 0, widths[2] = {0}, line = window_line_height(window);
    for (; keys_help[rows][0]; rows++)
        for (int column = 0; column < 2; column++)
            widths[column] =
                MAX_OF(widths[column], window_text_width(window, keys_help[rows][column]));
    int width = widths[0] + line + widths[1];
    int x = (window->width - width) / 2, y = MAX_OF((window->height - rows * line) / 2, 0);
    draw_panel(window, x, y, width, rows * line);
    for (int row = 0; row < rows; row++) {
        window_write(window, x, y + row * line, WARNING_COLOR, keys_help[row][0]);
        window_write(window, x + widths[0] + line, y + row * line, TEXT_COLOR, keys_help[row][1]);
    }
}

SDL_Rect overlay_scrubber(const Viewer *viewer)
{
    const Window *window = &viewer->window;
    if (!viewer->state.edits.is_posed)
        return (SDL_Rect){0};
    int line = window_line_height(window), left = 2 * margin(window);
    return (SDL_Rect){left, window->height - left - line, window->width - 2 * left, line};
}

// Returns what is above it.
static int draw_scrubber(const Viewer *viewer)
{
    const Window *window = &viewer->window;
    SDL_Rect bar = overlay_scrubber(viewer), played = bar;
    uint32_t frame = viewer->state.edits.frame, last = playback_frame_count(viewer) - 1;
    played.w = (int)fmin((double)bar.w * frame / MAX_OF(last, 1), bar.w);
    draw_panel(window, bar.x, bar.y, bar.w, bar.h);
    window_fill(window, played, PLAYED_COLOR, 255);
    char text[64];
    snprintf(text, sizeof text, " Frame %u of 0 to %u", frame, last);
    window_write(window, bar.x, bar.y, TEXT_COLOR, text);
    return bar.y - margin(window) / 2;
}

bool overlay_draw(Viewer *viewer)
{
    const Window *window = &viewer->window;
    int bottom =
        viewer->state.edits.is_posed ? draw_scrubber(viewer) : window->height - margin(window);
    if (viewer->shows_timeline)
        bottom = draw_timeline(viewer, bottom);
    char state[200], text[240];
    overlay_describe(viewer, state, sizeof state);
    bool unfinished = !strstr(state, ", done");
    snprintf(text, sizeof text, "%s   (H lists the keys)", state);
    if (unfinished)
        bottom = draw_paragraph(window, bottom,
                                viewer->status.failure.status ? WARNING_COLOR : TEXT_COLOR, text);
    Notice notices[NOTICE_COUNT];
    size_t count = notices_current(&viewer->notices, clock_now_ns(), notices);
    for (size_t i = 0; i < count; i++)
        bottom = draw_paragraph(window, bottom, notices[i].is_warning ? WARNING_COLOR : TEXT_COLOR,
                                notices[i].text);
    if (viewer->shows_figures)
        draw_figures(viewer);
    if (viewer->shows_keys)
        draw_keys(window);
    return count || (viewer->shows_figures && viewer->frames_per_second > 0) ||
           (viewer->status.working && !viewer->asked.paused &&
            (viewer->shows_figures || viewer->shows_timeline));
}
