// Opening a renderer, and giving it a scene and a camera.
#include "api/handles.h"

#define FARTHEST 1e38

static void note_file(void *context, const char *path)
{
    TesseraRenderer *renderer = context;
    Notifier warnings = boundary_notifier(&renderer->warnings);
    if (!names_add(&renderer->files, path))
        notifier_warn(&warnings, "a message was lost for want of memory");
}

void public_renderer_forget_files(TesseraRenderer *renderer)
{
    names_free(&renderer->files);
    renderer->files = (Names){0};
    renderer->files_shown = 0;
}

static bool open_session(TesseraRenderer *renderer, const TesseraOptions *options, Error *error)
{
    renderer->warnings = options->warnings;
    Notifier notifier = boundary_notifier(&renderer->warnings);
    SessionOptions session_options = {.settings = &options->settings,
                                      .warnings = notifier,
                                      .files = {.warn = note_file, .context = renderer}};
    renderer->session = session_create(&session_options, error);
    return renderer->session && session_await_devices(renderer->session, error);
}

TesseraRenderer *tessera_renderer_open(const TesseraOptions *options, TesseraError *error)
{
    Error own;
    TesseraOptions view = public_options_view(options);
    TesseraRenderer *renderer = NEW(TesseraRenderer);
    bool ok = renderer ? open_session(renderer, &view, &own) : FAIL_MEMORY(&own);
    if (boundary_report_in(view.warnings.terms, ok, &own, error))
        return renderer;
    tessera_renderer_destroy(renderer);
    return NULL;
}

static bool read_fields(const TesseraRendererOptions *given, TesseraOptions *options, Error *error)
{
    TesseraRendererOptions fields;
    if (!COPY_OPTIONS(TesseraRendererOptions, &fields, given, error) ||
        !CHECK_FIELD(&fields, device_timeout_seconds, 0, 1e8, error))
        return false;
    options->warnings =
        (PublicWarnings){.warn = fields.warn, .context = fields.context, .terms = TERMS_OF_FIELDS};
    if (fields.device_timeout_seconds > 0)
        options->settings.device_timeout_seconds = fields.device_timeout_seconds;
    return !fields.devices || settings_set(&options->settings, "devices", fields.devices, error);
}

TesseraRenderer *tessera_renderer_create(const TesseraRendererOptions *options, TesseraError *error)
{
    Error own;
    TesseraOptions named = public_options_view(NULL);
    TesseraRenderer *renderer = NULL;
    if (boundary_report_in(TERMS_OF_FIELDS, read_fields(options, &named, &own), &own, error))
        renderer = tessera_renderer_open(&named, error);
    settings_free(&named.settings);
    return renderer;
}

bool public_renderer_is_idle(TesseraRenderer *renderer, Error *error)
{
    return !job_is_running(session_poll(renderer->session, 0).state) ||
           FAIL(error, STATUS_USAGE,
                "a render is running; poll until it has ended, after cancelling it if need be");
}

static void forget_camera(TesseraRenderer *renderer)
{
    free((char *)renderer->camera.name);
    renderer->camera = (ViewRequest){0};
}

static bool set_scene(TesseraRenderer *renderer, const TesseraScene *scene, SceneUse use,
                      Error *error)
{
    if (!public_renderer_is_idle(renderer, error) ||
        !session_set_scene(renderer->session, &scene->loaded, use, error))
        return false;
    if (use == SCENE_NEW)
        forget_camera(renderer);
    return true;
}

bool tessera_renderer_set_scene(TesseraRenderer *renderer, const TesseraScene *scene,
                                TesseraError *error)
{
    Error own;
    bool ok = NEED(renderer, &own) && NEED(scene, &own);
    if (ok)
        ok = set_scene(renderer, scene, SCENE_NEW, &own);
    return boundary_report(ok, &own, error);
}

bool tessera_renderer_update_scene(TesseraRenderer *renderer, const TesseraScene *scene,
                                   TesseraError *error)
{
    Error own;
    bool ok = NEED(renderer, &own) && NEED(scene, &own);
    if (ok)
        ok = set_scene(renderer, scene, SCENE_EDITED, &own);
    return boundary_report(ok, &own, error);
}

static bool read_point(const char *field, const double *given, bool *is_given, Vec3 *point,
                       Error *error)
{
    *is_given = given != NULL;
    for (int axis = 0; given && axis < 3; axis++)
        if (!boundary_check(field, given[axis], -FARTHEST, FARTHEST, error))
            return false;
    *point = given ? (Vec3){given[0], given[1], given[2]} : (Vec3){0, 0, 0};
    return true;
}

static bool read_camera(const TesseraCamera *given, ViewRequest *request, Error *error)
{
    TesseraCamera camera;
    if (!COPY_OPTIONS(TesseraCamera, &camera, given, error))
        return false;
    *request = (ViewRequest){.name = camera.name,
                             .fov_degrees = camera.fov_degrees,
                             .has_lens_radius = camera.lens_radius > 0,
                             .lens_radius = camera.lens_radius,
                             .focus_distance = camera.focus_distance};
    if (!read_point("eye", camera.eye, &request->has_eye, &request->eye, error))
        return false;
    if (!read_point("target", camera.target, &request->has_target, &request->target, error))
        return false;
    if (!read_point("up", camera.up, &request->has_up, &request->up, error))
        return false;
    return CHECK_FIELD(&camera, fov_degrees, 0, 179.9, error) &&
           CHECK_FIELD(&camera, lens_radius, 0, 1e30, error) &&
           CHECK_FIELD(&camera, focus_distance, 0, 1e30, error);
}

static bool set_camera(TesseraRenderer *renderer, const TesseraCamera *camera, Error *error)
{
    Framing framing;
    ViewRequest request;
    View trial;
    if (!public_renderer_is_idle(renderer, error))
        return false;
    if (!session_framing(renderer->session, &framing))
        return FAIL(error, STATUS_USAGE, "the renderer has no scene yet");
    if (!read_camera(camera, &request, error) || !view_choose(&framing, &request, &trial, error))
        return false;
    if (request.name) {
        request.name = strdup(request.name);
        if (!request.name)
            return FAIL_MEMORY(error);
    }
    forget_camera(renderer);
    renderer->camera = request;
    return true;
}

bool tessera_renderer_set_camera(TesseraRenderer *renderer, const TesseraCamera *camera,
                                 TesseraError *error)
{
    Error own;
    bool ok = NEED(renderer, &own);
    if (ok)
        ok = set_camera(renderer, camera, &own);
    return boundary_report_in(TERMS_OF_FIELDS, ok, &own, error);
}

bool tessera_renderer_destroy(TesseraRenderer *renderer)
{
    if (!renderer)
        return true;
    bool all_ended = session_destroy(renderer->session);
    forget_camera(renderer);
    public_renderer_forget_files(renderer);
    free(renderer);
    return all_ended;
}
