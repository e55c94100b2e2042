#include <string.h>

#include "lab/report.h"

enum { LINE_WIDTH = 96, BAR_WIDTH = 36, TIMELINE_WIDTH = 56 };

static void write_wrapped(const char *indent, const char *label, const char *paragraph,
                          Buffer *text)
{
    size_t room = LINE_WIDTH - strlen(indent) - strlen(label);
    for (bool first = true; *paragraph; first = false) {
        size_t length = strlen(paragraph);
        if (length > room)
            for (length = room; length > room / 2 && paragraph[length] != ' ';)
                length--;
        buffer_printf(text, "%s%*s%.*s\n", indent, (int)strlen(label), first ? label : "",
                      (int)length, paragraph);
        paragraph += length + (paragraph[length] == ' ');
    }
}

static void write_edges(json_t *graph, Buffer *text)
{
    bool is_cycle = json_is_true(json_object_get(graph, "is_cycle"));
    json_t *edge;
    FOR_EACH_FINDING (edge, graph, "edges") {
        if (!is_cycle || !edge_index)
            buffer_printf(text, "%s    %s", edge_index ? "\n" : "", finding_text(edge, "from"));
        buffer_printf(text, " -%s-> %s", finding_text(edge, "relation"), finding_text(edge, "to"));
    }
    buffer_append_text(text, "\n");
}

static void write_graph(json_t *graph, Buffer *text)
{
    write_wrapped("  ", "", finding_text(graph, "caption"), text);
    json_t *thread, *event;
    FOR_EACH_FINDING (thread, graph, "threads") {
        const char *label = json_string_value(thread);
        FOR_EACH_FINDING (event, graph, "events") {
            if (finding_number(event, "thread") != (double)thread_index)
                continue;
            buffer_printf(text, "    %-16s %s: %s\n", label, finding_text(event, "id"),
                          finding_text(event, "text"));
            label = "";
        }
    }
    write_edges(graph, text);
}

void report_write_model(json_t *model, Buffer *text)
{
    buffer_printf(text, "%s, %s\n", finding_text(model, "verdict"),
                  json_is_true(json_object_get(model, "racy")) ? "with a data race"
                                                               : "without a data race");
    json_t *item;
    FOR_EACH_FINDING (item, model, "graphs")
        write_graph(item, text);
    FOR_EACH_FINDING (item, model, "notes")
        write_wrapped("  ", "", json_string_value(item), text);
}

void report_write_heading(const Chapter *chapter, Buffer *text)
{
    buffer_printf(text, "== %s (%s)\n", chapter->name, chapter->experiment->group);
    write_wrapped("", "", chapter->experiment->question, text);
    buffer_append_text(text, "\n");
    for (const char *line = buffer_text(&chapter->code); *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\r\n");
        buffer_printf(text, "%s%.*s\n", length ? "    " : "", length, line);
        line += length + (line[length] == '\r');
    }
    buffer_append_text(text, "\n");
    write_wrapped("", "The specification: ", chapter->experiment->rule, text);
    if (chapter->experiment->practice)
        write_wrapped("", "In practice: ", chapter->experiment->practice, text);
    if (chapter->model) {
        buffer_append_text(text, "The model: ");
        report_write_model(chapter->model, text);
    }
    buffer_append_text(text, "\n");
}

static void write_bar(json_t *bar, const char *new_chart, double share, Buffer *text)
{
    if (new_chart)
        buffer_printf(text, "    %s:\n", new_chart);
    buffer_printf(text, "      %-34s ", finding_text(bar, "label"));
    for (int i = 0; i < BAR_WIDTH; i++)
        buffer_append_text(text, i < BAR_WIDTH * share ? "#" : " ");
    buffer_append_text(text, " ");
    report_write_number(finding_number(bar, "value"), text);
    buffer_append_text(text, "\n");
}

static void write_track(json_t *result, json_t *first, const double range[2], Buffer *text)
{
    char cells[TIMELINE_WIDTH + 1] = {0};
    memset(cells, '.', TIMELINE_WIDTH);
    double scale = (TIMELINE_WIDTH - 1) / (range[1] - range[0]);
    json_t *span;
    FOR_EACH_FINDING (span, result, "spans")
        for (int i = (int)((finding_number(span, "start_ns") - range[0]) * scale);
             spans_share_track(span, first) &&
             i <= (int)((finding_number(span, "end_ns") - range[0]) * scale);
             i++)
            cells[i] = '=';
    if (finding_is_first(result, "spans", first, "timeline"))
        buffer_printf(text, "    Timeline, %s (%.3g ms):\n", finding_text(first, "timeline"),
                      (range[1] - range[0]) / 1e6);
    buffer_printf(text, "      %-10s %s\n", finding_text(first, "track"), cells);
}

void report_write_result(json_t *result, Buffer *text)
{
    json_t *item;
    buffer_printf(text, "  %s: %s\n", finding_text(result, "device_names"),
                  finding_text(result, "verdict"));
    if (json_object_get(result, "at_fault"))
        buffer_printf(text, "    At fault: device %.0f\n", finding_number(result, "at_fault"));
    FOR_EACH_FINDING (item, result, "forms") {
        buffer_printf(text, "    %-8s %s: %.0f of %.0f %s\n", finding_text(item, "kind"),
                      finding_text(item, "name"), finding_number(item, "failures"),
                      finding_number(item, "trials"), finding_text(item, "failure"));
        write_wrapped("             ", "The simulator: ", finding_text(item, "simulator_report"),
                      text);
    }
    FOR_EACH_FINDING (item, result, "measurements") {
        buffer_printf(text, "    %s: ", finding_text(item, "name"));
        report_write_number(finding_number(item, "value"), text);
        buffer_printf(text, " %s\n", finding_text(item, "unit"));
    }
    report_for_each_bar(result, write_bar, text);
    report_for_each_track(result, write_track, text);
    FOR_EACH_FINDING (item, result, "pictures")
        write_wrapped("    ", "Picture: ", finding_text(item, "file"), text);
    if (strcmp(finding_text(result, "verdict"), "measured") != 0)
        write_wrapped("    ", "", verdict_meaning(finding_text(result, "verdict")), text);
    write_wrapped("    ", "Error: ", finding_text(result, "error"), text);
    FOR_EACH_FINDING (item, result, "notes")
        write_wrapped("    ", "", json_string_value(item), text);
    buffer_append_text(text, "\n");
}
