// The job that serves a viewport: previews while the view changes, and refinement once it rests.
#include "base/clock.h"
#include "session/frame_plan.h"
#include "session/pilot.h"
#include "session/viewport/refinement_state.h"

// Previews overlap where the host's part of one is about as long as the devices'. Elsewhere that
// would add more to the delay of each than it gives in rate.
#define LEAST_OVERLAPPED_PIXELS (1 << 19)
#define LONGEST_OVERLAPPED_NS (9 * NS_PER_MS)
// Such a preview has about two units. Before the first is in, no device has room for more.
#define QUEUEING_PROGRESS 0.4
// Refining starts after this long without a change, so that it does not delay the next preview.
#define REST_NS (60 * NS_PER_MS)

// Goes on from the samples that the film has.
static FrameJob plan_rendering(const Refinement *self, ViewFilm *target, uint32_t end_sample)
{
    const ViewerRequest *request = &self->request;
    FrameJob job = self->job;
    job.film = target->film;
    job.tile_owners = target->tile_owners;
    job.camera = view_camera_frame(&request->view, self->scene);
    job.first_sample = target->samples;
    job.end_sample = target->end_sample = end_sample;
    job.tiles = target->tiling.chosen;
    job.lock_step = request->lock_step;
    job.interactive = true;
    // Light paths cost as much for a few pixels as for many, and their plan is for one view.
    job.photon_use = target == &self->full ? job.photon_use : PHOTONS_OFF;
    if (target->look.kind != LOOK_PICTURE) {
        job.bounces = 0;
        job.glass_is_free = false;
        job.is_centered = target != &self->full; // One random sample would fray every edge.
        job.photon_use = PHOTONS_OFF;
    }
    if (!request->view.stereo)
        job.eye_devices[0] = job.eye_devices[1] = 0;
    target->view_number = request->view_number;
    target->stereo = request->view.stereo;
    return job;
}

static void note_start(Refinement *self, ViewFilm *target)
{
    self->running = target;
    self->queued = NULL;
    self->started_ns = clock_now_ns();
    self->progress = 0;
    refinement_switch_devices(self);
}

static bool start_rendering(Refinement *self, ViewFilm *target, uint32_t end_sample, Error *error)
{
    FrameJob job = plan_rendering(self, target, end_sample);
    note_start(self, target);
    return renderer_start_frame(self->renderer, &job, error);
}

static bool prepare_film(Refinement *self, ViewFilm *target, FilmShape shape, LookKind look,
                         Error *error)
{
    const Camera *camera = &self->request.view.camera;
    Transform axes = {camera_right(camera), camera->up, camera->forward, {0, 0, 0}};
    target->look = (Look){.kind = look,
                          .to_light = transform_point(&axes, (Vec3){-0.36, 0.48, -0.8}),
                          .middle_depth = camera->focus_distance};
    if (!view_film_prepare(target, shape, self->job.tile_edge, error))
        return false;
    bool pairs_eyes = shape.eyes > 1 && !self->job.eye_devices[0];
    return !pairs_eyes || view_film_pair_eyes(target) || FAIL_MEMORY(error);
}

// Gives a film that is neither shown nor running, or NULL on failure.
static ViewFilm *prepare_preview(Refinement *self, Error *error)
{
    ViewFilm *target = self->previews;
    while (target == self->preview || target == self->running)
        target++;
    FilmShape shape = view_film_shape(&self->request.view);
    LookKind look = preview_plan(&self->planner, self->settings, self->request.look, &shape);
    if (!prepare_film(self, target, shape, look, error))
        return NULL;
    target->input_ns = self->unanswered_ns;
    self->unanswered_ns = 0;
    return target;
}

static bool start_preview(Refinement *self, Error *error)
{
    renderer_stop_frame(self->renderer);
    ViewFilm *target = prepare_preview(self, error);
    return target && start_rendering(self, target, 1, error);
}

