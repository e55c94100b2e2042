// The lab's results, for the terminal and as a page.
#pragma once

#include <jansson.h>

#include "device/catalog.h"
#include "lab/chapter.h"

void report_write_heading(const Chapter *chapter, Buffer *text);
void report_write_model(json_t *model, Buffer *text);
void report_write_result(json_t *result, Buffer *text);

// One file that needs no other, and no script.
void report_write_page(const Chapter *chapters, size_t count, const DeviceList *devices,
                       Buffer *html);

// One of the model's graphs, as a picture within that page.
void report_write_graph(json_t *graph, Buffer *html);

// What both share.

static inline const char *finding_text(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline double finding_number(json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

#define FOR_EACH_FINDING(item, result, list)                                                       \
    for (size_t item##_index = 0;                                                                  \
         ((item) = json_array_get(json_object_get(result, list), item##_index)); item##_index++)

typedef struct {
    const char *verdict, *meaning;
} VerdictMeaning;

extern const VerdictMeaning verdict_meanings[]; // The last has no verdict.

#define RELATION_LEGEND                                                                            \
    "sb: sequenced before. rf: is read by. mo: is overwritten by. rb: reads a value "              \
    "that this overwrites. sw: synchronises with."

const char *verdict_meaning(const char *verdict);

void report_write_number(double value, Buffer *text);

// Whether an item is the first of its list with this value of `key`.
bool finding_is_first(json_t *result, const char *list, json_t *item, const char *key);

// Calls `write` with each bar, the name of the chart if it starts one, and its share of the
// longest.
void report_for_each_bar(json_t *result,
                         void (*write)(json_t *bar, const char *new_chart, double share,
                                       Buffer *output),
                         Buffer *output);

// Calls `write` with the first span of each track, and the times that its timeline covers.
void report_for_each_track(json_t *result,
                           void (*write)(json_t *result, json_t *first_span, const double range[2],
                                         Buffer *output),
                           Buffer *output);
bool spans_share_track(json_t *first, json_t *second);
