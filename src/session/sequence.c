// A job that renders an image, or frames. The next pose is packed, and the last images are saved,
// while the devices work.
#include "base/clock.h"
#include "base/file.h"
#include "base/lock_file.h"
#include "base/task.h"
#include "session/frame_log.h"
#include "session/frame_plan.h"
#include "session/job.h"
#include "session/output.h"
#include "session/picture_check.h"
#include "session/session_state.h"
#include "session/snapshot_state.h"

// A GPU renders a frame in less time than one core takes to compress it.
#define MOST_SAVERS 6

// One image, from its film until it is saved.
typedef struct {
    Session *session;
    uint32_t frame;
    uint64_t settings_hash;
    Snapshot *snapshot;
    BackgroundTask saver;
} Slot;

typedef struct {
    Session *session;
    const Settings *settings;
    FrameJob work;
    bool is_animated;
    uint64_t settings_hash; // For the frame log.

    uint32_t next_frame;
    PreparedScene *next_scene; // The loader's, while it is busy.
    BackgroundTask loader;

    Slot slots[MOST_SAVERS], *current;
    uint32_t rendered;
    bool stopped_unsaved;
    FrameStatus last_frame;
    PictureCheck check; // Of the last image, or of the first with a fault.
    uint32_t checked_frame;
} Sequence;

static void lock(const Sequence *self)
{
    monitor_lock(&self->session->monitor);
}

static void unlock(const Sequence *self)
{
    monitor_unlock(&self->session->monitor);
}

// `cause` is optional.
static void note_unsaved(Sequence *self, const Error *cause)
{
    JobStatus *status = &self->session->status;
    lock(self);
    status->any_unsaved = true;
    if (cause && !status->error.status)
        status->error = *cause;
    unlock(self);
}

static double share_of_frames(const Sequence *self, double image_progress)
{
    IndexRange frames = self->settings->frames;
    if (!frames.end)
        return image_progress;
    return (self->current->frame - frames.first + image_progress) / (frames.end - frames.first);
}

// Needs the lock. The job's start is that of its first image.
static void record_frame(Sequence *self, FrameStatus frame)
{
    RunRecord *run = &self->session->record.run;
    if (run->frame.start_ns)
        frame.start_ns = run->frame.start_ns;
    run->frame = frame;
    self->session->status.complete_samples = frame.complete_samples;
    session_collect_devices(self->session);
}

static const char *first_activity(const RunRecord *run)
{
    for (size_t i = 0; i < run->device_count; i++)
        if (run->devices[i].activity)
            return run->devices[i].activity;
    return "starting";
}

static bool watch_progress(void *context, const FrameStatus *frame)
{
    Sequence *self = context;
    Session *session = self->session;
    JobStatus *status = &session->status;
    bool has_begun = frame->start_ns && frame->progress > 0;
    lock(self);
    record_frame(self, *frame);
    status->activity = has_begun ? NULL : first_activity(&session->record.run);
    status->image_progress = frame->progress;
    status->image_seconds = has_begun ? seconds_from_ns(clock_now_ns() - frame->start_ns) : 0;
    status->progress = share_of_frames(self, frame->progress);
    unlock(self);
    return !session->cancelled;
}

// A frame that is finished has no more use for its checkpoint.
static bool save_image(void *context, Error *error)
{
    Slot *slot = context;
    const Settings *settings = &slot->session->job;
    Notifier failures = message_queue_failures(&slot->session->messages);
    if (!outputs_save(settings, slot->snapshot, slot->frame, &failures, error))
        return false;
    if (settings->frames.end && !frame_log_add(settings, slot->frame, slot->settings_hash, error)) {
        notifier_warn(&failures, "%s", error->message);
        return false;
    }
    if (settings->frames.end && settings->checkpoint_path &&
        !outputs_include(settings, path_extension(settings->checkpoint_path))) {
        Buffer path = output_path(settings, settings->checkpoint_path, slot->frame);
        file_remove(buffer_text(&path));
        buffer_free(&path);
    }
    return true;
}

