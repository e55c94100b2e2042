// Starting a render, following it, and getting its film.
#include "api/handles.h"
#include "base/clock.h"
#include "session/output.h"
#include "shared/frame_types.h"

#define PROGRESS_INTERVAL_NS (50 * NS_PER_MS)

// Only what a TesseraCamera says, so that every other option of the view stays.
static bool use_camera(Settings *settings, const ViewRequest *camera, Error *error)
{
    ViewRequest *view = &settings->view;
    view->has_eye = camera->has_eye;
    view->eye = camera->eye;
    view->has_target = camera->has_target;
    view->target = camera->target;
    view->has_up = camera->has_up;
    view->up = camera->up;
    view->has_lens_radius = camera->has_lens_radius;
    view->lens_radius = camera->lens_radius;
    view->fov_degrees = camera->fov_degrees;
    view->focus_distance = camera->focus_distance;
    return !camera->name || !camera->name[0] ||
           settings_set(settings, "camera", camera->name, error);
}

static bool names_camera(const ViewRequest *view)
{
    return view->name || view->has_eye || view->has_target || view->has_up ||
           view->has_lens_radius || view->fov_degrees > 0 || view->orthographic_height > 0 ||
           view->focus_distance > 0;
}

static bool start(TesseraRenderer *renderer, const Settings *asked, Error *error)
{
    if (!public_renderer_is_idle(renderer, error) || !job_check_settings(asked, error) ||
        !outputs_check(asked, &(Words){0}, error))
        return false;
    public_renderer_forget_files(renderer);
    Settings settings;
    bool ok = settings_copy(&settings, asked, error);
    if (ok && !names_camera(&asked->view) && !asked->cameras)
        ok = use_camera(&settings, &renderer->camera, error);
    if (ok)
        ok = session_start(renderer->session, &settings, error);
    settings_free(&settings);
    return ok;
}

bool tessera_renderer_start(TesseraRenderer *renderer, const TesseraOptions *options,
                            TesseraError *error)
{
    Error own;
    TesseraOptions view = public_options_view(options);
    bool ok = NEED(renderer, &own);
    if (ok)
        ok = start(renderer, &view.settings, &own);
    return boundary_report(ok, &own, error);
}

static bool check_outcome(Session *session, const JobStatus *status, Error *error)
{
    if (status->state == JOB_NO_DEVICE) {
        DeviceStatus first = session_device_status(session, 0);
        return FAIL(error, STATUS_DEVICE, "no device is left; device %u: %s", first.info.index,
                    first.reason);
    }
    if (!job_is_running(status->state) && status->error.status) {
        *error = status->error;
        return false;
    }
    return status->state != JOB_CANCELLED ||
           FAIL(error, STATUS_INTERRUPTED, "the render was cancelled");
}

static JobStatus wait_until(Session *session, int64_t deadline_ns)
{
    JobStatus status;
    do
        status = session_poll(session, MIN_OF(deadline_ns, clock_now_ns() + PROGRESS_INTERVAL_NS));
    while (job_is_running(status.state) && clock_now_ns() < deadline_ns);
    return status;
}

static bool poll_job(TesseraRenderer *renderer, double seconds, Error *error)
{
    if (!boundary_check("seconds", seconds, 0, INFINITY, error))
        return false;
    JobStatus status = wait_until(renderer->session, clock_now_ns() + ns_from_seconds(seconds));
    renderer->progress =
        (TesseraProgress){.running = job_is_running(status.state),
                          .share = status.progress,
                          .frame = status.frame,
                          .samples_per_pixel = status.complete_samples,
                          .activity = status.activity ? status.activity : "",
                          .seconds_left = status.seconds_left,
                          .file_count = renderer->files.count - renderer->files_shown};
    if (renderer->progress.file_count)
        renderer->progress.files =
            (const char *const *)renderer->files.items + renderer->files_shown;
    renderer->files_shown = renderer->files.count;
    return check_outcome(renderer->session, &status, error);
}

const TesseraProgress *tessera_renderer_poll(TesseraRenderer *renderer, double seconds,
                                             TesseraError *error)
{
    Error own;
    bool ok = NEED(renderer, &own);
    if (ok)
        ok = poll_job(renderer, seconds, &own);
    return boundary_report(ok, &own, error) ? &renderer->progress : NULL;
}

void tessera_renderer_cancel(TesseraRenderer *renderer)
{
    if (renderer)
        session_cancel(renderer->session);
}

static bool take_film(Session *session, Terms terms, TesseraFilm **film, Error *error)
{
    // The figures come first, so that the film has at least the samples that they count.
    Report report;
    Snapshot *snapshot = NULL;
    bool ok = session_report(session, &report, error);
    if (ok)
        ok = session_snapshot(session, &snapshot, error);
    if (snapshot) {
        *film = public_film_create(snapshot, &report, session_report_to_json(session, NULL), terms);
        ok = *film || FAIL_MEMORY(error);
    }
    report_free(&report);
    return ok;
}

bool tessera_renderer_snapshot(TesseraRenderer *renderer, TesseraFilm **film, TesseraError *error)
{
    Error own;
    if (film)
        *film = NULL;
    bool ok = NEED(renderer, &own) && NEED(film, &own);
    if (ok)
        ok = take_film(renderer->session, TERMS_OF_OPTIONS, film, &own);
    return boundary_report(ok, &own, error);
}

static bool read_fields(const TesseraRenderOptions *fields, Settings *settings, Error *error)
{
    bool ok = CHECK_FIELD(fields, width, fields->height != 0, MAX_IMAGE_EDGE, error) &&
              CHECK_FIELD(fields, height, fields->width != 0, MAX_IMAGE_EDGE, error) &&
              CHECK_FIELD(fields, samples_per_pixel, 0, MAX_SPP, error) &&
              CHECK_FIELD(fields, bounces, TESSERA_NO_BOUNCES, MAX_BOUNCES, error) &&
              CHECK_FIELD(fields, seconds, 0, 1e8, error);
    settings_init(settings);
    settings->view.width = fields->width;
    settings->view.height = fields->height;
    settings->spp = fields->samples_per_pixel;
    settings->seed = fields->seed;
    settings->seconds = fields->seconds;
    if (fields->bounces) {
        settings->bounces = (uint32_t)MAX_OF(fields->bounces, 0);
        settings->has_bounces = true;
    }
    return ok;
}

static bool render(TesseraRenderer *renderer, const TesseraRenderOptions *given, TesseraFilm **film,
                   Error *error)
{
    TesseraRenderOptions fields;
    Settings settings;
    if (!COPY_OPTIONS(TesseraRenderOptions, &fields, given, error) ||
        !read_fields(&fields, &settings, error) || !start(renderer, &settings, error))
        return false;
    Session *session = renderer->session;
    JobStatus status;
    for (;;) {
        status = wait_until(session, clock_now_ns() + PROGRESS_INTERVAL_NS);
        if (!job_is_running(status.state))
            break;
        if (status.progress < 1 && fields.progress &&
            !fields.progress(fields.context, status.progress))
            session_cancel(session);
    }
    if (!take_film(session, TERMS_OF_FIELDS, film, error))
        return false;
    return check_outcome(session, &status, error);
}

bool tessera_render(TesseraRenderer *renderer, const TesseraRenderOptions *options,
                    TesseraFilm **film, TesseraError *error)
{
    Error own;
    if (film)
        *film = NULL;
    bool ok = NEED(renderer, &own) && NEED(film, &own);
    if (ok)
        ok = render(renderer, options, film, &own);
    return boundary_report_in(TERMS_OF_FIELDS, ok, &own, error);
}
