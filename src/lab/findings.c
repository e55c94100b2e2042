// An experiment's result, as JSON.
#include <math.h>
#include <stb_image_write.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "lab/lab.h"

#define FORMATTED(text, format)                                                                    \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(text, sizeof(text), format, arguments);                                          \
        va_end(arguments);                                                                         \
    } while (0)

static void add(Lab *lab, const char *list, json_t *item)
{
    pthread_mutex_lock(&lab->mutex);
    bool ok = json_array_append_new(json_object_get(lab->result, list), item) == 0;
    pthread_mutex_unlock(&lab->mutex);
    if (!ok)
        lab_fail(lab, &(Error){STATUS_MEMORY, "out of memory"});
}

// The first line of what is new in the log, or NULL.
static json_t *simulator_report(Lab *lab)
{
    Buffer log;
    Error ignored;
    if (!lab->simulator_log[0] || !file_read(lab->simulator_log, &log, &ignored))
        return NULL;
    char *news = (char *)log.data + MIN_OF(lab->simulator_log_read, log.size);
    lab->simulator_log_read = log.size;
    news += strspn(news, "\n");
    news[strcspn(news, "\n")] = 0;
    json_t *report = news[0] ? text_to_json(news) : NULL;
    buffer_free(&log);
    return report;
}

// With the user's own kernels, a failure says nothing against the driver.
void lab_form(Lab *lab, FormKind kind, const char *name, uint64_t failures, uint64_t trials,
              const char *what_fails)
{
    static const char *const kinds[] = {"correct", "broken", "allowed"};
    json_t *report = simulator_report(lab);
    bool is_correct = kind == FORM_CORRECT && !lab->request.source;
    const char *verdict = is_correct           ? (failures ? "violated" : "held")
                          : failures || report ? "observed"
                                               : "not-observed";
    if (!trials && !failures && (is_correct || !report))
        verdict = "untested";
    add(lab, "forms",
        json_pack("{ss,sb,ss,ss,sI,sI,ss,so*}", "name", name, "correct", is_correct, "kind",
                  lab->request.source ? "edited" : kinds[kind], "verdict", verdict, "failures",
                  (json_int_t)failures, "trials", (json_int_t)trials, "failure", what_fails,
                  "simulator_report", report));
}

void lab_blame(const LabDevice *device)
{
    Lab *lab = device->lab;
    uint32_t index = device->base.info.index;
    pthread_mutex_lock(&lab->mutex);
    bool ok = lab->device_count < 2 || json_object_get(lab->result, "at_fault") ||
              json_object_update_new(lab->result,
                                     json_pack("{si,si}", "device", index, "at_fault", index)) == 0;
    pthread_mutex_unlock(&lab->mutex);
    if (!ok)
        lab_fail(lab, &(Error){STATUS_MEMORY, "out of memory"});
}

void lab_measure(Lab *lab, const char *unit, double value, const char *name_format, ...)
{
    char name[200];
    FORMATTED(name, name_format);
    add(lab, "measurements",
        json_pack("{so,sf,ss}", "name", text_to_json(name), "value", isfinite(value) ? value : 0,
                  "unit", unit));
}

void lab_bar(Lab *lab, const char *chart, double value, const char *label_format, ...)
{
    char label[200];
    FORMATTED(label, label_format);
    add(lab, "bars",
        json_pack("{ss,so,sf}", "chart", chart, "label", text_to_json(label), "value",
                  isfinite(value) ? value : 0));
}

void lab_span(Lab *lab, const char *timeline, const char *track, int64_t start_ns, int64_t end_ns)
{
    add(lab, "spans",
        json_pack("{ss,so,sI,sI}", "timeline", timeline, "track", text_to_json(track), "start_ns",
                  (json_int_t)start_ns, "end_ns", (json_int_t)end_ns));
}

void lab_event_span(Lab *lab, const char *timeline, const char *track, cl_event event)
{
    EventTimes times;
    if (event_times(event, &times) && times.end_ns > times.start_ns)
        lab_span(lab, timeline, track, times.start_ns, times.end_ns);
}

static void append_as_base64(void *text, void *bytes, int size)
{
    text_append_base64(text, (ByteView){bytes, (size_t)size});
}

void lab_picture(Lab *lab, const char *name, uint32_t width, uint32_t height, const uint32_t *rgba)
{
    Buffer text = {0};
    bool ok =
        stbi_write_png_to_func(append_as_base64, &text, (int)width, (int)height, 4, rgba, 0) &&
        !text.failed;
    add(lab, "pictures",
        ok ? json_pack("{ss,ss}", "name", name, "png_base64", buffer_text(&text)) : NULL);
    buffer_free(&text);
}

void lab_say(Lab *lab, const char *format, ...)
{
    char text[1200];
    FORMATTED(text, format);
    add(lab, "notes", text_to_json(text));
}

static bool any_form_is(const Lab *lab, const char *verdict)
{
    json_t *forms = json_object_get(lab->result, "forms");
    for (size_t i = 0; i < json_array_size(forms); i++)
        if (strcmp(json_string_value(json_object_get(json_array_get(forms, i), "verdict")),
                   verdict) == 0)
            return true;
    return false;
}

// A broken promise outranks everything else.
void lab_end(Lab *lab, const char *verdict)
{
    static const char *const ranking[] = {"observed", "untested", "not-observed", "held"};
    pthread_mutex_lock(&lab->mutex);
    verdict = any_form_is(lab, "violated") ? "violated" : verdict ? verdict : lab->verdict;
    for (size_t i = 0; !verdict && i < COUNT_OF(ranking); i++)
        verdict = any_form_is(lab, ranking[i]) ? ranking[i] : NULL;
    Buffer text = {0};
    text.failed = json_object_set_new(lab->result, "verdict",
                                      json_string(verdict ? verdict : "measured")) != 0;
    text_append_json(&text, lab->result);
    if (lab->simulator_log[0])
        file_remove(lab->simulator_log);
    _Exit(text.failed || !process_send_result(buffer_view(&text)));
}

void lab_unsupported(Lab *lab, const char *reason)
{
    lab_say(lab, "%s", reason);
    lab_end(lab, "unsupported");
}

void lab_fail(Lab *lab, const Error *error)
{
    pthread_mutex_lock(&lab->mutex);
    json_object_set_new(lab->result, "error", text_to_json(error->message));
    pthread_mutex_unlock(&lab->mutex);
    lab_end(lab, "unsupported");
}