static void finish_saving(Sequence *self, Slot *slot)
{
    Error error;
    if (!task_finish(&slot->saver, &error))
        note_unsaved(self, &error);
}

// Gives the next slot a film for this frame, and makes it the current one.
static bool begin_image(Sequence *self, const PreparedScene *scene, const View *view,
                        uint32_t frame, Error *error)
{
    Session *session = self->session;
    const Settings *settings = self->settings;
    size_t savers = CLAMPED(thread_core_count() / 2, 2, MOST_SAVERS);
    Slot *slot = &self->slots[self->rendered % savers];
    finish_saving(self, slot);
    Film *spare = snapshot_recycle(slot->snapshot);
    SaveOptions style = {.tone = settings->tone,
                         .layers = settings->extra_layers,
                         .half = settings->half,
                         .denoise = settings->denoise};
    *slot = (Slot){.session = session,
                   .frame = frame,
                   .settings_hash = self->settings_hash,
                   .snapshot = snapshot_create(style)};
    if (!slot->snapshot) {
        film_destroy(spare);
        return FAIL_MEMORY(error);
    }
    Notifier warnings = message_queue_warnings(&session->messages);
    FilmFile *file = &slot->snapshot->file;
    if (!frame_plan_film(settings, scene, view, frame, spare, &warnings, file, error))
        return false;

    self->current = slot;
    self->rendered++;
    lock(self);
    Snapshot *before = session->latest;
    session->latest = snapshot_retain(slot->snapshot);
    session->latest_is_live = true;
    session->record.shape = film_shape(file->film);
    session->record.frames = self->rendered;
    session->record.run.frame.state = FRAME_RUNNING;
    JobStatus *status = &session->status;
    status->frame = frame;
    status->activity = "starting";
    status->image_progress = 0;
    status->progress = share_of_frames(self, 0);
    if (status->state != JOB_RENDERING)
        monitor_notify(&session->monitor);
    status->state = JOB_RENDERING;
    unlock(self);
    snapshot_release(before);
    return true;
}

static void end_image(Sequence *self, const PreparedScene *scene, const ImageResult *result,
                      bool ok)
{
    Session *session = self->session;
    Slot *slot = self->current;
    uint64_t samples = ok ? film_sample_count(slot->snapshot->file.film) : 0;
    slot->snapshot->is_even = result->is_even;
    self->last_frame = result->frame;
    lock(self);
    record_frame(self, result->frame);
    session->record.portals = result->used_portals ? scene->packed->header.portal_count : 0;
    session->record.photons = result->photons;
    session->record.film_samples += samples;
    session->latest_is_live = false;
    session->status.checkpointed = result->checkpointed;
    session->status.has_samples = samples > 0;
    session->status.activity = "saving";
    unlock(self);
    if (!self->settings->outputs.count)
        return;
    // An empty picture must not replace an earlier one, nor an unfinished frame pass for finished.
    if (samples && (result->frame.state == FRAME_DONE || !self->settings->frames.end))
        task_start(&slot->saver, save_image, slot);
    else
        note_unsaved(self, NULL);
}

static bool render_image(Sequence *self, const PreparedScene *scene, uint32_t frame,
                         const char *checkpoint_path, Error *error)
{
    Session *session = self->session;
    const Settings *settings = self->settings;
    bool turns = settings->frames.end && !self->is_animated;
    View view;
    session_show_scene(session, scene, settings_job_features(settings));
    if (!frame_plan_view(settings, &scene->framing, turns, frame, &view, error) ||
        !begin_image(self, scene, &view, frame, error))
        return false;
    ImageJob job = {.renderer = session->devices.renderer,
                    .file = &self->current->snapshot->file,
                    .work = self->work,
                    .scene = scene->packed,
                    .windows = settings->windows,
                    .caustics = settings->caustics,
                    .noise = settings->noise,
                    .checkpoint_path = checkpoint_path,
                    .checkpoint_interval_ns = ns_from_seconds(settings->checkpoint_seconds),
                    .ends_evenly = settings->checkpoint_path || outputs_include(settings, "film"),
                    .notifier = message_queue_warnings(&session->messages),
                    .watch = watch_progress,
                    .context = self};
    job.work.camera = view_camera_frame(&view, scene);
    job.work.continues = self->rendered > 1;
    ImageResult result;
    bool ok = image_job_run(&job, &result, error);
    end_image(self, scene, &result, ok);
    bool is_simulated = session_devices(session)->items->simulated_speed > 0;
    if (ok && result.frame.state == FRAME_DONE && !self->check.fault && !is_simulated) {
        self->check = picture_check(settings, scene, &view, job.file->film);
        self->checked_frame = frame;
    }
    return ok;
}

