// A job that renders an image, or frames. The next frame is packed and surveyed, and the last
// images are saved, while the devices work.
#include "base/clock.h"
#include "base/lock_file.h"
#include "session/camera_record.h"
#include "session/frame_log.h"
#include "session/frame_plan.h"
#include "session/job.h"
#include "session/sequence_state.h"
#include "session/snapshot_state.h"

// Frames that an earlier run has saved count as done.
void sequence_record_progress(const Sequence *self, double image_progress)
{
    JobStatus *status = &self->session->status;
    double count = (double)self->frames.numbers.count, done = (double)self->place + image_progress;
    double own = self->rendered - 1 + image_progress;
    int64_t start_ns = self->session->record.run.frame.start_ns;
    status->image_progress = image_progress;
    status->progress = done / count;
    status->frames_done = (uint32_t)self->place;
    status->frame_count = (uint32_t)self->frames.numbers.count;
    if (start_ns && own > 0)
        status->seconds_left = seconds_from_ns(clock_now_ns() - start_ns) * (count - done) / own;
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
    sequence_record_progress(self, frame->progress);
    unlock(self);
    return !session->cancelled;
}

// The first that is saved, so that few films are made; or else the one that will be soonest. The
// current one may still be being checked.
static Slot *next_slot(Sequence *self)
{
    Slot *oldest = NULL;
    size_t count = CLAMPED(thread_core_count() / 2, 2, MOST_SAVERS);
    for (Slot *slot = self->slots; slot < self->slots + count; slot++) {
        if (slot == self->current)
            continue;
        if (!slot->saver.busy)
            return slot;
        if (!oldest || slot->destination.video_turn < oldest->destination.video_turn)
            oldest = slot;
    }
    return oldest;
}

// Gives the next slot a film for this frame, and makes it the current one.
static bool begin_image(Sequence *self, const PreparedScene *scene, const View *view,
                        uint32_t frame, Error *error)
{
    Session *session = self->session;
    const Settings *settings = self->settings;
    Slot *slot = next_slot(self);
    sequence_finish_saving(self, slot);
    Film *spare = snapshot_recycle(slot->snapshot);
    SaveOptions style = {.image = settings_image_style(settings),
                         .layers = settings->extra_layers,
                         .denoise = settings->denoise};
    uint32_t track = slot->session ? slot->track : timeline_add_track(session->timeline, "saving");
    *slot = (Slot){.session = session,
                   .track = track,
                   .is_last = self->next_place >= self->frames.numbers.count,
                   .destination = {.frame = frame,
                                   .denoising_ns = &slot->denoising_ns,
                                   .videos = &self->videos,
                                   .video_turn = self->rendered,
                                   .saved = message_queue_files(&session->messages),
                                   .failures = message_queue_failures(&session->messages)},
                   .settings_hash = self->settings_hash,
                   .snapshot = snapshot_create(style)};
    if (!slot->snapshot) {
        film_destroy(spare);
        return FAIL_MEMORY(error);
    }
    Notifier warnings = message_queue_warnings(&session->messages);
    FilmFile *file = &slot->snapshot->file;
    if (!frame_plan_film(settings, scene, view, frame, self->frames.names, spare, &warnings, file,
                         error))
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
    sequence_record_progress(self, 0);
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
    session->record.run.pilot_ns += result->pilot_ns;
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
    if (samples && (result->frame.state == FRAME_DONE || !settings_has_frames(self->settings)))
        sequence_start_saving(slot);
    else
        sequence_note_unsaved(self, NULL);
}

static FrameJob plan_work(const Sequence *self, const PreparedScene *scene, const View *view)
{
    const Settings *settings = self->settings;
    FrameJob work = self->work;
    work.camera = view_camera_frame(view, scene);
    if (settings->extra_layers & LAYER_BIT(LAYER_MOTION)) {
        work.camera.is_instant = settings->shutter_frames == 0;
        work.camera.time_per_frame = (float)(2 / settings_motion_frames(settings));
    }
    return work;
}

