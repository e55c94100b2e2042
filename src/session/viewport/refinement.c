// The job that serves a viewport: previews while the view changes, and refinement once it rests.
#include "base/clock.h"
#include "base/text.h"
#include "session/frame_plan.h"
#include "session/pilot.h"
#include "session/session_state.h"
#include "session/viewport/compose.h"
#include "session/viewport/denoise_task.h"
#include "session/viewport/preview.h"
#include "session/viewport/viewport.h"

#define LEAST_PREVIEW_SHARE 0.05
// Refining starts after this long without a change, so that it does not delay the next preview.
#define REST_NS (60 * NS_PER_MS)
// While refining, showing the film may take a part in this many of a core's time.
#define SHOW_COST_FACTOR 10
#define SHORTEST_SHOW_NS (33 * NS_PER_MS)
// Exposure is metered as `render` does it once the noise is low enough for that.
#define METERED_SAMPLES 16

typedef struct {
    Session *session;
    const Settings *settings;
    Viewport *viewport;
    Renderer *renderer;
    FrameJob job;
    PreparedScene *scene; // The one that the devices have. It holds a reference.
    uint32_t features;
    ViewerRequest request;
    int64_t unanswered_ns;
    ViewportStatus status;
    uint32_t track;

    // Previews take turns, so that one is rendered while the other is shown.
    ViewFilm previews[2], full;
    ViewFilm *running, *preview; // The latter is the last that was finished. Either may be NULL.
    PreviewPlanner planner;
    double exposure_ev;                // Of the last lit picture.
    int64_t started_ns;                // When the running film was started.
    double speeds[MOST_SHOWN_DEVICES]; // In paths a nanosecond; zero if unknown.

    DenoiseTask denoiser;
    DisplayFrame display;
    ByteImage backdrop;
    ViewerRequest shown; // The one that the last frame followed. Its scene is not valid.
    bool show_due;
    uint64_t shown_units, capture_number;
    int64_t next_show_ns;
} Refinement;

// A device that would add little to a preview sits it out, as it may take cores from the threads
// that carry the picture to the window. It is back as soon as the preview is overdue.
static double least_useful_speed(const Refinement *self, uint32_t off)
{
    if (!self->running || self->running == &self->full || self->request.lock_step ||
        self->job.eye_devices[0] || clock_now_ns() - self->started_ns > 5 * PREVIEW_NS)
        return 0;
    double fastest = 0;
    for (size_t i = 0; i < self->status.device_count; i++)
        if (self->status.devices[i].health == HEALTH_OK && !(off >> i & 1))
            fastest = fmax(fastest, self->speeds[i]);
    return fastest * LEAST_PREVIEW_SHARE;
}

static void switch_devices(const Refinement *self)
{
    size_t count = renderer_device_count(self->renderer);
    uint32_t off = self->request.devices_off;
    bool any_on = count > self->status.device_count;
    for (size_t i = 0; i < self->status.device_count; i++)
        any_on |= self->status.devices[i].health == HEALTH_OK && !(off >> i & 1);
    bool paused = self->request.paused && self->running == &self->full;
    off = any_on ? off : 0;
    double least_speed = least_useful_speed(self, off);
    for (size_t i = 0; i < count; i++) {
        bool on = !paused &&
                  (i >= MOST_SHOWN_DEVICES ||
                   (!(off >> i & 1) && (self->speeds[i] == 0 || self->speeds[i] >= least_speed)));
        if (renderer_device_status(self->renderer, i).enabled != on)
            renderer_enable_device(self->renderer, i, on);
    }
}

// Goes on from the samples that the film has.
static bool start_rendering(Refinement *self, ViewFilm *target, uint32_t end_sample, Error *error)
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
    self->running = target;
    self->started_ns = clock_now_ns();
    switch_devices(self);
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

static bool start_preview(Refinement *self, Error *error)
{
    ViewFilm *target = &self->previews[self->preview == self->previews];
    FilmShape shape = view_film_shape(&self->request.view);
    LookKind look = preview_plan(&self->planner, self->settings, self->request.look, &shape);
    renderer_stop_frame(self->renderer);
    if (!prepare_film(self, target, shape, look, error))
        return false;
    target->input_ns = self->unanswered_ns;
    self->unanswered_ns = 0;
    return start_rendering(self, target, 1, error);
}

static bool has_current(const Refinement *self, const ViewFilm *target)
{
    return target && target->view_number == self->request.view_number;
}