static bool has_next_frame(const Sequence *self)
{
    return self->next_frame < MAX_OF(self->settings->frames.end, 1);
}

static bool load_scene(void *context, Error *error)
{
    Sequence *self = context;
    const Settings *settings = self->settings;
    Pose pose = {.is_frame = self->is_animated};
    if (pose.is_frame) {
        pose.seconds = settings->frames.end ? settings->import.pose_seconds +
                                                  self->next_frame / settings->frames_per_second
                                            : self->session->source.loaded.scene->pose.time.seconds;
        pose.shutter_seconds = settings->shutter_frames / settings->frames_per_second;
    }
    self->next_scene = session_pose_scene(self->session, pose, error);
    return self->next_scene != NULL;
}

// Goes to the first frame from this one on that is still to do. With an animation, starts to load
// it.
static void advance_to(Sequence *self, uint32_t frame)
{
    const Settings *settings = self->settings;
    while (settings->resume && frame < settings->frames.end && frame_is_saved(settings, frame))
        frame++;
    self->next_frame = frame;
    if (self->is_animated && has_next_frame(self))
        task_start(&self->loader, load_scene, self);
}

static bool has_failed_to_save(Sequence *self)
{
    for (Slot *slot = self->slots; slot < self->slots + MOST_SAVERS; slot++)
        if (task_collect(&slot->saver) && !slot->saver.succeeded)
            note_unsaved(self, &slot->saver.error);
    lock(self);
    bool has_failed = self->session->status.any_unsaved;
    unlock(self);
    self->stopped_unsaved = has_failed && !self->session->cancelled;
    return has_failed;
}

static bool render_frame(Sequence *self, const PreparedScene *scene, uint32_t frame, Error *error)
{
    const Settings *settings = self->settings;
    Buffer path = {0};
    FileLock lock = {0};
    if (settings->checkpoint_path)
        path = output_path(settings, settings->checkpoint_path, frame);
    bool ok = !path.failed || FAIL_MEMORY(error);
    if (ok && path.size)
        ok = file_lock_take(&lock, buffer_text(&path), error);
    if (ok)
        ok = render_image(self, scene, frame, path.size ? buffer_text(&path) : NULL, error);
    file_lock_release(&lock);
    buffer_free(&path);
    return ok;
}

static bool render_frames(Sequence *self, Error *error)
{
    const Settings *settings = self->settings;
    Notifier warnings = message_queue_warnings(&self->session->messages);
    if (settings->frames.end)
        self->settings_hash =
            frame_log_hash(settings, self->session->source.loaded.identity, !self->is_animated);
    if (settings->frames.end && settings->resume &&
        !frame_log_check(settings, self->settings_hash, &warnings, error))
        return false;
    advance_to(self, self->settings->frames.first);
    while (has_next_frame(self) && self->last_frame.state == FRAME_DONE) {
        if (!(self->is_animated ? task_finish(&self->loader, error) : load_scene(self, error)))
            return false;
        if (self->session->cancelled || has_failed_to_save(self)) {
            self->last_frame.state = FRAME_NONE;
            break;
        }
        PreparedScene *scene = self->next_scene;
        uint32_t frame = self->next_frame;
        self->next_scene = NULL;
        advance_to(self, frame + 1);
        bool ok = render_frame(self, scene, frame, error);
        prepared_scene_release(scene);
        if (!ok)
            return false;
    }
    return true;
}

