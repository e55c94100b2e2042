// tessera render
#include "cli/render.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/task.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/outputs.h"
#include "cli/report.h"
#include "cli/shooting.h"
#include "image/denoise.h"
#include "render/take.h"

#define PROGRESS_BAR_WIDTH 30
#define TIMELINE_CAPACITY (1 << 20)
// A GPU renders a frame in less time than one core takes to compress it.
#define MOST_SAVERS 6

// One image, from its film until it is saved.
typedef struct {
    const Settings *settings;
    uint32_t frame;
    FilmFile negative;
    TakeResult result;
    bool is_dark;
    BackgroundTask saver;
} Image;

typedef struct {
    const Settings *settings;
    Rig rig;
    FrameJob job;
    // As read. With an animation it stays unpacked, and the poses are loaded one ahead.
    Stage first, pose, next_pose;
    bool is_animated;
    BackgroundTask loader;
    uint32_t loading_frame;

    Image images[MOST_SAVERS], *latest;
    size_t rendered;
    uint64_t samples;
    uint32_t windows;
    RunRecord record;
    bool any_unsaved;
} RenderRun;

static bool watch_progress(void *context, const FrameStatus *frame)
{
    RenderRun *run = context;
    Renderer *renderer = run->rig.renderer;
    char line[160], bar[PROGRESS_BAR_WIDTH + 1] = {0}, number[32] = "";
    rig_note_other_users(&run->rig, &run->record);
    if (run->settings->frames.end)
        snprintf(number, sizeof number, "frame %u  ", run->latest->frame);
    if (frame->start_ns && frame->progress > 0) {
        double spent = seconds_from_ns(clock_now_ns() - frame->start_ns);
        for (int i = 0; i < PROGRESS_BAR_WIDTH; i++)
            bar[i] = i < frame->progress * PROGRESS_BAR_WIDTH ? '#' : '.';
        snprintf(line, sizeof line, "%s[%s] %3.0f%%  %u spp  %s%s left", number, bar,
                 100 * frame->progress, frame->complete_samples,
                 run->settings->noise > 0 ? "at most " : "",
                 text_duration(spent / frame->progress - spent).text);
    } else {
        const char *activity = NULL;
        for (size_t i = 0; !activity && i < renderer_device_count(renderer); i++)
            activity = renderer_device_status(renderer, i).activity;
        snprintf(line, sizeof line, "%s%s...", number, activity ? activity : "starting");
    }
    if (!run->settings->quiet)
        cli_show_progress(line);
    return !cli_interrupted();
}

// A frame that is finished has no more use for its checkpoint.
static bool save_image(void *context, Error *error)
{
    Image *image = context;
    const Settings *settings = image->settings;
    if (!outputs_save(settings, &image->negative, image->frame, image->result.is_even,
                      &image->is_dark))
        return FAIL(error, STATUS_SYSTEM, "an output is missing");
    if (settings->frames.end && settings->checkpoint_path &&
        !outputs_include(settings, path_extension(settings->checkpoint_path))) {
        Buffer path = output_path(settings, settings->checkpoint_path, image->frame);
        file_remove(buffer_text(&path));
        buffer_free(&path);
    }
    return true;
}

static bool render_image(RenderRun *run, const Stage *stage, uint32_t frame, Error *error)
{
    const Settings *settings = run->settings;
    size_t savers = CLAMPED(thread_core_count() / 2, 2, MOST_SAVERS);
    Image *image = &run->images[run->rendered % savers];
    View view;
    run->any_unsaved |= !task_finish(&image->saver, error);
    if (!shooting_choose_view(settings, stage, frame, &view, error) ||
        !shooting_load_negative(settings, stage, &view, frame, &image->negative, error))
        return false;
    image->settings = settings;
    image->frame = frame;
    run->latest = image;
    run->windows = stage->packed->header.portal_count;
    Buffer checkpoint =
        output_path(settings, settings->checkpoint_path ? settings->checkpoint_path : "", frame);
    Take take = {run->rig.renderer,
                 &image->negative,
                 run->job,
                 settings->noise,
                 settings->checkpoint_path ? buffer_text(&checkpoint) : NULL,
                 ns_from_seconds(settings->checkpoint_seconds),
                 settings->checkpoint_path || outputs_include(settings, "film"),
                 cli_notifier(),
                 watch_progress,
                 run};
    take.job.camera = view_camera_frame(&view, stage->packed);
    take.job.continues = run->rendered++ > 0;
    cli_defer_interrupts();
    bool ok = take_run(&take, &image->result, error);
    buffer_free(&checkpoint);
    int64_t start_ns = run->record.frame.start_ns;
    run->record.frame = image->result.frame;
    run->record.frame.start_ns = start_ns ? start_ns : image->result.frame.start_ns;
    // An empty picture must not replace an earlier one, nor an unfinished frame pass for finished.
    uint64_t samples = ok ? film_sample_count(image->negative.film) : 0;
    run->samples += samples;
    if (samples && (image->result.frame.state == FRAME_DONE || !settings->frames.end))
        task_start(&image->saver, save_image, image);
    else
        run->any_unsaved = true;
    return ok;
}

