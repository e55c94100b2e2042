#include "api/handles.h"
#include "base/clock.h"
#include "render/take.h"

#define FARTHEST 1e38

struct TesseraRenderer {
    Rig rig;
    Stage stage; // Packed, once there is a scene.
    ViewRequest view;
    char *camera_name;
};

TesseraRenderer *tessera_renderer_create(const TesseraRendererOptions *options, TesseraError *error)
{
    Error own;
    TesseraRendererOptions asked;
    TesseraRenderer *renderer = NEW(TesseraRenderer);
    bool ok = (renderer || FAIL_MEMORY(&own)) &&
              COPY_OPTIONS(TesseraRendererOptions, &asked, options, &own) &&
              CHECK_FIELD(&asked, device_timeout_seconds, 0, 1e8, &own) &&
              rig_start(&renderer->rig, asked.devices,
                        (RendererOptions){.device_timeout_ns =
                                              ns_from_seconds(asked.device_timeout_seconds),
                                          .notifier = {asked.warn, asked.context}},
                        &own);
    if (boundary_report(ok, &own, error))
        return renderer;
    tessera_renderer_destroy(renderer);
    return NULL;
}

static void forget_camera(TesseraRenderer *renderer)
{
    free(renderer->camera_name);
    renderer->camera_name = NULL;
    renderer->view = (ViewRequest){0};
}

static bool set_scene(TesseraRenderer *renderer, const Stage *source, Error *error)
{
    size_t cameras = source->cameras.count;
    Stage stage = {
        .cameras = {memory_copy(source->cameras.items, cameras, sizeof(Camera)), cameras, cameras}};
    renderer_expect_features(renderer->rig.renderer, pack_features(source->scene));
    bool ok =
        ((stage.cameras.items && scene_summarize(source->scene, &stage.summary)) ||
         FAIL_MEMORY(error)) &&
        (stage.packed = pack_scene(source->scene, renderer_layouts(renderer->rig.renderer), error));
    stage_free(ok ? &renderer->stage : &stage);
    if (ok) {
        renderer->stage = stage;
        renderer_set_scene(renderer->rig.renderer, (SceneOrder){.packed = stage.packed});
        forget_camera(renderer);
    }
    return ok;
}

bool tessera_renderer_set_scene(TesseraRenderer *renderer, const TesseraScene *scene,
                                TesseraError *error)
{
    Error own;
    return boundary_report(NEED(renderer, &own) && NEED(scene, &own) &&
                               set_scene(renderer, &scene->stage, &own),
                           &own, error);
}