static bool previews_may_overlap(const Refinement *self)
{
    FilmShape shape = self->running->tiling.shape;
    double pixels = (double)shape.width * shape.height * shape.eyes, speed = 0;
    for (size_t i = 0; i < self->status.device_count; i++)
        if (self->status.devices[i].enabled && self->status.devices[i].health == HEALTH_OK)
            speed += self->speeds[i];
    bool pays = pixels >= LEAST_OVERLAPPED_PIXELS && pixels <= speed * LONGEST_OVERLAPPED_NS;
    return self->request.forces_overlap || (pays && self->progress >= QUEUEING_PROGRESS);
}

// For a preview that is running.
static bool queue_preview_if_due(Refinement *self, Error *error)
{
    if (self->queued || has_current(self, self->running) || !previews_may_overlap(self))
        return true;
    self->queued = prepare_preview(self, error);
    if (!self->queued)
        return false;
    FrameJob job = plan_rendering(self, self->queued, 1);
    self->queued_number = renderer_queue_frame(self->renderer, &job);
    return true;
}

static void turn_to_queued(Refinement *self)
{
    if (renderer_turn_to_frame(self->renderer, self->queued_number))
        note_start(self, self->queued);
    self->queued = NULL;
}

static bool view_still_rests(void *context)
{
    Refinement *self = context;
    uint64_t view_number = self->request.view_number;
    viewport_take_request(self->viewport, 0, &self->request, &self->unanswered_ns);
    refinement_switch_devices(self);
    return !self->session->cancelled && self->request.view_number == view_number &&
           self->request.scene == self->scene;
}

// Previews go on with what the last pilot found.
static bool start_refining(Refinement *self, Error *error)
{
    const View *view = &self->request.view;
    Pilot pilot = {.renderer = self->renderer,
                   .work = self->job,
                   .aspect = (double)view->width / view->height,
                   .scene = self->scene->packed,
                   .windows = self->settings->windows,
                   .caustics = self->settings->caustics,
                   .image_pixels = (uint64_t)view->width * view->height,
                   .goes_on = view_still_rests,
                   .context = self};
    pilot.work.camera = view_camera_frame(view, self->scene);
    renderer_stop_frame(self->renderer);
    self->running = NULL;
    refinement_switch_devices(self);
    FilmShape shape = view_film_shape(view);
    LookKind look = self->request.look;
    shape.layers = look_layers(look);
    if (look != LOOK_PICTURE)
        return prepare_film(self, &self->full, shape, look, error) &&
               start_rendering(self, &self->full, self->request.spp, error);
    PilotFindings findings;
    if (!pilot_run(&pilot, &findings, error))
        return false;
    if (findings.state != FRAME_DONE)
        return findings.state == FRAME_NONE || FAIL(error, STATUS_DEVICE, "no device is left");
    pilot_apply(&findings, &self->job);
    shape.layers = self->request.denoises ? GUIDE_LAYERS : 0;
    return prepare_film(self, &self->full, shape, look, error) &&
           start_rendering(self, &self->full, self->request.spp, error);
}

// Gives the devices the scene that is asked for, and the kernels that its layers need.
static void follow_scene(Refinement *self)
{
    const ViewerRequest *request = &self->request;
    Settings preferred = *self->settings;
    preferred.denoise = request->denoises;
    preferred.extra_features = LOOK_FEATURES;
    uint32_t features = settings_job_features(&preferred);
    if (!request->scene || (request->scene == self->scene && features == self->features))
        return;
    prepared_scene_release(self->scene);
    self->scene = prepared_scene_retain(request->scene);
    self->features = features;
    session_show_scene(self->session, self->scene, features);
    settings_prefer(&preferred, &self->scene->framing.preferences);
    self->job.bounces = preferred.bounces;
    self->job.glass_is_free = !preferred.has_bounces;
    self->running = NULL;
    // A smaller scene may fit where the last did not.
    self->status.failure.status = STATUS_OK;
}

// A preview that has begun is finished first, or a camera that keeps moving would never get one.
static bool start_what_is_due(Refinement *self, Error *error)
{
    const ViewerRequest *request = &self->request;
    ViewFilm *full = &self->full;
    follow_scene(self);
    if (!self->scene || self->status.failure.status)
        return true;
    if (self->queued && !self->running)
        turn_to_queued(self);
    if (self->running && self->running != full)
        return queue_preview_if_due(self, error);
    if (!has_current(self, self->preview))
        return start_preview(self, error);
    if (!has_current(self, full) || full->end_sample > request->spp) {
        // The pilot may take seconds, so the preview is shown before it.
        if (clock_now_ns() - request->changed_ns < REST_NS || request->paused || self->show_due)
            return true;
        return start_refining(self, error);
    }
    return self->running || full->samples == request->spp ||
           start_rendering(self, full, request->spp, error);
}

