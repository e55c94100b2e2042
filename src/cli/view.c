// tessera view
#include "base/process.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/command.h"
#include "session/output.h"
#include "view/viewer.h"

#ifdef TESSERA_HAS_VIEWER

// The timeline is copied for each frame that shows it, so it keeps only the last few seconds.
#define TIMELINE_CAPACITY 8192

static void print_command(const char *scene_path, const Settings *settings, const uint32_t *frame)
{
    Buffer command = {0};
    buffer_append_text(&command, "tessera render ");
    if (scene_path) {
        buffer_append_text(&command, scene_path[0] == '-' ? "./" : "");
        text_append_shell_word(&command, scene_path);
        buffer_append_text(&command, " ");
    }
    buffer_append_text(&command, "-o picture.png");
    settings_write_options(settings, &command);
    if (frame)
        buffer_printf(&command, " --frames %u", *frame);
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

static int run_view(CommandLine *line)
{
    const Settings *settings = &line->settings;
    Error error;
    if (outputs_include(settings, "film")) {
        error_set(&error, STATUS_USAGE,
                  "the viewer saves pictures; a .film needs `tessera render`");
        return cli_fail(&error);
    }
    if (!outputs_check(settings, &line->arguments, &error))
        return cli_fail(&error);
    ViewerOptions options = {.settings = settings,
                             .scene_path = command_line_scene(line),
                             .timeline = timeline_create(TIMELINE_CAPACITY, cli_launch_ns()),
                             .notifier = cli_notifier(),
                             .print_command = print_command};
    ViewerOutcome outcome = {0};
    bool ok = options.timeline ? viewer_run(&options, &outcome, &error) : FAIL_MEMORY(&error);
    if (ok && settings->trace_path)
        ok = timeline_save(options.timeline, settings->trace_path, &error);
    int status = !ok                               ? cli_fail(&error)
                 : settings->benchmark_seconds > 0 ? print_figures(settings, &outcome.benchmark)
                                                   : EXIT_DONE;
    if (outcome.left_thread)
        cli_note_stuck_thread();
    else
        timeline_release(options.timeline);
    return cli_end(status);
}

#else

static int run_view(CommandLine *line)
{
    (void)line;
    Error error;
    error_set(
        &error, STATUS_SYSTEM,
        "this build has no viewer; install SDL2, SDL2_ttf and Fontconfig and build again, or use "
        "`tessera render`");
    return cli_fail(&error);
}

#endif

static const SettingOverride overrides[] = {
    {.name = "output",
     .help = "Where the picture is saved, by P and on closing; may be repeated",
     .fallback_note = "a new tessera-001.png each time"},
    {.name = "size", .help = "Of the window, for each eye", .fallback_note = "1280x720 in all"},
    {.name = "spp", .fallback = "64"},
    {.name = "json", .help = "Print the figures of --benchmark as JSON"},
    {0},
};

const Command view_command = {
    .name = "view",
    .usage = "view [SCENE] [OPTIONS]",
    .summary = "Show a scene in a window while all devices refine it; H lists the keys",
    .examples = "  tessera view room.glb\n"
                "  tessera view chair.glb --env studio.hdr --spp 1024 -o chair.png\n"
                "  tessera view --stereo anaglyph --eye-devices 0,1\n"
                "  tessera view room.glb --benchmark 10\n",
    .user = FOR_VIEW,
    .overrides = overrides,
    .most_arguments = 1,
    .adds_models = true,
    .run = run_view,
};
