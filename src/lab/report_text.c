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

void report_write_heading(const Chapter *chapter, Buffer *text)
{
    buffer_printf(text, "== %s (%s)\n", chapter->name, chapter->experiment->group);
    write_wrapped("", "", chapter->experiment->question, text);
    buffer_append_text(text, "\n");
    for (const char *line = buffer_text(&chapter->code); *line; line += strspn(line, "\r\n")) {
        buffer_printf(text, "    %.*s\n", (int)strcspn(line, "\r\n"), line);
        line += strcspn(line, "\r\n");
    }
    buffer_append_text(text, "\n");
    write_wrapped("", "The specification: ", chapter->experiment->rule, text);
    buffer_append_text(text, "\n");
}

static void write_bar(json_t *bar, const char *new_chart, double share, Buffer *text)
{
    if (new_chart)
        buffer_printf(text, "    %s:\n", new_chart);
    buffer_printf(text, "      %-26s ", finding_text(bar, "label"));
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
        buffer_printf(text, "    TimelineSnapshot, %s (%.3g ms):\n",
                      finding_text(first, "timeline"), (range[1] - range[0]) / 1e6);
    buffer_printf(text, "      %-10s %s\n", finding_text(first, "track"), cells);
}

void report_write_result(json_t *result, Buffer *text)
{
    json_t *item;
    buffer_printf(text, "  %s: %s\n", finding_text(result, "device_names"),
                  finding_text(result, "verdict"));
    FOR_EACH_FINDING (item, result, "forms") {
        buffer_printf(text, "    %-8s %s: %.0f of %.0f %s\n",
                      json_is_true(json_object_get(item, "correct")) ? "correct" : "broken",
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
    write_wrapped("    ", "", verdict_meaning(finding_text(result, "verdict")), text);
    write_wrapped("    ", "Error: ", finding_text(result, "error"), text);
    FOR_EACH_FINDING (item, result, "notes")
        write_wrapped("    ", "", json_string_value(item), text);
    buffer_append_text(text, "\n");
}
