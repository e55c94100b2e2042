#include <string.h>

#include "base/text.h"
#include "lab/report.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'/>\n"
    "<meta name='viewport' content='width=device-width'/><title>Tessera sync lab</title><style>\n"
    "body{font:16px/1.45 sans-serif;max-width:58em;margin:2em auto;padding:0 1em;color:#1c1e21}\n"
    "h2{margin-top:2em;border-top:1px solid #ccc;padding-top:.8em}h2 "
    "small{color:#666;font-weight:400}\n"
    "h3,h4{font-size:1em;margin:.8em 0 .3em}h4{font-weight:400;color:#555}\n"
    "pre{background:#f4f5f6;padding:.8em;overflow-x:auto;font-size:13px}\n"
    "table{border-collapse:collapse}td{padding:.1em 1em .1em 0;vertical-align:top}\n"
    "section{border-left:3px solid #ddd;padding-left:1em;margin:1em 0}\n"
    ".verdict{padding:0 "
    ".5em;border-radius:.6em;background:#e4e6e9;font-weight:400;white-space:nowrap}\n"
    "th{text-align:left;padding:.2em 1em .2em 0;vertical-align:top}th "
    "small{display:block;font-weight:400}\n"
    "svg{max-width:100%;height:auto}.all{border-bottom:1px dotted #aaa;text-align:center}\n"
    ".held,.forbidden{background:#c5ecdc}.observed,.gave-up,.allowed{background:#ffe0a3}.measured{"
    "background:#cfe6f7}\n"
    ".violated,.driver-hung{background:#ffbfa8}\n"
    ".row{display:flex;gap:.8em;align-items:center;font-size:14px}.row>span{flex:0 0 22em}\n"
    ".row>span:last-child{flex-basis:6em}.lane{position:relative;flex:1;height:1em;background:#"
    "f4f5f6}\n"
    ".lane i{position:absolute;height:100%;min-width:2px;background:#0072b2}\n"
    "figure{display:inline-block;margin:.5em 1em 0 0}\n"
    "</style></head><body>\n<h1>Tessera sync lab</h1>\n";

static void write_element(const char *tag, const char *text, Buffer *html)
{
    buffer_printf(html, "<%s>", tag);
    text_append_xml(html, text);
    buffer_printf(html, "</%s>", tag);
}

static void write_verdict(json_t *object, Buffer *html)
{
    const char *verdict = finding_text(object, "verdict");
    buffer_printf(html, "<span class='verdict %s'>%s</span> ", verdict, verdict);
}

static void start_row(const char *label, Buffer *html)
{
    buffer_append_text(html, "<div class='row'>");
    write_element("span", label, html);
    buffer_append_text(html, "<div class='lane'>");
}

static void write_bar(json_t *bar, const char *new_chart, double share, Buffer *html)
{
    if (new_chart)
        write_element("h4", new_chart, html);
    start_row(finding_text(bar, "label"), html);
    if (share > 0)
        buffer_printf(html, "<i style='width:%.2f%%'></i>", 100 * share);
    buffer_append_text(html, "</div><span>");
    report_write_number(finding_number(bar, "value"), html);
    buffer_append_text(html, "</span></div>\n");
}

static void write_track(json_t *result, json_t *first, const double range[2], Buffer *html)
{
    if (finding_is_first(result, "spans", first, "timeline")) {
        buffer_append_text(html, "<h4>Timeline, ");
        text_append_xml(html, finding_text(first, "timeline"));
        buffer_printf(html, " (%.3g ms)</h4>", (range[1] - range[0]) / 1e6);
    }
    start_row(finding_text(first, "track"), html);
    json_t *span;
    FOR_EACH_FINDING (span, result, "spans") {
        double start = finding_number(span, "start_ns"),
               length = finding_number(span, "end_ns") - start, scale = 100 / (range[1] - range[0]);
        if (spans_share_track(span, first))
            buffer_printf(html, "<i style='left:%.2f%%;width:%.2f%%' title='%.3g ms'></i>",
                          (start - range[0]) * scale, length * scale, length / 1e6);
    }
    buffer_append_text(html, "</div><span></span></div>\n");
}

static void write_table(json_t *result, Buffer *html)
{
    json_t *item;
    buffer_append_text(html, "<table>\n");
    FOR_EACH_FINDING (item, result, "forms") {
        buffer_printf(html, "<tr><td>%s</td>", finding_text(item, "kind"));
        write_element("td", finding_text(item, "name"), html);
        buffer_printf(html, "<td>%.0f of %.0f ", finding_number(item, "failures"),
                      finding_number(item, "trials"));
        text_append_xml(html, finding_text(item, "failure"));
        write_element("div", finding_text(item, "simulator_report"), html);
        buffer_append_text(html, "</td><td>");
        write_verdict(item, html);
        buffer_append_text(html, "</td></tr>\n");
    }
    FOR_EACH_FINDING (item, result, "measurements") {
        buffer_append_text(html, "<tr><td></td>");
        write_element("td", finding_text(item, "name"), html);
        buffer_append_text(html, "<td>");
        report_write_number(finding_number(item, "value"), html);
        buffer_printf(html, " %s</td><td></td></tr>\n", finding_text(item, "unit"));
    }
    buffer_append_text(html, "</table>\n");
}