// The first from `frame` on that is still to do.
static uint32_t next_frame(const Settings *settings, uint32_t frame)
{
    for (bool done = true; settings->resume && frame < settings->frames.end; frame++) {
        for (size_t i = 0; i < settings->outputs.count; i++) {
            Buffer path = output_path(settings, settings->outputs.items[i], frame);
            done &= file_size(buffer_text(&path)) > 0 &&
                    !(settings->checkpoint_path &&
                      strcmp(settings->outputs.items[i], settings->checkpoint_path) == 0);
            buffer_free(&path);
        }
        if (!done)
            break;
    }
    return frame;
}

static bool load_next_pose(void *context, Error *error)
{
    RenderRun *run = context;
    stage_free(&run->next_pose);
    return shooting_load_pose(run->settings, &run->first,
                              shooting_frame_seconds(run->settings, run->loading_frame),
                              renderer_layouts(run->rig.renderer), &run->next_pose, error);
}

static void load_ahead(RenderRun *run, uint32_t frame)
{
    run->loading_frame = frame;
    if (run->is_animated && frame < run->settings->frames.end)
        task_start(&run->loader, load_next_pose, run);
}

static bool render_frames(RenderRun *run, Error *error)
{
    const Settings *settings = run->settings;
    View view;
    run->is_animated = shooting_is_animated(settings, &run->first);
    if (!shooting_choose_view(settings, &run->first, 0, &view, error) ||
        (!run->is_animated && !rig_pack(&run->rig, &run->first, error)))
        return false;
    load_ahead(run, next_frame(settings, settings->frames.first));
    while (run->loading_frame < MAX_OF(settings->frames.end, 1) &&
           run->record.frame.state == FRAME_DONE) {
        uint32_t frame = run->loading_frame;
        if (!task_finish(&run->loader, error))
            return false;
        if (cli_interrupted()) {
            run->record.frame.state = FRAME_NONE;
            break;
        }
        if (run->is_animated) {
            Stage before = run->pose;
            run->pose = run->next_pose;
            run->next_pose = before;
            renderer_set_scene(
                run->rig.renderer,
                (SceneOrder){run->pose.packed, run->pose.features, {true, run->pose.pose_seconds}});
        }
        load_ahead(run, next_frame(settings, frame + 1));
        if (!render_image(run, run->is_animated ? &run->pose : &run->first, frame, error))
            return false;
    }
    return true;
}

static bool save_records(const RenderRun *run, Error *error)
{
    const Settings *settings = run->settings;
    Buffer report = {0};
    if (settings->report_path)
        text_append_json(
            &report, json_extended(
                         run_to_json(&run->record, run->latest ? run->latest->negative.film : NULL),
                         json_pack("{sI,sI,sI}", "samples", (json_int_t)run->samples, "windows",
                                   (json_int_t)run->windows, "frames", (json_int_t)run->rendered)));
    bool ok =
        (!report.failed || FAIL_MEMORY(error)) &&
        (!settings->report_path ||
         file_write_atomic(settings->report_path, buffer_view(&report), error)) &&
        (!settings->trace_path || timeline_save(run->rig.timeline, settings->trace_path, error));
    buffer_free(&report);
    return ok;
}

static void write_summary(const RenderRun *run, DeviceWork total, Buffer *summary)
{
    const Settings *settings = run->settings;
    if (settings->frames.end)
        buffer_printf(summary, "%zu of the %u frames were rendered in this run\n", run->rendered,
                      settings->frames.end - settings->frames.first);
    if (!run->latest)
        return;
    if (total.samples)
        run_write_summary(&run->record, run->latest->negative.film, summary);
    if (run->latest->is_dark && run->first.lit_as_authored)
        buffer_append_text(summary, "The scene's own lights leave most of the picture black; --env "
                                    "studio adds the built-in ones.\n");
}