// The film is whole before the frame's barrier, which a slow driver must not be able to hold up.
static void note_progress(Refinement *self, const FrameStatus *frame)
{
    ViewFilm *target = self->running;
    if (frame->state == FRAME_NO_DEVICE) {
        error_set(&self->status.failure, STATUS_DEVICE, "no device is left");
        self->running = NULL;
        return;
    }
    self->progress = frame->progress;
    target->samples =
        frame->end_ns ? target->end_sample : MAX_OF(target->samples, frame->complete_samples);
    if (target == &self->full && frame->merged_units != self->shown_units &&
        clock_now_ns() >= self->next_show_ns) {
        self->shown_units = frame->merged_units;
        if (self->status.samples_per_second > 0 && target->samples)
            preview_note_cost(&self->planner, target->look.kind,
                              1e9 / self->status.samples_per_second);
        self->show_due = true;
    }
    if (!frame->end_ns)
        return;
    self->running = NULL;
    self->show_due = true;
    if (target != &self->full) {
        FilmShape shape = target->tiling.shape;
        double path_ns = (double)(frame->end_ns - frame->start_ns) /
                         ((double)shape.width * shape.height * shape.eyes);
        preview_note_cost(&self->planner, target->look.kind, path_ns);
        self->preview = target;
    }
}

static bool take_step(Refinement *self, Error *error)
{
    bool previewing = self->running && self->running != &self->full;
    bool busy = self->running && (previewing || !self->request.paused);
    FrameStatus frame =
        renderer_wait(self->renderer, busy ? clock_now_ns() + (previewing ? 1 : 3) * NS_PER_MS : 0);
    if (self->running)
        note_progress(self, &frame);
    refinement_describe_devices(self, &frame);

    bool resting = clock_now_ns() - self->request.changed_ns < 2 * REST_NS;
    int64_t wake_ns = busy ? 0 : clock_now_ns() + (resting ? 5 : 100) * NS_PER_MS;
    viewport_take_request(self->viewport, wake_ns, &self->request, &self->unanswered_ns);
    refinement_switch_devices(self);
    bool ok = start_what_is_due(self, error);
    if (ok && is_denoised(self) && has_current(self, &self->full))
        ok = denoise_task_update(&self->denoiser, &self->full,
                                 self->full.samples == self->request.spp, &self->show_due, error);
    self->status.working = self->running != NULL;
    return ok && (!self->preview || refinement_present(self, error));
}

JobState refinement_run(Session *session)
{
    Refinement self = {.session = session,
                       .settings = &session->job,
                       .viewport = session->viewport,
                       .renderer = session->devices.renderer,
                       .job = frame_plan_job(&session->job),
                       .track = timeline_add_track(session->timeline, "viewer: composing")};
    self.job.portal_use = PORTALS_CAUTIOUS;
    Error *failure = &self.status.failure;
    if (!session_has_devices(session, failure) ||
        !device_set_find_eyes(&session->devices, self.settings, self.job.eye_devices, failure)) {
        viewport_send_status(self.viewport, &self.status);
        return JOB_FAILED;
    }
    while (!session->cancelled) {
        Error error;
        if (!take_step(&self, &error)) {
            *failure = error;
            renderer_stop_frame(self.renderer);
            self.queued = self.running = self.preview = NULL;
        }
        viewport_send_status(self.viewport, &self.status);
    }
    renderer_stop_frame(self.renderer);
    prepared_scene_release(self.scene);
    prepared_scene_release(self.request.scene);
    for (size_t i = 0; i < COUNT_OF(self.previews); i++)
        view_film_free(&self.previews[i]);
    view_film_free(&self.full);
    denoise_task_free(&self.denoiser);
    byte_image_free(&self.display.image);
    byte_image_free(&self.backdrop);
    return JOB_CANCELLED;
}
