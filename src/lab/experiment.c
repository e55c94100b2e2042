#include "lab/experiment.h"

#include <stdio.h>

#include "base/embedded.h"

#define SHOWN_START "// >>>\n"
#define SHOWN_END "// <<<\n"

extern const Experiment reduction_experiment, lock_step_experiment, fence_flag_experiment,
    divergent_barrier_experiment, counters_experiment, group_order_experiment,
    global_barrier_experiment, occupancy_experiment, kernel_boundary_experiment,
    queue_order_experiment, two_queues_experiment, markers_experiment, flush_experiment,
    early_read_experiment, overlap_experiment, skew_experiment, foreign_event_experiment,
    host_relay_experiment, user_event_experiment, failed_event_experiment, composite_experiment,
    display_experiment, waiting_experiment, spinning_experiment, sharing_experiment,
    turns_experiment, bandwidth_experiment;
extern const Experiment litmus_experiments[]; // The last has no name.

static const Experiment *const in_kernels[] = {
    &reduction_experiment,         &lock_step_experiment, &fence_flag_experiment,
    &divergent_barrier_experiment, &counters_experiment,  &group_order_experiment,
    &global_barrier_experiment,    &occupancy_experiment, &kernel_boundary_experiment};

static const Experiment *const on_the_host[] = {
    &queue_order_experiment, &two_queues_experiment,    &markers_experiment,
    &flush_experiment,       &early_read_experiment,    &overlap_experiment,
    &skew_experiment,        &foreign_event_experiment, &host_relay_experiment,
    &user_event_experiment,  &failed_event_experiment,  &composite_experiment,
    &display_experiment,     &waiting_experiment,       &spinning_experiment,
    &sharing_experiment,     &turns_experiment,         &bandwidth_experiment};

const Experiment *experiment_at(size_t place)
{
    if (place < COUNT_OF(in_kernels))
        return in_kernels[place];
    place -= COUNT_OF(in_kernels);
    for (const Experiment *litmus = litmus_experiments; litmus->name; litmus++)
        if (place-- == 0)
            return litmus;
    return place < COUNT_OF(on_the_host) ? on_the_host[place] : NULL;
}

const Experiment *experiment_find(const char *name)
{
    size_t place = 0;
    while (experiment_at(place) && strcmp(experiment_at(place)->name, name) != 0)
        place++;
    return experiment_at(place);
}

static const char *own_text(const Experiment *experiment, const char *folder, const char *extension)
{
    char name[80];
    snprintf(name, sizeof name, "%s/%s.%s", folder, experiment->file ? experiment->file : "",
             extension);
    return embedded_text(embedded_kernel_files, name);
}

const char *experiment_litmus_text(const Experiment *experiment)
{
    return own_text(experiment, "lab/litmus", "litmus");
}

const char *experiment_kernels(const Experiment *experiment)
{
    const char *own = own_text(experiment, "lab", "cl");
    return own ? own : embedded_text(embedded_kernel_files, "lab/common.cl");
}

static bool is_mark(const char *line, const char *mark)
{
    return strncmp(line + strspn(line, " "), mark, strlen(mark)) == 0;
}

static void append_marked_lines(const char *text, Buffer *code)
{
    for (const char *mark; (mark = strstr(text, SHOWN_START));) {
        size_t indent = 0;
        while (mark - indent > text && *(mark - indent - 1) == ' ')
            indent++;
        buffer_append_text(code, code->size ? "\n" : "");
        for (text = strchr(mark, '\n') + 1; !is_mark(text, SHOWN_END);
             text = strchr(text, '\n') + 1) {
            const char *start = text + MIN_OF(indent, strspn(text, " "));
            buffer_append(code, start, strcspn(start, "\n") + 1);
        }
    }
}

void experiment_write_code(const Experiment *experiment, Buffer *code)
{
    const char *litmus = experiment_litmus_text(experiment);
    buffer_append_text(code, litmus ? litmus : "");
    append_marked_lines(experiment_kernels(experiment), code);
    if (experiment->calls)
        buffer_printf(code, "%s%s", code->size ? "\n" : "", experiment->calls);
}

void experiment_write_kernels(const Experiment *experiment, Buffer *source)
{
    for (const char *line = experiment_kernels(experiment); *line; line = strchr(line, '\n') + 1)
        if (!is_mark(line, SHOWN_START) && !is_mark(line, SHOWN_END))
            buffer_append(source, line, strcspn(line, "\n") + 1);
}
