// What a job leaves behind: its images, videos, last warnings and report.
#include "base/clock.h"
#include "base/file.h"
#include "session/frame_log.h"
#include "session/sequence_state.h"
#include "session/snapshot_state.h"

static bool check_image(void *context, Error *error)
{
    (void)error;
    Checker *checker = context;
    checker->result =
        picture_check(checker->settings, checker->scene, &checker->view, checker->film);
    return true;
}

bool sequence_finish_check(Sequence *self, Error *error)
{
    bool ok = task_finish(&self->checker.task, error);
    prepared_scene_release(self->checker.scene);
    self->checker.scene = NULL;
    return ok;
}

bool sequence_start_check(Sequence *self, PreparedScene *scene, const View *view, Error *error)
{
    Checker *checker = &self->checker;
    if (!sequence_finish_check(self, error))
        return false;
    if (checker->result.fault)
        return true;
    *checker = (Checker){.settings = self->settings,
                         .scene = prepared_scene_retain(scene),
                         .view = *view,
                         .film = self->current->snapshot->file.film,
                         .frame = self->current->destination.frame};
    task_start(&checker->task, check_image, checker);
    return true;
}

void sequence_note_unsaved(Sequence *self, const Error *cause)
{
    JobStatus *status = &self->session->status;
    lock(self);
    status->any_unsaved = true;
    if (cause && !status->error.status)
        status->error = *cause;
    unlock(self);
}

static bool save_outputs(Slot *slot, Error *error)
{
    Session *session = slot->session;
    TimelineSpan span = {
        .kind = SPAN_SETUP, .track = slot->track, .start_ns = clock_now_ns(), .label = "saving"};
    // With all cores taken, the threads that feed the devices would wake late.
    parallel_limit(slot->is_last ? 0 : (unsigned)divide_up(thread_core_count(), 4));
    bool ok = outputs_save(&session->job, slot->snapshot, &slot->destination, error);
    span.end_ns = clock_now_ns();
    timeline_add_span(session->timeline, span);
    monitor_lock(&session->monitor);
    session->record.run.denoising_ns += slot->denoising_ns;
    session->record.run.saving_ns += span.end_ns - span.start_ns - slot->denoising_ns;
    monitor_unlock(&session->monitor);
    return ok;
}

// A frame that is finished has no more use for its checkpoint.
static bool save_image(void *context, Error *error)
{
    Slot *slot = context;
    const Settings *settings = &slot->session->job;
    uint32_t frame = slot->destination.frame;
    if (!save_outputs(slot, error))
        return false;
    if (!settings_has_frames(settings))
        return true;
    if (!frame_log_add(settings, frame, slot->settings_hash, error)) {
        notifier_warn(&slot->destination.failures, "%s", error->message);
        return false;
    }
    if (settings->checkpoint_path &&
        !outputs_include(settings, path_extension(settings->checkpoint_path))) {
        Buffer path = output_path(settings, settings->checkpoint_path, frame);
        file_remove(buffer_text(&path));
        buffer_free(&path);
    }
    return true;
}

void sequence_start_saving(Slot *slot)
{
    task_start(&slot->saver, save_image, slot);
}

void sequence_finish_saving(Sequence *self, Slot *slot)
{
    Error error;
    int64_t start_ns = clock_now_ns();
    if (!task_finish(&slot->saver, &error))
        sequence_note_unsaved(self, &error);
    lock(self);
    self->session->record.run.held_up_ns += clock_now_ns() - start_ns;
    unlock(self);
}

bool sequence_has_failed_to_save(Sequence *self)
{
    for (Slot *slot = self->slots; slot < self->slots + MOST_SAVERS; slot++)
        if (task_collect(&slot->saver) && !slot->saver.succeeded)
            sequence_note_unsaved(self, &slot->saver.error);
    lock(self);
    bool has_failed = self->session->status.any_unsaved;
    unlock(self);
    self->stopped_unsaved = has_failed && !self->session->cancelled;
    return has_failed;
}

static bool save_report(Sequence *self, Error *error)
{
    Buffer text = {0};
    text_append_json(&text, session_report_to_json(self->session,
                                                   self->current ? self->current->snapshot : NULL));
    bool ok = text.failed
                  ? FAIL_MEMORY(error)
                  : file_write_atomic(self->settings->report_path, buffer_view(&text), error);
    buffer_free(&text);
    return ok;
}

static void note_failure(Sequence *self, const Error *error)
{
    Notifier failures = message_queue_failures(&self->session->messages);
    notifier_warn(&failures, "%s", error->message);
    lock(self);
    if (!self->session->status.error.status)
        self->session->status.error = *error;
    unlock(self);
}

void sequence_close_videos(Sequence *self)
{
    Notifier saved = message_queue_files(&self->session->messages);
    Error error;
    if (video_set_close(&self->videos, &saved, &error))
        return;
    note_failure(self, &error);
    sequence_note_unsaved(self, NULL);
}

static void warn_of_picture(Sequence *self, DeviceWork work)
{
    Notifier warnings = message_queue_warnings(&self->session->messages);
    if (work.dropped_samples)
        notifier_warn(&warnings, "%llu samples were not finite numbers, and count as black",
                      (unsigned long long)work.dropped_samples);
    if (work.clipped_samples)
        notifier_warn(&warnings, "%llu samples were over 1e22, and are clipped in the variance",
                      (unsigned long long)work.clipped_samples);
    if (!self->checker.result.fault)
        return;
    Error fault;
    error_set(&fault, STATUS_INPUT, "%s", self->checker.result.fault);
    if (settings_has_frames(self->settings))
        error_locate(&fault, "frame %u", self->checker.frame);
    if (self->settings->strict)
        note_failure(self, &fault);
    else
        notifier_warn(&warnings, "%s", fault.message);
}

void sequence_conclude(Sequence *self)
{
    Session *session = self->session;
    const Settings *settings = self->settings;
    lock(self);
    session->record.run.frame.state = self->last_frame.state;
    session->status.is_underexposed = self->checker.result.is_underexposed;
    session->status.is_dark =
        self->checker.result.needs_more_light && session->source.loaded.lit_as_authored;
    if (self->last_frame.state == FRAME_DONE) {
        self->place = self->frames.numbers.count;
        sequence_record_progress(self, 0);
        session->status.image_progress = 1;
        session->status.seconds_left = 0;
    }
    DeviceWork work = run_total_work(&session->record.run);
    unlock(self);
    warn_of_picture(self, work);
    Error error;
    if (settings->report_path && !save_report(self, &error))
        note_failure(self, &error);
    if (settings->trace_path && !timeline_save(session->timeline, settings->trace_path, &error))
        note_failure(self, &error);
}
