// tessera view
#include "base/text.h"
#include "cli/cli.h"
#include "cli/outputs.h"
#include "cli/setup.h"
#include "image/denoise.h"
#include "view/viewer.h"

#ifdef TESSERA_HAS_VIEWER

// The timeline is copied for each frame that shows it, so it keeps only the last few seconds.
#define TIMELINE_CAPACITY 8192

typedef struct {
    const Settings *settings;
    Timeline *timeline;
    Rig rig;
} ViewRun;

static Renderer *start_renderer(void *context, Notifier notifier, FrameJob *job, Error *error)
{
    ViewRun *run = context;
    run->rig.timeline = timeline_retain(run->timeline);
    RendererOptions options = setup_renderer_options(run->settings);
    options.notifier = notifier;
    return setup_start_rig(&run->rig, run->settings, options, job, error) ? run->rig.renderer
                                                                          : NULL;
}

static void stop_renderer(void *context)
{
    setup_free_rig(&((ViewRun *)context)->rig);
}

static void add_text(Buffer *command, const char *name, const char *value)
{
    buffer_printf(command, " --%s%s", name, value ? " " : "");
    if (value)
        text_append_shell_word(command, value);
}

static void add_number(Buffer *command, const char *name, double value, bool wanted)
{
    if (!wanted)
        return;
    buffer_printf(command, " --%s ", name);
    text_append_number(command, value);
}

static void add_vector(Buffer *command, const char *name, Vec3 v, bool wanted)
{
    add_number(command, name, v.x, wanted);
    for (int axis = 1; wanted && axis < 3; axis++) {
        buffer_append_text(command, ",");
        text_append_number(command, vec3_component(v, axis));
    }
}

static void add_view(Buffer *command, const ViewRequest *view)
{
    static const char *const stereo_names[] = {NULL, "sbs", "tb", "anaglyph"};
    if (view->name)
        add_text(command, "camera", view->name);
    add_vector(command, "eye", view->eye, view->has_eye);
    add_vector(command, "target", view->target, view->has_target);
    add_vector(command, "up", view->up, view->has_up);
    add_number(command, "fov", view->fov_degrees, view->fov_degrees > 0);
    add_number(command, "ortho", view->orthographic_height, view->orthographic_height > 0);
    add_number(command, "aperture", view->lens_radius, view->has_lens_radius);
    add_number(command, "focus", view->focus_distance, view->focus_distance > 0);
    if (view->stereo)
        add_text(command, "stereo", stereo_names[view->stereo]);
    add_number(command, "convergence", view->convergence, view->stereo && view->convergence > 0);
    add_number(command, "eye-distance", view->eye_distance, view->stereo && view->eye_distance > 0);
}

static void print_command(void *context, const ViewerState *state)
{
    const Settings *settings = ((ViewRun *)context)->settings;
    const StageRequest *stage = &state->stage;
    Buffer command = {0};
    buffer_append_text(&command, "tessera render ");
    if (stage->scene_path) {
        buffer_append_text(&command, stage->scene_path[0] == '-' ? "./" : "");
        text_append_shell_word(&command, stage->scene_path);
        buffer_append_text(&command, " ");
    }
    buffer_printf(&command, "-o picture.png --size %ux%u --spp %u", state->view.width,
                  state->view.height, state->spp);
    add_view(&command, &state->view);
    const char *choices[][2] = {{"scene", stage->import.scene},
                                {"variant", stage->import.variant},
                                {"animation", stage->import.animation}};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i][1])
            add_text(&command, choices[i][0], choices[i][1]);
    if (stage->lighting == LIGHTING_FILE || stage->lighting == LIGHTING_STUDIO)
        add_text(&command, "env", stage->environment_path ? stage->environment_path : "studio");
    add_vector(&command, "env", stage->environment_color, stage->lighting == LIGHTING_COLOR);
    if (state->tone.exposure_mode == EXPOSURE_AUTO)
        add_text(&command, "exposure", "auto");
    add_number(&command, "exposure", state->tone.exposure_ev,
               state->tone.exposure_mode == EXPOSURE_FIXED);
    for (const GivenOption *given = settings->given.items;
         given < settings->given.items + settings->given.count; given++)
        if ((given->sets & (OPTIONS_SCENE | OPTIONS_PICTURE | OPTIONS_TONE)) &&
            !(given->sets & OPTION_IS_LIVE))
            add_text(&command, given->name, given->value);
    buffer_append_text(&command, "\n");
    cli_print(&command);
}

