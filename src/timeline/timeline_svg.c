// A timeline as one picture.
#include <math.h>

#include "base/text.h"
#include "timeline/timeline.h"

enum { LABEL_WIDTH = 330, PLOT_WIDTH = 1150, MARGIN = 20, TOP = 56, ROW = 26, BAR = 18 };
// More arrows than this would only hide the spans.
#define MOST_ARROWS 600

typedef struct {
    int64_t origin_ns;
    double pixels_per_ns;
} Axis;

static double x_of(const Axis *axis, int64_t time_ns)
{
    return LABEL_WIDTH + (double)(time_ns - axis->origin_ns) * axis->pixels_per_ns;
}

static unsigned top_of(size_t track)
{
    return TOP + (unsigned)track * ROW;
}

static void write_legend(Buffer *output)
{
    for (int kind = 0; kind < SPAN_KIND_COUNT; kind++) {
        int x = LABEL_WIDTH + kind * 100;
        buffer_printf(output,
                      "<rect x='%d' y='10' width='12' height='12' fill='#%06x'/>"
                      "<text x='%d' y='20'>%s</text>\n",
                      x, span_kind_color(kind), x + 17, span_kind_name(kind));
    }
}

static void write_ticks(const Axis *axis, unsigned bottom, Buffer *output)
{
    double duration_ms = PLOT_WIDTH / axis->pixels_per_ns / 1e6;
    double step_ms = pow(10, floor(log10(duration_ms / 2)));
    step_ms /= duration_ms / step_ms < 6 ? 2 : 1;
    for (int tick = 0; tick * step_ms <= duration_ms; tick++) {
        double x = LABEL_WIDTH + tick * step_ms * 1e6 * axis->pixels_per_ns;
        buffer_printf(output,
                      "<path d='M%.1f %dV%u' stroke='#eee'/>"
                      "<text x='%.1f' y='%d' text-anchor='middle'>%g ms</text>\n",
                      x, TOP - 6, bottom, x, TOP - 10, tick * step_ms);
    }
}

void timeline_write_svg(const TimelineSnapshot *snapshot, Buffer *output)
{
    int64_t end_ns = snapshot->origin_ns + 1000;
    for (size_t i = 0; i < snapshot->spans.count; i++)
        end_ns = MAX_OF(end_ns, snapshot->spans.items[i].end_ns);
    Axis axis = {snapshot->origin_ns, PLOT_WIDTH / (double)(end_ns - snapshot->origin_ns)};
    unsigned bottom = top_of(snapshot->tracks.count);
    buffer_printf(output,
                  "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%u' "
                  "font-family='sans-serif' font-size='12'>\n"
                  "<defs><marker id='head' markerWidth='8' markerHeight='8' refX='7' refY='4' "
                  "orient='auto'><path d='M0 0L8 4L0 8z'/></marker></defs>\n"
                  "<rect width='100%%' height='100%%' fill='white'/>\n",
                  LABEL_WIDTH + PLOT_WIDTH + 2 * MARGIN, bottom + MARGIN);
    write_legend(output);
    write_ticks(&axis, bottom, output);
    for (size_t track = 0; track < snapshot->tracks.count; track++) {
        char name[48];
        text_copy(name, sizeof name, snapshot->tracks.items[track].text);
        buffer_printf(output, "<text x='8' y='%u'>", top_of(track) + 13);
        text_append_xml(output, name);
        buffer_append_text(output, "</text>\n");
    }
    for (size_t i = 0; i < snapshot->spans.count; i++) {
        const TimelineSpan *span = &snapshot->spans.items[i];
        double x = x_of(&axis, span->start_ns), width = x_of(&axis, span->end_ns) - x;
        buffer_printf(output,
                      "<rect x='%.2f' y='%u' width='%.2f' height='%d' fill='#%06x'>"
                      "<title>%s, %.3f ms</title></rect>\n",
                      x, top_of(span->track), width > 3 ? width - 0.6 : MAX_OF(width, 0.3), BAR,
                      span_kind_color(span->kind),
                      span->label ? span->label : span_kind_name(span->kind),
                      (double)(span->end_ns - span->start_ns) / 1e6);
    }
    for (size_t i = 0; i < snapshot->arrows.count; i += 1 + snapshot->arrows.count / MOST_ARROWS) {
        const TimelineArrow *arrow = &snapshot->arrows.items[i];
        buffer_printf(output,
                      "<path d='M%.2f %uL%.2f %u' stroke='#000' stroke-width='0.5' opacity='0.55' "
                      "marker-end='url(#head)'/>\n",
                      x_of(&axis, arrow->from_ns), top_of(arrow->from_track) + BAR / 2,
                      x_of(&axis, arrow->to_ns), top_of(arrow->to_track) + BAR / 2);
    }
    buffer_append_text(output, "</svg>\n");
}