static Pilot plan_pilot(Sequence *self, const PreparedScene *scene, const View *view)
{
    return (Pilot){.renderer = self->session->devices.renderer,
                   .memory = &self->session->pilot_memory,
                   .first = &self->first_trials,
                   .work = plan_work(self, scene, view),
                   .aspect = (double)view->width / view->height,
                   .scene = scene->packed,
                   .windows = self->settings->windows,
                   .caustics = self->settings->caustics,
                   .needs_darkest = self->settings->noise > 0,
                   .image_pixels = (uint64_t)view->width * view->height};
}

// The devices hold one scene, so only a frame that has the same can overlap with this one.
static void queue_next_trials(void *context)
{
    Sequence *self = context;
    if (self->next_is_surveyed && self->next_pilot.scene == self->session->shown.packed)
        pilot_queue_trials(&self->next_pilot);
}

static bool render_image(Sequence *self, PreparedScene *scene, uint32_t frame,
                         const char *checkpoint_path, Error *error)
{
    Session *session = self->session;
    const Settings *settings = self->settings;
    View view;
    session_show_scene(session, scene, settings_job_features(settings));
    if (!frame_set_view(&self->frames, settings, &scene->framing, frame, &view, error) ||
        !frame_plan_check_view(settings, &view, error) ||
        !begin_image(self, scene, &view, frame, error))
        return false;
    ImageJob job = {.renderer = session->devices.renderer,
                    .file = &self->current->snapshot->file,
                    .work = plan_work(self, scene, &view),
                    .pilot = plan_pilot(self, scene, &view),
                    .noise = settings->noise,
                    .checkpoint_path = checkpoint_path,
                    .checkpoint_interval_ns = ns_from_seconds(settings->checkpoint_seconds),
                    .ends_evenly = settings->checkpoint_path || outputs_include(settings, "film"),
                    .notifier = message_queue_warnings(&session->messages),
                    .watch = watch_progress,
                    .queue_next = queue_next_trials,
                    .context = self};
    job.pilot.survey = self->survey;
    job.work.continues = job.pilot.work.continues = self->rendered > 1;
    ImageResult result;
    bool ok = image_job_run(&job, &result, error);
    end_image(self, scene, &result, ok);
    bool is_simulated = session_devices(session)->items->simulated_speed > 0;
    if (ok && result.frame.state == FRAME_DONE && !is_simulated)
        ok = sequence_start_check(self, scene, &view, error);
    return ok;
}

static bool has_next_frame(const Sequence *self)
{
    return self->next_place < self->frames.numbers.count;
}

static uint32_t next_frame(const Sequence *self)
{
    return self->frames.numbers.items[self->next_place];
}

static Pose next_pose(const Sequence *self)
{
    const Settings *settings = self->settings;
    if (!self->is_posed)
        return (Pose){0};
    double rate =
        self->is_animated ? settings->frames_per_second : settings_frames_per_turn(settings);
    Pose pose = {.is_frame = true,
                 .turns = !self->is_animated,
                 .shutter_seconds = settings_motion_frames(settings) / rate};
    if (pose.turns)
        pose.seconds = fmod(next_frame(self), rate) / rate;
    else if (settings->frames.end)
        pose.seconds = settings->import.pose_seconds + next_frame(self) / rate;
    else
        pose.seconds = self->session->source.loaded.scene->pose.time.seconds;
    return pose;
}

static bool load_scene(void *context, Error *error)
{
    Sequence *self = context;
    self->next_scene = session_pose_scene(self->session, next_pose(self), error);
    return self->next_scene != NULL;
}

static bool load_and_survey(void *context, Error *error)
{
    Sequence *self = context;
    if (!load_scene(self, error))
        return false;
    const PreparedScene *scene = self->next_scene;
    View view;
    if (!frame_set_view(&self->frames, self->settings, &scene->framing, next_frame(self), &view,
                        error))
        return false;
    self->next_pilot = plan_pilot(self, scene, &view);
    self->next_pilot.work.continues = true;
    self->next_pilot.survey = pilot_survey(&self->next_pilot);
    self->next_is_surveyed = true;
    renderer_wake(self->next_pilot.renderer);
    return true;
}