static int conclude(const RenderRun *run)
{
    DeviceWork total = run_total_work(&run->record);
    Notifier notifier = cli_notifier();
    Error error;
    int status =
        save_records(run, &error) ? (run->any_unsaved ? EXIT_FAILED : EXIT_DONE) : cli_fail(&error);
    if (total.dropped_samples)
        notifier_warn(&notifier, "%llu samples were not finite numbers, and count as black",
                      (unsigned long long)total.dropped_samples);
    Buffer summary = {0};
    if (!run->settings->quiet)
        write_summary(run, total, &summary);
    cli_say(&summary);

    FrameState state = run->record.frame.state;
    if (state == FRAME_DONE)
        return status;
    error_set(&error, state == FRAME_NO_DEVICE ? STATUS_DEVICE : STATUS_INTERRUPTED, "%s; %s%s",
              state == FRAME_NO_DEVICE ? "no device is left" : "interrupted",
              run->settings->frames.end ? "the finished frames are saved"
              : run->any_unsaved        ? "no picture was written"
                                        : "the picture so far is saved",
              run->latest && run->latest->result.checkpointed ? ", and --resume goes on from here"
                                                              : "");
    return cli_fail(&error);
}

int render_with(const Settings *settings, RenderSetup setup)
{
    RenderRun run = {.settings = settings,
                     .rig = {.selection = setup.selection},
                     .record = {.launch_ns = cli_launch_ns(),
                                .lock_step = settings->lock_step,
                                .frame = {.state = FRAME_DONE}}};
    RendererOptions options = setup_renderer_options(settings);
    options.create_remote_backend = setup.create_remote_backend;
    Error error, ignored;
    bool ok = outputs_check(settings, &error) &&
              (!settings->denoise || !outputs_need_pictures(settings) || denoiser_check(&error)) &&
              (!settings->trace_path ||
               (run.rig.timeline = timeline_create(TIMELINE_CAPACITY, cli_launch_ns())) ||
               FAIL_MEMORY(&error)) &&
              setup_start_rig(&run.rig, settings, options, &run.job, &error) &&
              rig_read(&run.rig, &settings->stage, &run.first, &error) &&
              (!setup.approve_scene || setup.approve_scene(setup.context, &run.first, &error)) &&
              (run_record_collect(&run.record, run.rig.renderer) || FAIL_MEMORY(&error));
    if (ok)
        rig_note_other_users(&run.rig, &run.record);
    ok = ok && render_frames(&run, &error) && run_record_collect(&run.record, run.rig.renderer);
    cli_clear_progress();
    task_finish(&run.loader, &ignored);
    for (size_t i = 0; i < MOST_SAVERS; i++)
        run.any_unsaved |= !task_finish(&run.images[i].saver, &ignored);
    int status = ok ? conclude(&run) : cli_fail(&error);
    setup_free_rig(&run.rig);
    for (size_t i = 0; i < MOST_SAVERS; i++)
        film_file_free(&run.images[i].negative);
    stage_free(&run.first);
    stage_free(&run.pose);
    stage_free(&run.next_pose);
    free(run.record.devices);
    return status;
}

static int run_render(Settings *settings)
{
    Error error;
    return shooting_complete_settings(settings, &error) ? render_with(settings, (RenderSetup){0})
                                                        : cli_fail(&error);
}

const Command render_command = {
    .name = "render",
    .usage = "render [SCENE] -o FILE [OPTIONS]",
    .summary = "Render a scene, or the built-in one, to files",
    .examples =
        "  tessera render -o still-life.png\n"
        "  tessera render room.glb -o room.png -o room.exr --size 1920x1080 --spp 256 --aov all\n"
        "  tessera render chair.glb -o chair.jpg --env studio.hdr --eye 1,1,2 --target 0,0.4,0\n"
        "  tessera render room.glb -o room.png --spp 8192 --checkpoint room.film --resume\n"
        "  tessera render chair.glb -o turn-###.png --frames 0:120 --denoise\n",
    .options = OPTIONS_SCENE | OPTIONS_PICTURE | OPTIONS_STEREO | OPTIONS_TONE | OPTIONS_PRINT |
               OPTIONS_OFFLINE | OPTIONS_DEVICE_CHOICE | OPTIONS_SCHEDULING | OPTIONS_OUTPUT |
               OPTIONS_RECORDS,
    .most_arguments = 1,
    .run = run_render,
};