static bool view_still_rests(void *context)
{
    Refinement *self = context;
    uint64_t view_number = self->request.view_number;
    viewport_take_request(self->viewport, 0, &self->request, &self->unanswered_ns);
    switch_devices(self);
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
    switch_devices(self);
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
    if (!self->scene || self->status.failure.status || (self->running && self->running != full))
        return true;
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

static void describe_devices(Refinement *self, const FrameStatus *frame)
{
    ViewportStatus *status = &self->status;
    status->device_count = MIN_OF(renderer_device_count(self->renderer), MOST_SHOWN_DEVICES);
    double frame_ns = (double)((frame->end_ns ? frame->end_ns : clock_now_ns()) - frame->start_ns);
    double samples[MOST_SHOWN_DEVICES], total = 0;
    // Figures of a frame that has only just begun would flicker.
    bool telling = frame->merged_units && !self->request.paused &&
                   (frame->end_ns || frame_ns > 10 * PREVIEW_NS);
    for (size_t i = 0; i < status->device_count; i++) {
        DeviceStatus device = renderer_device_status(self->renderer, i);
        DeviceLine *line = &status->devices[i];
        *line = (DeviceLine){.index = device.info.index,
                             .host_track = device.host_track,
                             .queue_track = device.queue_track,
                             .health = device.health,
                             .activity = device.activity,
                             .enabled = device.enabled,
                             .share = line->share,
                             .busy = telling ? fmin((double)device.work.busy_ns / frame_ns, 1)
                                             : line->busy};
        text_copy(line->name, sizeof line->name, device.info.name);
        if (device.work.busy_ns)
            self->speeds[i] = (double)(device.work.samples + device.work.duplicate_samples) /
                              (double)device.work.busy_ns;
        samples[i] = (double)device.work.samples;
        total += samples[i];
    }
    for (size_t i = 0; telling && total > 0 && i < status->device_count; i++)
        status->devices[i].share = samples[i] / total;
    status->samples_per_second = telling ? 1e9 * total / frame_ns : status->samples_per_second;
}

// A picture that is not lit keeps the exposure of the last that was.
static bool meter(Refinement *self, const ViewFilm *target, Error *error)
{
    const ToneSettings *tone = &self->request.tone;
    if (tone->exposure_mode == EXPOSURE_FIXED)
        self->exposure_ev = tone->exposure_ev;
    if (tone->exposure_mode == EXPOSURE_FIXED || target->look.kind != LOOK_PICTURE)
        return true;
    if (tone->exposure_mode == EXPOSURE_WHEN_NEEDED && target == &self->full)
        self->display.automatic_ev = compose_estimate_exposure(
            target->film, &(ToneSettings){.exposure_mode = EXPOSURE_AUTO});
    if (!self->display.is_final && target->samples < METERED_SAMPLES) {
        const ViewFilm *lit = self->preview->look.kind == LOOK_PICTURE ? self->preview : target;
        self->exposure_ev = compose_estimate_exposure(lit->film, tone);
        return true;
    }
    FloatImage image;
    if (!film_resolve(target->film, 0, &image, error))
        return false;
    self->exposure_ev = tone_exposure(tone, &image);
    float_image_free(&image);
    return true;
}

static bool is_denoised(const Refinement *self)
{
    return self->request.denoises && self->request.look == LOOK_PICTURE;
}

static bool compose_view_film(Refinement *self, const ViewFilm *target, Error *error)
{
    DisplayFrame *display = &self->display;
    const ToneSettings *tone = &self->request.tone;
    const DenoisedImage *denoised =
        target == &self->full ? denoise_task_result(&self->denoiser, target) : NULL;
    display->is_final &= !is_denoised(self) || (denoised && denoised->samples == target->samples);
    if (denoised) {
        const Picture *picture = &denoised->image.color;
        display->exposure_ev = self->exposure_ev = tone_exposure(tone, picture->eyes);
        byte_image_free(&display->image);
        return picture_to_display(picture, tone, &display->image, error);
    }
    if (!meter(self, target, error))
        return false;
    display->exposure_ev = self->exposure_ev;
    bool has_gaps = target == &self->full && !target->samples;
    if (has_gaps &&
        !compose_film(self->preview, tone, self->exposure_ev, NULL, &self->backdrop, error))
        return false;
    return compose_film(target, tone, self->exposure_ev, has_gaps ? &self->backdrop : NULL,
                        &display->image, error);
}

static bool show(Refinement *self, Error *error)
{
    int64_t start_ns = clock_now_ns();
    bool refining = self->full.view_number == self->preview->view_number;
    ViewFilm *target = refining ? &self->full : self->preview;
    DisplayFrame *display = &self->display;
    *display = (DisplayFrame){.image = display->image,
                              .view_number = target->view_number,
                              .input_ns = self->preview->input_ns,
                              .automatic_ev = NAN,
                              .samples = refining ? target->samples : 0,
                              .is_final = refining && target->samples == self->request.spp};
    self->preview->input_ns = 0;
    if (!compose_view_film(self, target, error))
        return false;
    if (self->request.tinted)
        compose_tint_tiles(target, &display->image);
    viewport_send_frame(self->viewport, display);
    self->shown = self->request;
    self->show_due = false;
    int64_t now_ns = clock_now_ns();
    timeline_add_span(self->session->timeline, (TimelineSpan){.kind = SPAN_MERGE,
                                                              .track = self->track,
                                                              .start_ns = start_ns,
                                                              .end_ns = now_ns,
                                                              .label = "composing"});
    self->next_show_ns = now_ns + MAX_OF(SHORTEST_SHOW_NS, SHOW_COST_FACTOR * (now_ns - start_ns));
    return true;
}

static bool looks_different(const ViewerRequest *a, const ViewerRequest *b)
{
    return a->tinted != b->tinted || a->paused != b->paused || a->spp != b->spp ||
           a->tone.mapper != b->tone.mapper || a->tone.exposure_mode != b->tone.exposure_mode ||
           a->tone.exposure_ev != b->tone.exposure_ev;
}

// Waits for a sample in every pixel, unless none is coming.
static bool take_capture(Refinement *self, Error *error)
{
    bool stalled = self->request.paused || self->status.failure.status;
    bool whole = self->full.view_number == self->preview->view_number && self->full.samples;
    if (!stalled && !(whole && has_current(self, &self->full)))
        return true;
    const ViewFilm *target = whole ? &self->full : self->preview;
    self->capture_number = self->request.capture_number;
    Picture capture;
    Look look = target->look;
    look.exposure_ev = self->exposure_ev;
    const DenoisedImage *denoised = denoise_task_result(&self->denoiser, target);
    if (!(denoised ? picture_copy(&denoised->image.color, &capture, error)
                   : look_to_picture(&look, target->film, target->stereo, &capture, error))) {
        picture_free(&capture);
        return false;
    }
    viewport_send_capture(self->viewport, capture);
    return true;
}

static bool take_step(Refinement *self, Error *error)
{
    bool previewing = self->running && self->running != &self->full;
    bool busy = self->running && (previewing || !self->request.paused);
    FrameStatus frame =
        renderer_wait(self->renderer, busy ? clock_now_ns() + (previewing ? 1 : 3) * NS_PER_MS : 0);
    if (self->running)
        note_progress(self, &frame);
    describe_devices(self, &frame);

    bool resting = clock_now_ns() - self->request.changed_ns < 2 * REST_NS;
    int64_t wake_ns = busy ? 0 : clock_now_ns() + (resting ? 5 : 100) * NS_PER_MS;
    viewport_take_request(self->viewport, wake_ns, &self->request, &self->unanswered_ns);
    switch_devices(self);
    bool ok = start_what_is_due(self, error);
    if (ok && is_denoised(self) && has_current(self, &self->full))
        ok = denoise_task_update(&self->denoiser, &self->full,
                                 self->full.samples == self->request.spp, &self->show_due, error);
    self->status.working = self->running != NULL;
    if (ok && self->preview && (self->show_due || looks_different(&self->shown, &self->request)))
        ok = show(self, error);
    return ok && (!self->preview || self->capture_number == self->request.capture_number ||
                  take_capture(self, error));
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
            self.running = self.preview = NULL;
        }
        viewport_send_status(self.viewport, &self.status);
    }
    renderer_stop_frame(self.renderer);
    prepared_scene_release(self.scene);
    prepared_scene_release(self.request.scene);
    view_film_free(&self.previews[0]);
    view_film_free(&self.previews[1]);
    view_film_free(&self.full);
    denoise_task_free(&self.denoiser);
    byte_image_free(&self.display.image);
    byte_image_free(&self.backdrop);
    return JOB_CANCELLED;
}