static void write_result(json_t *result, Buffer *html)
{
    json_t *item;
    buffer_append_text(html, "<section><h3>");
    write_verdict(result, html);
    text_append_xml(html, finding_text(result, "device_names"));
    if (json_object_get(result, "at_fault"))
        buffer_printf(html, "; device %.0f is at fault", finding_number(result, "at_fault"));
    buffer_append_text(html, "</h3>\n");
    write_table(result, html);
    report_for_each_bar(result, write_bar, html);
    report_for_each_track(result, write_track, html);
    FOR_EACH_FINDING (item, result, "pictures")
        buffer_printf(html,
                      "<figure><img alt='The frame as shown' "
                      "src='data:image/png;base64,%s'/><figcaption>%s</figcaption></figure>\n",
                      finding_text(item, "png_base64"), finding_text(item, "name"));
    const char *verdict = finding_text(result, "verdict");
    buffer_printf(html, "<p>%s ", strcmp(verdict, "measured") != 0 ? verdict_meaning(verdict) : "");
    text_append_xml(html, finding_text(result, "error"));
    FOR_EACH_FINDING (item, result, "notes") {
        text_append_xml(html, json_string_value(item));
        buffer_append_text(html, " ");
    }
    buffer_append_text(html, "</p></section>\n");
}

static void write_labelled(const char *label, const char *text, Buffer *html)
{
    buffer_printf(html, "<p><b>%s:</b> ", label);
    text_append_xml(html, text);
    buffer_append_text(html, "</p>\n");
}

static void write_model_verdict(json_t *model, Buffer *html)
{
    write_verdict(model, html);
    buffer_append_text(html, json_is_true(json_object_get(model, "racy")) ? "with a race" : "");
}

static void write_model(json_t *model, Buffer *html)
{
    buffer_append_text(html, "<section><h3>The memory model: ");
    write_model_verdict(model, html);
    buffer_append_text(html, "</h3>\n");
    json_t *item;
    FOR_EACH_FINDING (item, model, "graphs") {
        write_element("h4", finding_text(item, "caption"), html);
        report_write_graph(item, html);
    }
    FOR_EACH_FINDING (item, model, "notes")
        write_element("p", json_string_value(item), html);
    buffer_append_text(html, "</section>\n");
}

// A result of several devices spans their columns, unless one of them is at fault.
static void write_summary_cells(json_t *result, const DeviceList *devices, Buffer *html)
{
    size_t span = json_array_size(json_object_get(result, "devices"));
    if (!json_object_get(result, "at_fault")) {
        buffer_printf(html, span > 1 ? "<td colspan='%zu' class='all'>" : "<td>", span);
        write_verdict(result, html);
        buffer_append_text(html, "</td>");
        return;
    }
    for (size_t i = 0; i < devices->count; i++) {
        buffer_append_text(html, "<td>");
        if (devices->items[i].index == finding_number(result, "at_fault"))
            write_verdict(result, html);
        buffer_append_text(html, "</td>");
    }
}

static void write_summary(const Chapter *chapters, size_t count, const DeviceList *devices,
                          Buffer *html)
{
    buffer_append_text(html, "<table>\n<tr><th>Experiment</th><th>The memory model</th>");
    for (const DeviceInfo *device = devices->items; device < devices->items + devices->count;
         device++) {
        buffer_printf(html, "<th>%u ", device->index);
        text_append_xml(html, device->name);
        write_element("small", device->platform, html);
        write_element("small", device->driver, html);
        buffer_append_text(html, "</th>");
    }
    buffer_append_text(html, "</tr>\n");
    for (size_t i = 0; i < count; i++) {
        buffer_printf(html, "<tr><td><a href='#e%zu'>", i);
        text_append_xml(html, chapters[i].name);
        buffer_append_text(html, "</a></td><td>");
        if (chapters[i].model)
            write_model_verdict(chapters[i].model, html);
        buffer_append_text(html, "</td>");
        for (size_t r = 0; r < json_array_size(chapters[i].results); r++)
            write_summary_cells(json_array_get(chapters[i].results, r), devices, html);
        buffer_append_text(html, "</tr>\n");
    }
    buffer_append_text(html, "</table>\n");
}

static void write_legend(Buffer *html)
{
    buffer_append_text(html, "<h2>Legend</h2>\n<table>\n");
    for (const VerdictMeaning *entry = verdict_meanings; entry->verdict; entry++)
        buffer_printf(html, "<tr><td><span class='verdict %s'>%s</span></td><td>%s</td></tr>\n",
                      entry->verdict, entry->verdict, entry->meaning);
    buffer_append_text(html, "</table>\n<p>" RELATION_LEGEND " Titles in brackets are those of the "
                             "OpenCL 3.0 API specification.</p>\n");
}

static void write_chapter(const Chapter *chapter, size_t number, Buffer *html)
{
    const Experiment *experiment = chapter->experiment;
    buffer_printf(html, "<h2 id='e%zu'>", number);
    text_append_xml(html, chapter->name);
    buffer_printf(html, " <small>%s</small></h2>\n", experiment->group);
    write_element("p", experiment->question, html);
    write_element("pre", buffer_text(&chapter->code), html);
    write_labelled("The specification", experiment->rule, html);
    if (experiment->practice)
        write_labelled("In practice", experiment->practice, html);
    if (chapter->model)
        write_model(chapter->model, html);
    for (size_t r = 0; r < json_array_size(chapter->results); r++)
        write_result(json_array_get(chapter->results, r), html);
}

void report_write_page(const Chapter *chapters, size_t count, const DeviceList *devices,
                       Buffer *html)
{
    buffer_append_text(html, head);
    write_summary(chapters, count, devices, html);
    write_legend(html);
    for (size_t i = 0; i < count; i++)
        write_chapter(&chapters[i], i, html);
    buffer_append_text(html, "</body></html>\n");
}