static int print_figures(const Settings *settings, const ViewerFigures *figures)
{
    Buffer output = {0};
    double rate = figures->frames ? (double)figures->frames / figures->seconds : 0;
    double share = figures->frames ? figures->mean_pixels / figures->width / figures->height : 0;
    if (settings->json)
        // clang-format off
        text_append_json(&output, json_pack("{si,si,sI,sf,sf,sf,sf,sf,sf}",
            "width", (int)figures->width,
            "height", (int)figures->height,
            "frames", (json_int_t)figures->frames,
            "seconds", figures->seconds,
            "frames_per_second", rate,
            "pixel_share", share,
            "median_delay_seconds", figures->median_delay_seconds,
            "delay_95_seconds", figures->delay_95_seconds,
            "longest_delay_seconds", figures->longest_delay_seconds));
    // clang-format on
    else
        buffer_printf(&output,
                      "%.1f frames a second at %ux%u, with %.1f%% of the pixels rendered\n"
                      "input to picture: median %.1f ms, 95%% within %.1f ms, longest %.1f ms\n",
                      rate, figures->width, figures->height, 100 * share,
                      1e3 * figures->median_delay_seconds, 1e3 * figures->delay_95_seconds,
                      1e3 * figures->longest_delay_seconds);
    return cli_print(&output);
}

static int run_view(Settings *settings)
{
    settings->stage.features = settings->denoise ? FEATURE_FIRST_HITS : 0;
    Timeline *timeline = timeline_create(TIMELINE_CAPACITY, cli_launch_ns());
    ViewRun run = {.settings = settings, .timeline = timeline};
    ViewerOptions options = {.state = {settings->stage, settings->view, settings->tone,
                                       settings->spp ? settings->spp : DEFAULT_SPP},
                             .source = {start_renderer, stop_renderer, &run},
                             .timeline = timeline,
                             .lock_step = settings->lock_step,
                             .denoise = settings->denoise,
                             .full_resolution = settings->full_resolution,
                             .benchmark_seconds = settings->benchmark_seconds,
                             .save_paths = settings->outputs.items,
                             .save_path_count = settings->outputs.count,
                             .notifier = cli_notifier(),
                             .print_command = print_command,
                             .context = &run};
    ViewerOutcome outcome = {0};
    Error error;
    bool ok =
        (!outputs_include(settings, "film") ||
         FAIL(&error, STATUS_USAGE, "the viewer saves pictures; a .film needs `tessera render`")) &&
        outputs_check(settings, &error) && (!settings->denoise || denoiser_check(&error)) &&
        viewer_run(&options, &outcome, &error) &&
        (!settings->trace_path || timeline_save(timeline, settings->trace_path, &error));
    int status = !ok                             ? cli_fail(&error)
                 : options.benchmark_seconds > 0 ? print_figures(settings, &outcome.benchmark)
                                                 : EXIT_DONE;
    if (outcome.left_thread)
        cli_note_stuck_thread();
    else
        timeline_release(timeline);
    return cli_end(status);
}

#else

static int run_view(Settings *settings)
{
    (void)settings;
    Error error;
    error_set(&error, STATUS_SYSTEM,
              "this build has no viewer; install SDL2 (libsdl2-dev) and build again, or use "
              "`tessera render`");
    return cli_fail(&error);
}

#endif

const Command view_command = {
    .name = "view",
    .usage = "view [SCENE] [OPTIONS]",
    .summary = "Show a scene in a window while all devices refine it; H lists the keys",
    .examples = "  tessera view room.glb\n"
                "  tessera view chair.glb --env studio.hdr --spp 1024 -o chair.png\n"
                "  tessera view --stereo anaglyph --eye-devices 0,1\n"
                "  tessera view room.glb --benchmark 10\n",
    .options = OPTIONS_SCENE | OPTIONS_PICTURE | OPTIONS_STEREO | OPTIONS_TONE |
               OPTIONS_DEVICE_CHOICE | OPTIONS_SCHEDULING | OPTIONS_OUTPUT | OPTIONS_VIEWER |
               OPTIONS_JSON,
    .most_arguments = 1,
    .run = run_view,
};
