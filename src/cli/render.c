// tessera render
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/outputs.h"
#include "cli/report.h"
#include "cli/rig.h"
#include "image/save.h"

#define PROGRESS_INTERVAL_NS (100 * NS_PER_MS)
#define PROGRESS_BAR_WIDTH 30
#define TRACE_CAPACITY (1 << 20)

typedef struct {
    const Settings *settings;
    Rig rig;
    Stage stage;
    View view;
    Film *film;
    RunRecord record;
} RenderRun;

static void show_progress(Renderer *renderer, const FrameStatus *frame)
{
    char line[160], bar[PROGRESS_BAR_WIDTH + 1] = {0};
    if (frame->progress > 0) {
        double spent = seconds_from_ns(clock_now_ns() - frame->start_ns);
        for (int i = 0; i < PROGRESS_BAR_WIDTH; i++)
            bar[i] = i < frame->progress * PROGRESS_BAR_WIDTH ? '#' : '.';
        snprintf(line, sizeof line, "[%s] %3.0f%%  %u spp  %s left", bar, 100 * frame->progress,
                 frame->complete_samples, text_duration(spent / frame->progress - spent).text);
    } else {
        const char *activity = NULL;
        for (size_t i = 0; !activity && i < renderer_device_count(renderer); i++)
            activity = renderer_device_status(renderer, i).activity;
        snprintf(line, sizeof line, "%s...", activity ? activity : "starting");
    }
    cli_show_progress(line);
}

static bool render_frame(RenderRun *run, Error *error)
{
    Renderer *renderer = run->rig.renderer;
    RunRecord *record = &run->record;
    FrameJob job = rig_frame_job(&run->rig, run->settings);
    job.film = run->film;
    job.camera = view_camera_frame(&run->view, run->stage.packed);
    *record = (RunRecord){.launch_ns = cli_launch_ns(), .lock_step = job.lock_step};
    if (!(run_record_collect(record, renderer) || FAIL_MEMORY(error)) ||
        !renderer_start_frame(renderer, &job, error))
        return false;
    cli_defer_interrupts();
    do {
        rig_note_other_users(&run->rig, record);
        record->frame = renderer_wait(renderer, clock_now_ns() + PROGRESS_INTERVAL_NS);
        if (record->frame.state == FRAME_RUNNING && !run->settings->quiet)
            show_progress(renderer, &record->frame);
    } while (record->frame.state == FRAME_RUNNING && !cli_interrupted());
    renderer_stop_frame(renderer);
    cli_clear_progress();
    record->frame = renderer_wait(renderer, 0);
    run_record_collect(record, renderer);
    return true;
}

// Each file is tried even if one before it fails.
static bool save_pictures(const RenderRun *run)
{
    const Settings *settings = run->settings;
    Picture picture;
    Error error;
    bool developed = film_to_picture(run->film, run->view.stereo, &picture, &error), ok = developed;
    if (!developed)
        cli_fail(&error);
    for (size_t i = 0; developed && i < settings->outputs.count; i++) {
        if (!image_save(settings->outputs.items[i], &picture, &settings->tone, &error)) {
            cli_fail(&error);
            ok = false;
        }
    }
    Buffer hint = {0};
    if (ok && !settings->quiet && run->stage.lit_as_authored &&
        tone_is_dark(&settings->tone, &picture.eyes[0]))
        buffer_append_text(&hint, "The scene's own lights leave most of the picture black; --env "
                                  "studio adds the built-in ones.\n");
    cli_say(&hint);
    picture_free(&picture);
    return ok;
}

static bool save_records(const RenderRun *run, Error *error)
{
    const Settings *settings = run->settings;
    Buffer report = {0};
    if (settings->report_path)
        text_append_json(&report, run_to_json(&run->record, run->film));
    bool ok = (!report.failed || FAIL_MEMORY(error)) &&
              (!settings->report_path ||
               file_write_atomic(settings->report_path, buffer_view(&report), error)) &&
              (!settings->trace_path || trace_save(run->rig.trace, settings->trace_path, error));
    buffer_free(&report);
    return ok;
}

static int conclude(const RenderRun *run)
{
    DeviceWork total = run_total_work(&run->record);
    Notifier notifier = cli_notifier();
    Error error;
    // An empty picture must not replace an earlier one.
    bool saved = total.samples && save_pictures(run);
    int status = save_records(run, &error) ? (saved ? EXIT_DONE : EXIT_FAILED) : cli_fail(&error);
    if (total.dropped_samples)
        notifier_warn(&notifier, "%llu samples were not finite numbers, and count as black",
                      (unsigned long long)total.dropped_samples);
    Buffer summary = {0};
    if (!run->settings->quiet && total.samples)
        run_write_summary(&run->record, run->film, &summary);
    cli_say(&summary);

    FrameState state = run->record.frame.state;
    if (state == FRAME_DONE)
        return status;
    const char *cause = state == FRAME_NO_DEVICE ? "no device is left" : "interrupted";
    error_set(&error, state == FRAME_NO_DEVICE ? STATUS_DEVICE : STATUS_INTERRUPTED,
              saved ? "%s; the picture so far is saved" : "%s; no picture was written", cause);
    return cli_fail(&error);
}

static int run_render(Settings *settings)
{
    RenderRun run = {.settings = settings};
    Error error;
    bool ok =
        (settings->outputs.count ||
         FAIL(&error, STATUS_USAGE, "no output file; add one, such as -o picture.png")) &&
        outputs_check(settings, &error) &&
        (!settings->trace_path || (run.rig.trace = trace_create(TRACE_CAPACITY, cli_launch_ns())) ||
         FAIL_MEMORY(&error)) &&
        rig_start(&run.rig, settings, &error) &&
        rig_load(&run.rig, settings, &run.stage, &run.view, &error) &&
        outputs_check_formats(settings, run.view.width * stereo_columns(run.view.stereo),
                              run.view.height * stereo_rows(run.view.stereo), &error) &&
        (run.film = film_create(view_film_shape(&run.view, run.stage.packed), &error)) &&
        render_frame(&run, &error);
    int status = ok ? conclude(&run) : cli_fail(&error);
    rig_free(&run.rig);
    film_destroy(run.film);
    stage_free(&run.stage);
    free(run.record.devices);
    return status;
}

const Command render_command = {
    .name = "render",
    .usage = "render [SCENE] -o FILE [OPTIONS]",
    .summary = "Render a scene, or the built-in one, to files",
    .examples =
        "  tessera render -o still-life.png\n"
        "  tessera render room.glb -o room.png -o room.pfm --size 1920x1080 --spp 256\n"
        "  tessera render chair.glb -o chair.jpg --env studio.hdr --eye 1,1,2 --target 0,0.4,0\n"
        "  tessera render room.glb -o room.png --devices gpu --trace timeline.svg\n",
    .options = OPTIONS_SCENE | OPTIONS_PICTURE | OPTIONS_STEREO | OPTIONS_TONE |
               OPTIONS_DEVICE_CHOICE | OPTIONS_SCHEDULING | OPTIONS_OUTPUT | OPTIONS_RECORDS,
    .most_arguments = 1,
    .run = run_render,
};
