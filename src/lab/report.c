#include "lab/report.h"

#include <math.h>
#include <string.h>

const VerdictMeaning verdict_meanings[] = {
    {"held", "The guarantee held in every trial."},
    {"violated", "A guarantee did not hold: the driver or the device is at fault."},
    {"observed", "What nothing rules out really happened here, or a simulator reported it."},
    {"not-observed", "It did not happen here. That proves nothing: it needs unlucky timing, and "
                     "another run, load, compiler or device may have it."},
    {"untested", "Nothing ran at the same time, so this run shows nothing."},
    {"gave-up", "A wait inside the kernel reached its bound."},
    {"measured", "The result is a figure."},
    {"driver-hung", "The driver did not return. Only the experiment's own process was lost."},
    {"unsupported", "It cannot run in full here."},
    {"allowed", "The memory model allows an outcome that meets the condition."},
    {"forbidden", "No execution that the memory model allows meets the condition."},
    {0}};

const char *verdict_meaning(const char *verdict)
{
    const VerdictMeaning *entry = verdict_meanings;
    while (entry->verdict && strcmp(verdict, entry->verdict) != 0)
        entry++;
    return entry->verdict ? entry->meaning : "";
}

void report_write_number(double value, Buffer *text)
{
    buffer_printf(text, fabs(value) >= 100 || value == floor(value) ? "%.0f" : "%.3g", value);
}

static bool shares(json_t *first, json_t *second, const char *key)
{
    return json_equal(json_object_get(first, key), json_object_get(second, key));
}

bool finding_is_first(json_t *result, const char *list, json_t *item, const char *key)
{
    json_t *other;
    FOR_EACH_FINDING (other, result, list)
        if (shares(other, item, key))
            break;
    return other == item;
}

// The range of `low_key` and `high_key` over the items that share `key` with `like`.
static void finding_range(json_t *result, const char *list, json_t *like, const char *key,
                          const char *low_key, const char *high_key, double range[2])
{
    json_t *item;
    range[0] = INFINITY;
    range[1] = -INFINITY;
    FOR_EACH_FINDING (item, result, list) {
        if (shares(item, like, key)) {
            range[0] = fmin(range[0], finding_number(item, low_key));
            range[1] = fmax(range[1], finding_number(item, high_key));
        }
    }
    range[1] = fmax(range[1], range[0] + 1e-9);
}

void report_for_each_bar(json_t *result,
                         void (*write)(json_t *bar, const char *new_chart, double share,
                                       Buffer *output),
                         Buffer *output)
{
    json_t *bar;
    FOR_EACH_FINDING (bar, result, "bars") {
        double range[2];
        finding_range(result, "bars", bar, "chart", "value", "value", range);
        bool is_first = finding_is_first(result, "bars", bar, "chart");
        write(bar, is_first ? finding_text(bar, "chart") : NULL,
              finding_number(bar, "value") / range[1], output);
    }
}

void report_for_each_track(json_t *result,
                           void (*write)(json_t *result, json_t *first_span, const double range[2],
                                         Buffer *output),
                           Buffer *output)
{
    json_t *span, *earlier;
    FOR_EACH_FINDING (span, result, "spans") {
        FOR_EACH_FINDING (earlier, result, "spans")
            if (spans_share_track(earlier, span))
                break;
        double range[2];
        finding_range(result, "spans", span, "timeline", "start_ns", "end_ns", range);
        if (earlier == span)
            write(result, span, range, output);
    }
}

bool spans_share_track(json_t *first, json_t *second)
{
    return shares(first, second, "timeline") && shares(first, second, "track");
}