static bool has_scene(const TesseraRenderer *renderer, Error *error)
{
    return renderer->stage.packed || FAIL(error, STATUS_USAGE, "the renderer has no scene yet");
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

static bool set_camera(TesseraRenderer *renderer, const TesseraCamera *camera, Error *error)
{
    ViewRequest request = {.name = camera->name,
                           .fov_degrees = camera->fov_degrees,
                           .has_lens_radius = camera->lens_radius > 0,
                           .lens_radius = camera->lens_radius,
                           .focus_distance = camera->focus_distance};
    View trial;
    char *name = NULL;
    bool ok = read_point("eye", camera->eye, &request.has_eye, &request.eye, error) &&
              read_point("target", camera->target, &request.has_target, &request.target, error) &&
              read_point("up", camera->up, &request.has_up, &request.up, error) &&
              CHECK_FIELD(camera, fov_degrees, 0, 179.9, error) &&
              CHECK_FIELD(camera, lens_radius, 0, 1e30, error) &&
              CHECK_FIELD(camera, focus_distance, 0, 1e30, error) &&
              stage_choose_view(&renderer->stage, &request, &trial, error) &&
              (!camera->name || (name = strdup(camera->name)) || FAIL_MEMORY(error));
    if (ok) {
        forget_camera(renderer);
        renderer->view = request;
        renderer->view.name = renderer->camera_name = name;
    }
    return ok;
}

bool tessera_renderer_set_camera(TesseraRenderer *renderer, const TesseraCamera *camera,
                                 TesseraError *error)
{
    Error own;
    TesseraCamera asked;
    return boundary_report(NEED(renderer, &own) && has_scene(renderer, &own) &&
                               COPY_OPTIONS(TesseraCamera, &asked, camera, &own) &&
                               set_camera(renderer, &asked, &own),
                           &own, error);
}

bool tessera_renderer_destroy(TesseraRenderer *renderer)
{
    if (!renderer)
        return true;
    bool all_ended = rig_free(&renderer->rig);
    stage_free(&renderer->stage);
    forget_camera(renderer);
    free(renderer);
    return all_ended;
}

static bool check_options(const TesseraRenderOptions *options, Error *error)
{
    return CHECK_FIELD(options, width, options->height != 0, FILM_MAX_EDGE, error) &&
           CHECK_FIELD(options, height, options->width != 0, FILM_MAX_EDGE, error) &&
           CHECK_FIELD(options, samples_per_pixel, 0, MAX_SPP, error) &&
           CHECK_FIELD(options, bounces, TESSERA_NO_BOUNCES, MAX_BOUNCES, error) &&
           CHECK_FIELD(options, seconds, 0, 1e8, error);
}

static bool watch_progress(void *context, const FrameStatus *frame)
{
    const TesseraRenderOptions *options = context;
    return !options->progress || options->progress(options->context, frame->progress);
}

static bool render(TesseraRenderer *renderer, TesseraRenderOptions *options, TesseraFilm **film,
                   Error *error)
{
    ViewRequest request = renderer->view;
    request.width = options->width;
    request.height = options->height;
    View view;
    FilmFile negative = {0};
    if (!stage_choose_view(&renderer->stage, &request, &view, error) ||
        !(negative.film = film_create(view_film_shape(&view, renderer->stage.packed), error)))
        return false;

    Take take = {
        .renderer = renderer->rig.renderer,
        .negative = &negative,
        .job = {.camera = view_camera_frame(&view, renderer->stage.packed),
                .end_sample = planned_samples(options->samples_per_pixel, options->seconds),
                .seed = options->seed,
                .bounces =
                    options->bounces ? (uint32_t)MAX_OF(options->bounces, 0) : DEFAULT_BOUNCES,
                .budget_ns = ns_from_seconds(options->seconds)},
        .watch = watch_progress,
        .context = options};
    RunRecord run = {.launch_ns = clock_now_ns()};
    TakeResult result;
    bool ok = take_run(&take, &result, error) &&
              (run_record_collect(&run, take.renderer) || FAIL_MEMORY(error));
    renderer_stop_frame(take.renderer); // The film is about to change hands.
    run.frame = result.frame;
    if (ok && film_sample_count(negative.film)) {
        rig_note_other_users(&renderer->rig, &run);
        ok = (*film = public_film_create(negative.film, &run)) || FAIL_MEMORY(error);
        negative.film = NULL;
    }
    if (ok && run.frame.state == FRAME_NO_DEVICE)
        ok = FAIL(error, STATUS_DEVICE, "no device is left; device %u: %s",
                  run.devices->status.info.index, run.devices->status.reason);
    film_file_free(&negative);
    free(run.devices);
    return ok && (run.frame.state == FRAME_DONE ||
                  FAIL(error, STATUS_INTERRUPTED, "the render was cancelled"));
}

bool tessera_render(TesseraRenderer *renderer, const TesseraRenderOptions *options,
                    TesseraFilm **film, TesseraError *error)
{
    Error own;
    TesseraRenderOptions asked;
    if (film)
        *film = NULL;
    return boundary_report(NEED(renderer, &own) && NEED(film, &own) && has_scene(renderer, &own) &&
                               COPY_OPTIONS(TesseraRenderOptions, &asked, options, &own) &&
                               check_options(&asked, &own) && render(renderer, &asked, film, &own),
                           &own, error);
}
