// Starting a session's job, and looking at its results.
#include "base/clock.h"
#include "session/frame_plan.h"
#include "session/output.h"
#include "session/session_state.h"
#include "session/setting_table.h"
#include "session/snapshot_state.h"

bool job_check_settings(const Settings *settings, Error *error)
{
    bool has_outputs = settings->outputs.count > 0;
    const ViewRequest *view = &settings->view;
    const struct {
        bool applies;
        const char *message;
    } faults[] = {
        {settings->samples.end && settings->noise > 0,
         "--noise judges all of a pixel's samples, so it cannot be split with --samples"},
        {settings->spp && settings->samples.end > settings->spp, "--samples goes beyond --spp"},
        {settings->resume && !settings->checkpoint_path && !settings_has_frames(settings),
         "--resume needs --checkpoint, --frames or --cameras"},
        {!setting_has_default(setting_find("fps"), settings) && !settings_has_frames(settings) &&
             settings_motion_frames(settings) == 0,
         "--fps needs --frames or --shutter"},
        {settings->frames.end - settings->frames.first > 1 && !has_outputs,
         "--frames needs --output, as only the last frame is kept in memory"},
        {settings->cameras && !has_outputs && !settings->frames.end,
         "--cameras needs --output, or --frames to pick one"},
        {settings->cameras && (view->name || view->has_eye || view->has_target || view->has_up),
         "--cameras places the camera, so it cannot have --camera, --eye, --target or --up"},
        {settings->cameras && (settings_has_turntable(settings) || settings->shutter_frames > 0),
         "--cameras shows one moment, so it cannot have a turntable or --shutter"},
        {settings->extra_layers && has_outputs && !outputs_include(settings, "exr") &&
             !outputs_include(settings, "film"),
         "--aov needs an .exr or a .film output"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (faults[i].applies)
            return FAIL(error, STATUS_USAGE, "%s", faults[i].message);
    return settings_check_needs(settings, error);
}

static bool hand_over(Session *session, const Settings *settings, Viewport *viewport, Error *error)
{
    if (!settings_copy(&session->job, settings, error)) {
        settings_free(&session->job);
        return false;
    }
    Framing framing;
    if (!viewport && session_framing(session, &framing))
        settings_prefer(&session->job, &framing.preferences);
    monitor_lock(&session->monitor);
    session->viewport = viewport;
    session->cancelled = false;
    RunRecord *run = &session->record.run;
    for (size_t i = 0; i < run->device_count; i++)
        run->devices[i] = (DeviceStatus){0};
    bool is_first = session->status.state == JOB_NONE && session->options.launch_ns;
    session->record =
        (JobRecord){.run = {.launch_ns = is_first ? session->options.launch_ns : clock_now_ns(),
                            .frame = {.state = FRAME_DONE},
                            .lock_step = session->job.lock_step,
                            .devices = run->devices,
                            .device_count = run->device_count},
                    .first_sample = settings->samples.first};
    if (session->status.state != JOB_NONE)
        message_queue_forget(&session->messages);
    session->status =
        (JobStatus){.state = JOB_PREPARING, .activity = "building trees", .seconds_left = -1};
    session->job_waiting = true;
    monitor_notify(&session->monitor);
    monitor_unlock(&session->monitor);
    return true;
}

static bool check_job(Session *session, const Settings *settings, Error *error)
{
    Framing framing;
    View view;
    uint32_t eye_devices[2];
    if (!session_await_devices(session, error))
        return false;
    if (!session_framing(session, &framing))
        return FAIL(error, STATUS_USAGE, "the renderer has no scene yet");
    return settings_check_phase(settings, PHASE_DEVICES, session->applied, error) &&
           settings_check_phase(settings, PHASE_SCENE, session->source.loaded.applied, error) &&
           device_set_find_eyes(&session->devices, settings, eye_devices, error) &&
           view_choose(&framing, &settings->view, &view, error) &&
           (settings->cameras || frame_plan_check_view(settings, &view, error));
}

bool session_start(Session *session, const Settings *settings, Error *error)
{
    if (!check_job(session, settings, error))
        return false;
    return hand_over(session, settings, NULL, error);
}

bool session_start_viewport(Session *session, const Settings *settings, Viewport *viewport,
                            Error *error)
{
    return hand_over(session, settings, viewport, error);
}

bool session_snapshot(Session *session, Snapshot **snapshot, Error *error)
{
    monitor_lock(&session->monitor);
    // Until it has an image of its own, a job holds the one before only for its memory.
    bool has_image = session->latest && session->record.frames;
    Snapshot *latest = has_image ? snapshot_retain(session->latest) : NULL;
    bool is_live = has_image && session->latest_is_live;
    bool is_blank = !is_live && !session->record.film_samples;
    monitor_unlock(&session->monitor);
    *snapshot = is_live ? snapshot_copy_live(latest, error) : is_blank ? NULL : latest;
    if (*snapshot != latest)
        snapshot_release(latest);
    return *snapshot || !is_live;
}

void session_collect_devices(Session *session)
{
    device_set_collect(&session->devices, session->record.run.devices);
}

bool session_report(Session *session, Report *report, Error *error)
{
    monitor_lock(&session->monitor);
    JobRecord record = session->record;
    RunRecord *run = &record.run;
    run->scene_ns = session->read_ns + session->pack_ns;
    run->frames = record.frames;
    run->devices = memory_copy(run->devices, run->device_count, sizeof *run->devices);
    monitor_unlock(&session->monitor);
    *report = (Report){0};
    if (!run->devices)
        return FAIL_MEMORY(error);
    int64_t now_ns = record.ended_ns ? record.ended_ns : clock_now_ns();
    if (run->frame.start_ns && !run->frame.end_ns)
        run->frame.end_ns = now_ns;
    run->end_ns = now_ns;
    Diagnosis diagnosis = diagnose(run);
    RunRecord rendering = *run;
    rendering.launch_ns = run->frame.start_ns;
    rendering.held_up_ns = 0;
    *report = (Report){.complete = run->frame.state == FRAME_DONE,
                       .width = record.shape.width,
                       .height = record.shape.height,
                       .eyes = record.shape.eyes,
                       .spp = run->frame.complete_samples,
                       .first_sample = MIN_OF(record.first_sample, run->frame.complete_samples),
                       .portals = record.portals,
                       .photons = record.photons,
                       .frames = record.frames,
                       .film_samples = record.film_samples,
                       .launch_ns = run->launch_ns,
                       .startup_seconds =
                           seconds_from_ns(MAX_OF(run->frame.start_ns - run->launch_ns, 0)),
                       .render_seconds = seconds_from_ns(run_render_ns(run)),
                       .save_seconds = seconds_from_ns(run->saving_ns),
                       .denoise_seconds = seconds_from_ns(run->denoising_ns),
                       .total_seconds = seconds_from_ns(now_ns - run->launch_ns),
                       .total = run_total_work(run),
                       .devices = run->devices,
                       .device_count = run->device_count,
                       .bottleneck_kind = bottleneck_name(diagnosis.bottleneck),
                       .render_bottleneck_kind = bottleneck_name(diagnose(&rendering).bottleneck)};
    text_copy(report->bottleneck, sizeof report->bottleneck, diagnosis.sentence);
    return true;
}

json_t *session_report_to_json(Session *session, const Snapshot *snapshot)
{
    Report report;
    json_t *figures = NULL;
    if (session_report(session, &report, &(Error){0}))
        figures = report_to_json(&report, snapshot ? snapshot_hash(snapshot) : 0);
    report_free(&report);
    json_t *warnings = message_queue_recall(&session->messages, session->source.loaded.warnings);
    return json_extended(figures, json_pack("{so}", "warnings", warnings));
}
