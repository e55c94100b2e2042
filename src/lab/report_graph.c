// An execution in SVG: a column for each thread, with the initial writes above.
#include <math.h>

#include "base/text.h"
#include "lab/report.h"

enum { COLUMN = 290, ROW = 78, BOX_WIDTH = 220, BOX_HEIGHT = 26, MARGIN = 50, TOP = 46, ARROW = 9 };

typedef struct {
    double x, y;
} Point;

static Point place_of(json_t *graph, const char *id)
{
    size_t row = 0, initial_rows = 0;
    double thread = -2;
    json_t *event;
    FOR_EACH_FINDING (event, graph, "events") {
        row = finding_number(event, "thread") == thread ? row + 1 : 0;
        thread = finding_number(event, "thread");
        initial_rows |= thread < 0;
        if (strcmp(finding_text(event, "id"), id) == 0)
            break;
    }
    double column = thread < 0 ? (double)row : thread;
    double level = thread < 0 ? 0 : (double)(row + initial_rows);
    return (Point){MARGIN + BOX_WIDTH / 2.0 + COLUMN * column, TOP + ROW * level};
}

// Where the line from the middle of a box toward a point leaves that box.
static Point on_rim(Point middle, Point toward)
{
    double dx = toward.x - middle.x, dy = toward.y - middle.y;
    double share =
        1 / fmax(fmax(fabs(dx) / (BOX_WIDTH / 2.0 + 2), fabs(dy) / (BOX_HEIGHT / 2.0 + 2)), 1);
    return (Point){middle.x + share * dx, middle.y + share * dy};
}

// Okabe and Ito's colours.
static const char *color_of(const char *relation)
{
    return strstr(relation, "sw")          ? "#009e73"
           : strcmp(relation, "race") == 0 ? "#cc79a7"
           : strcmp(relation, "rf") == 0   ? "#d55e00"
           : strcmp(relation, "sb") == 0   ? "#555555"
                                           : "#0072b2";
}

// Each bends to its left, which keeps it clear of the opposite one and of boxes between.
static void write_edge(json_t *graph, json_t *edge, Buffer *html)
{
    const char *relation = finding_text(edge, "relation"), *color = color_of(relation);
    Point from = place_of(graph, finding_text(edge, "from")),
          to = place_of(graph, finding_text(edge, "to"));
    double dx = to.x - from.x, dy = to.y - from.y, length = fmax(hypot(dx, dy), 1);
    bool is_race = strcmp(relation, "race") == 0;
    double bend = dx == 0                        ? (dy == ROW && relation[0] == 's' ? 0
                                                    : fabs(dy) > ROW                ? 280
                                                                                    : 70)
                  : dy == 0 && fabs(dx) > COLUMN ? 70
                                                 : 14;
    bend = is_race ? -bend - 24 : bend;
    Point control = {(from.x + to.x) / 2 + bend * dy / length,
                     (from.y + to.y) / 2 - bend * dx / length};
    Point start = on_rim(from, control), end = on_rim(to, control);
    buffer_printf(
        html,
        "<path d='M%.0f %.0fQ%.0f %.0f %.0f %.0f' fill='none' stroke='%s' stroke-width='2'%s/>",
        start.x, start.y, control.x, control.y, end.x, end.y, color,
        is_race ? " stroke-dasharray='5'" : "");
    if (!is_race)
        buffer_printf(
            html,
            "<path d='M1 0l-%d 4v-8z' fill='%s' transform='translate(%.0f %.0f)rotate(%.0f)'/>",
            ARROW, color, end.x, end.y, atan2(end.y - control.y, end.x - control.x) * 180 / M_PI);
    // A third of the way along, as edges often cross in the middle.
    buffer_printf(html,
                  "<text x='%.0f' y='%.0f' fill='%s' stroke='#fff' stroke-width='4' "
                  "paint-order='stroke'>%s</text>\n",
                  (4 * start.x + 4 * control.x + end.x) / 9,
                  (4 * start.y + 4 * control.y + end.y) / 9 + 4, color, relation);
}

void report_write_graph(json_t *graph, Buffer *html)
{
    json_t *item;
    Point far = {MARGIN + BOX_WIDTH / 2.0 +
                     COLUMN * ((double)json_array_size(json_object_get(graph, "threads")) - 1),
                 TOP};
    FOR_EACH_FINDING (item, graph, "events") {
        Point place = place_of(graph, finding_text(item, "id"));
        far = (Point){fmax(far.x, place.x), fmax(far.y, place.y)};
    }
    double width = far.x + BOX_WIDTH / 2.0 + MARGIN, height = far.y + MARGIN;
    buffer_printf(html,
                  "<svg width='%.0f' height='%.0f' viewBox='0 0 %.0f %.0f' font-size='13' "
                  "text-anchor='middle'>\n",
                  width, height, width, height);
    FOR_EACH_FINDING (item, graph, "threads")
        buffer_printf(html, "<text x='%zu' y='14' font-weight='bold'>%s</text>\n",
                      MARGIN + BOX_WIDTH / 2 + COLUMN * item_index, json_string_value(item));
    FOR_EACH_FINDING (item, graph, "events") {
        Point place = place_of(graph, finding_text(item, "id"));
        buffer_printf(html,
                      "<rect x='%.0f' y='%.0f' width='%d' height='%d' rx='5' fill='#eceef0'/><text "
                      "x='%.0f' y='%.0f'>",
                      place.x - BOX_WIDTH / 2.0, place.y - BOX_HEIGHT / 2.0, BOX_WIDTH, BOX_HEIGHT,
                      place.x, place.y + 4);
        buffer_printf(html, "%s: ",
                      finding_number(item, "thread") < 0 ? "initial" : finding_text(item, "id"));
        text_append_xml(html, finding_text(item, "text"));
        buffer_append_text(html, "</text>\n");
    }
    FOR_EACH_FINDING (item, graph, "edges")
        write_edge(graph, item, html);
    buffer_append_text(html, "</svg>\n");
}
