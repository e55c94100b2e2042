#include "lab/experiment.h"

#include <stdio.h>

#include "base/embedded.h"

extern const EmbeddedFile embedded_lab_files[];
extern const Experiment reduction_experiment, lock_step_experiment, fence_flag_experiment,
    divergent_barrier_experiment, counters_experiment, group_order_experiment,
    global_barrier_experiment, occupancy_experiment, kernel_boundary_experiment,
    litmus_mp_experiment, litmus_sb_experiment, litmus_lb_experiment, litmus_corr_experiment,
    queue_order_experiment, two_queues_experiment, markers_experiment, flush_experiment,
    early_read_experiment, overlap_experiment, skew_experiment, foreign_event_experiment,
    host_relay_experiment, user_event_experiment, failed_event_experiment, composite_experiment,
    waiting_experiment, spinning_experiment, sharing_experiment, bandwidth_experiment;

const Experiment *const all_experiments[] = {
    &reduction_experiment,         &lock_step_experiment,   &fence_flag_experiment,
    &divergent_barrier_experiment, &counters_experiment,    &group_order_experiment,
    &global_barrier_experiment,    &occupancy_experiment,   &kernel_boundary_experiment,
    &litmus_mp_experiment,         &litmus_sb_experiment,   &litmus_lb_experiment,
    &litmus_corr_experiment,       &queue_order_experiment, &two_queues_experiment,
    &markers_experiment,           &flush_experiment,       &early_read_experiment,
    &overlap_experiment,           &skew_experiment,        &foreign_event_experiment,
    &host_relay_experiment,        &user_event_experiment,  &failed_event_experiment,
    &composite_experiment,         &waiting_experiment,     &spinning_experiment,
    &sharing_experiment,           &bandwidth_experiment,   NULL};

const Experiment *experiment_find(const char *name)
{
    const Experiment *const *experiment = all_experiments;
    while (*experiment && strcmp((*experiment)->name, name) != 0)
        experiment++;
    return *experiment;
}

static void append_marked_lines(const char *text, Buffer *code)
{
    for (const char *mark; text && (mark = strstr(text, "// >>>\n"));) {
        size_t indent = 0;
        while (mark - indent > text && *(mark - indent - 1) == ' ')
            indent++;
        buffer_append_text(code, code->size ? "...\n" : "");
        for (text = strchr(mark, '\n') + 1; strncmp(text + strspn(text, " "), "// <<<", 6) != 0;
             text = strchr(text, '\n') + 1) {
            const char *start = text + MIN_OF(indent, strspn(text, " "));
            buffer_append(code, start, strcspn(start, "\n") + 1);
        }
    }
}

void experiment_write_code(const Experiment *experiment, Buffer *code)
{
    char name[80];
    snprintf(name, sizeof name, "lab/%s.litmus", experiment->file);
    const char *litmus = embedded_text(embedded_kernel_files, name);
    buffer_append_text(code, litmus ? litmus : "");
    snprintf(name, sizeof name, "lab/%s.cl", experiment->file);
    append_marked_lines(embedded_text(embedded_kernel_files, name), code);
    snprintf(name, sizeof name, "%s.c", experiment->file);
    append_marked_lines(embedded_text(embedded_lab_files, name), code);
}