// Goes to the first frame from this place on that is still to do, and starts to load it.
static void advance_to(Sequence *self, size_t place)
{
    const Settings *settings = self->settings;
    bool skips = settings->resume && settings_has_frames(settings);
    self->next_place = place;
    while (skips && has_next_frame(self) && frame_is_saved(settings, next_frame(self)))
        self->next_place++;
    if (has_next_frame(self))
        task_start(&self->loader, place ? load_and_survey : load_scene, self);
}

static bool render_frame(Sequence *self, PreparedScene *scene, uint32_t frame, Error *error)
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

static bool save_camera_record(const Sequence *self, Error *error)
{
    Framing framing;
    Buffer path = camera_record_path(self->settings);
    bool ok = !path.failed || FAIL_MEMORY(error);
    if (ok && session_framing(self->session, &framing))
        ok = camera_record_save(&self->frames, self->settings, &framing, buffer_text(&path), error);
    Notifier saved = message_queue_files(&self->session->messages);
    if (ok)
        notifier_warn(&saved, "%s", buffer_text(&path));
    buffer_free(&path);
    return ok;
}

static bool open_frames(Sequence *self, Error *error)
{
    const Settings *settings = self->settings;
    const LoadedScene *loaded = &self->session->source.loaded;
    Notifier warnings = message_queue_warnings(&self->session->messages);
    if (!frame_set_open(&self->frames, settings, loaded->scene, self->is_animated, &warnings,
                        error))
        return false;
    self->is_posed = self->is_animated || (settings->turn == TURN_MODEL && loaded->scene);
    if (settings->transparent || settings->background.exists)
        outputs_warn_of_alpha(settings, &warnings);
    if (!settings_has_frames(settings))
        return true;
    self->settings_hash = frame_log_hash(settings, loaded->identity, &self->frames);
    if (settings->resume &&
        !frame_log_check(settings, &self->frames.numbers, self->settings_hash, &warnings, error))
        return false;
    return !settings->cameras || !settings->outputs.count || save_camera_record(self, error);
}

static bool render_frames(Sequence *self, Error *error)
{
    advance_to(self, 0);
    while (has_next_frame(self) && self->last_frame.state == FRAME_DONE) {
        if (!task_finish(&self->loader, error))
            return false;
        if (self->session->cancelled || sequence_has_failed_to_save(self)) {
            self->last_frame.state = FRAME_NONE;
            break;
        }
        PreparedScene *scene = self->next_scene;
        uint32_t frame = next_frame(self);
        self->next_scene = NULL;
        self->survey = self->next_pilot.survey;
        self->next_is_surveyed = false;
        self->place = self->next_place;
        advance_to(self, self->place + 1);
        bool ok = render_frame(self, scene, frame, error);
        prepared_scene_release(scene);
        if (!ok)
            return false;
    }
    return true;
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
    bool ok = video_set_open(&self.videos, self.settings, &error);
    if (ok)
        ok = device_set_find_eyes(&session->devices, self.settings, self.work.eye_devices, &error);
    if (ok)
        ok = open_frames(&self, &error) && render_frames(&self, &error);
    task_finish(&self.loader, &ignored);
    pilot_drop_trials(session->devices.renderer, &self.first_trials);
    ok &= sequence_finish_check(&self, ok ? &error : &ignored);
    prepared_scene_release(self.next_scene);
    for (size_t i = 0; i < MOST_SAVERS; i++)
        sequence_finish_saving(&self, &self.slots[i]);
    sequence_close_videos(&self);
    if (ok)
        sequence_conclude(&self);
    if (ok && self.stopped_unsaved)
        ok = FAIL(&error, STATUS_SYSTEM,
                  "the animation is stopped before frame %u, as a frame could not be saved",
                  next_frame(&self));
    frame_set_free(&self.frames);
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