static bool save_report(Sequence *self, Error *error)
{
    Report report;
    if (!session_report(self->session, &report, error))
        return false;
    uint64_t hash = self->current ? snapshot_hash(self->current->snapshot) : 0;
    Buffer text = {0};
    json_t *warnings =
        message_queue_recall(&self->session->messages, self->session->source.loaded.warnings);
    text_append_json(&text, json_extended(report_to_json(&report, hash),
                                          json_pack("{so}", "warnings", warnings)));
    bool ok = text.failed
                  ? FAIL_MEMORY(error)
                  : file_write_atomic(self->settings->report_path, buffer_view(&text), error);
    buffer_free(&text);
    report_free(&report);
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

static void warn_of_picture(Sequence *self, DeviceWork work)
{
    Notifier warnings = message_queue_warnings(&self->session->messages);
    if (work.dropped_samples)
        notifier_warn(&warnings, "%llu samples were not finite numbers, and count as black",
                      (unsigned long long)work.dropped_samples);
    if (work.clipped_samples)
        notifier_warn(&warnings, "%llu samples were over 1e22, and are clipped in the variance",
                      (unsigned long long)work.clipped_samples);
    if (!self->check.fault)
        return;
    Error fault;
    error_set(&fault, STATUS_INPUT, "%s", self->check.fault);
    if (self->settings->frames.end)
        error_locate(&fault, "frame %u", self->checked_frame);
    if (self->settings->strict)
        note_failure(self, &fault);
    else
        notifier_warn(&warnings, "%s", fault.message);
}

static void conclude(Sequence *self)
{
    Session *session = self->session;
    const Settings *settings = self->settings;
    lock(self);
    session->record.run.frame.state = self->last_frame.state;
    session->status.is_dark =
        self->check.needs_more_light && session->source.loaded.lit_as_authored;
    if (self->last_frame.state == FRAME_DONE)
        session->status.progress = session->status.image_progress = 1;
    DeviceWork work = run_total_work(&session->record.run);
    unlock(self);
    warn_of_picture(self, work);
    Error error;
    if (settings->report_path && !save_report(self, &error))
        note_failure(self, &error);
    if (settings->trace_path && !timeline_save(session->timeline, settings->trace_path, &error))
        note_failure(self, &error);
}

JobState sequence_run(Session *session)
{
    Sequence self = {.session = session,
                     .settings = &session->job,
                     .work = frame_plan_job(&session->job),
                     .is_animated = session_is_animated(session, &session->job),
                     .last_frame = {.state = FRAME_DONE}};
    self.work.audit = (AuditPolicy){.share = session->job.audit_share,
                                    .is_binding = session->job.has_audit_share};
    renderer_clear_work(session->devices.renderer);
    lock(&self);
    self.slots[0].snapshot = session->latest; // For its film's memory.
    session->latest = NULL;
    session_collect_devices(session);
    unlock(&self);

    Error error, ignored;
    bool ok = device_set_find_eyes(&session->devices, self.settings, self.work.eye_devices, &error);
    if (ok)
        ok = render_frames(&self, &error);
    task_finish(&self.loader, &ignored);
    prepared_scene_release(self.next_scene);
    for (size_t i = 0; i < MOST_SAVERS; i++)
        finish_saving(&self, &self.slots[i]);
    if (ok)
        conclude(&self);
    if (ok && self.stopped_unsaved)
        ok = FAIL(&error, STATUS_SYSTEM,
                  "the animation is stopped before frame %u, as a frame could not be saved",
                  self.next_frame);
    for (size_t i = 0; i < MOST_SAVERS; i++)
        snapshot_release(self.slots[i].snapshot);

    if (!ok) {
        lock(&self);
        session->status.error = error;
        session->record.run.frame.state = FRAME_NONE;
        unlock(&self);
        return JOB_FAILED;
    }
    return self.last_frame.state == FRAME_DONE        ? JOB_DONE
           : self.last_frame.state == FRAME_NO_DEVICE ? JOB_NO_DEVICE
                                                      : JOB_CANCELLED;
}
