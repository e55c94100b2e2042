// tessera render
#include "cli/render.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/cli.h"
#include "session/output.h"

#define PROGRESS_BAR_WIDTH 30
#define POLL_NS (50 * NS_PER_MS)
#define EVENT_INTERVAL_NS (250 * NS_PER_MS)

static void show_progress(const Settings *settings, const JobStatus *status)
{
    char line[160], bar[PROGRESS_BAR_WIDTH + 1] = {0}, number[48] = "";
    if (settings_has_frames(settings) && status->state == JOB_RENDERING)
        snprintf(number, sizeof number, "frame %u (%u of %u)  ", status->frame,
                 status->frames_done + 1, status->frame_count);
    if (status->activity) {
        snprintf(line, sizeof line, "%s%s...", number, status->activity);
    } else {
        double share = status->progress;
        for (int i = 0; i < PROGRESS_BAR_WIDTH; i++)
            bar[i] = i < share * PROGRESS_BAR_WIDTH ? '#' : '.';
        snprintf(line, sizeof line, "%s[%s] %3.0f%%  %u spp  %s%s left", number, bar, 100 * share,
                 status->complete_samples, settings->noise > 0 ? "at most " : "",
                 text_duration(fmax(status->seconds_left, 0)).text);
    }
    cli_show_progress(line);
}

static void say_progress(const JobStatus *status)
{
    // clang-format off
    cli_say_event("progress", json_pack("{sf,so,si,si,si,si,ss}",
        "share", status->progress,
        "seconds_left", status->seconds_left < 0 ? json_null() : json_real(status->seconds_left),
        "frame", status->frame,
        "frames_done", status->frames_done,
        "frames", status->frame_count,
        "spp", status->complete_samples,
        "activity", status->activity ? status->activity : ""));
    // clang-format on
}

static JobStatus follow_job(Session *session, const Settings *settings)
{
    JobStatus status = session_poll(session, 0);
    for (int64_t event_due_ns = 0; job_is_running(status.state);) {
        if (status.state == JOB_RENDERING)
            cli_defer_interrupts();
        if (cli_interrupted())
            session_cancel(session);
        if (settings->has_json_progress && clock_now_ns() >= event_due_ns) {
            say_progress(&status);
            event_due_ns = clock_now_ns() + EVENT_INTERVAL_NS;
        }
        if (!settings->has_json_progress && !settings->quiet)
            show_progress(settings, &status);
        status = session_poll(session, clock_now_ns() + POLL_NS);
    }
    if (settings->has_json_progress)
        say_progress(&status);
    cli_clear_progress();
    return status;
}

static void say_summary(Session *session, const Settings *settings, const JobStatus *status)
{
    Report report;
    Buffer summary = {0};
    if (!session_report(session, &report, &(Error){0}))
        return;
    if (settings_has_frames(settings))
        buffer_printf(&summary, "%u of the %u frames were rendered in this run\n", report.frames,
                      status->frame_count);
    if (report.total.samples)
        report_write_summary(&report, &summary);
    if (status->is_underexposed)
        buffer_append_text(&summary,
                           "Most of the picture is very dark; --exposure auto brightens it.\n");
    if (status->is_dark)
        buffer_append_text(&summary, "The scene's own lights leave most of the picture black; "
                                     "--env studio adds the built-in ones.\n");
    cli_say(&summary);
    report_free(&report);
}

static const char *describe_saved(const Settings *settings, const JobStatus *status)
{
    if (status->any_unsaved && status->error.status)
        return "the files named above were not written";
    if (settings_has_frames(settings))
        return "the finished frames are saved";
    return status->has_samples ? "the picture so far is saved" : "no picture was written";
}

static int conclude(Session *session, const Settings *settings, const JobStatus *status)
{
    if (status->state == JOB_FAILED)
        return cli_fail(&status->error);
    if (!settings->quiet)
        say_summary(session, settings, status);
    if (status->state == JOB_DONE)
        return status->any_unsaved || status->error.status ? EXIT_FAILED : EXIT_DONE;
    bool lost_devices = status->state == JOB_NO_DEVICE;
    Error error;
    error_set(&error, lost_devices ? STATUS_DEVICE : STATUS_INTERRUPTED, "%s; %s%s",
              lost_devices ? "no device is left" : "interrupted", describe_saved(settings, status),
              status->checkpointed ? ", and --resume goes on from here" : "");
    return cli_fail(&error);
}

static bool start_job(Session *session, const CommandLine *line, const RenderSetup *setup,
                      Error *error)
{
    LoadedScene loaded;
    bool ok = session_read_scene(session, &loaded, command_line_scene(line), &line->settings,
                                 cli_notifier(), error);
    if (ok && setup->approve_scene)
        ok = setup->approve_scene(setup->context, &loaded, error);
    if (ok)
        ok = session_set_scene(session, &loaded, SCENE_FINAL, error);
    loaded_scene_free(&loaded);
    return ok && session_start(session, &line->settings, error);
}

int render_with(const CommandLine *line, RenderSetup setup)
{
    const Settings *settings = &line->settings;
    Error error;
    if (!outputs_check(settings, &line->arguments, &error)) {
        selection_free(&setup.selection);
        return cli_fail(&error);
    }
    Session *session = cli_create_session(settings, setup.selection, &error);
    int exit_status;
    if (session && start_job(session, line, &setup, &error)) {
        JobStatus status = follow_job(session, settings);
        exit_status = conclude(session, settings, &status);
    } else {
        exit_status = cli_fail(&error);
    }
    cli_destroy_session(session);
    return exit_status;
}

bool render_check_settings(const Settings *settings, Error *error)
{
    if (!settings->outputs.count)
        return FAIL(error, STATUS_USAGE, NO_OUTPUT_ADVICE);
    return job_check_settings(settings, error);
}

static int run_render(CommandLine *line)
{
    Error error;
    if (!render_check_settings(&line->settings, &error))
        return cli_fail(&error);
    return render_with(line, (RenderSetup){0});
}

const Command render_command = {
    .name = "render",
    .usage = "render [SCENE...] -o FILE [OPTIONS]",
    .summary = "Render a scene, or the built-in one, to files",
    .examples =
        "  tessera render -o still-life.png\n"
        "  tessera render room.glb -o room.png -o room.exr --size 1920x1080 --spp 256 --aov all\n"
        "  tessera render chair.glb -o chair.jpg --env studio.hdr --eye 1,1,2 --target 0,0.4,0\n"
        "  tessera render room.glb -o room.png --spp 8192 --checkpoint room.film --resume\n"
        "  tessera render chair.glb -o shop.jpg --background white --shadow-catcher --denoise\n"
        "  tessera render chair.glb -o turn-###.png --frames 0:120 --denoise\n",
    .user = FOR_RENDER,
    .most_arguments = 1,
    .adds_models = true,
    .run = run_render,
};
