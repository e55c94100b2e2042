// A session's life, its thread and its devices.
#include "base/clock.h"
#include "session/session_state.h"
#include "session/setting_table.h"

#define TIMELINE_CAPACITY (1 << 20)
#define READY_POLL_NS (10 * NS_PER_MS)

int64_t session_record_step(Session *session, const char *label, int64_t start_ns)
{
    int64_t now_ns = clock_now_ns();
    timeline_add_span(session->timeline, (TimelineSpan){.kind = SPAN_SETUP,
                                                        .track = session->start_up_track,
                                                        .start_ns = start_ns,
                                                        .end_ns = now_ns,
                                                        .label = label});
    return now_ns - start_ns;
}

static void start_devices(Session *session)
{
    int64_t start_ns = clock_now_ns();
    RendererOptions options = {.timeline = session->timeline,
                               .notifier = message_queue_warnings(&session->messages)};
    Error error;
    bool ok = device_set_start(&session->devices, &session->device_settings, options,
                               &session->cancelled, &error);
    timeline_add_span(session->timeline,
                      (TimelineSpan){.kind = SPAN_SETUP,
                                     .track = timeline_add_track(session->timeline, "session"),
                                     .start_ns = start_ns,
                                     .end_ns = clock_now_ns(),
                                     .label = "listing devices"});
    RunRecord *run = &session->record.run;
    monitor_lock(&session->monitor);
    if (ok) {
        run->devices = NEW_ARRAY(DeviceStatus, session->devices.selection.devices.count);
        run->device_count = run->devices ? session->devices.selection.devices.count : 0;
        ok = run->devices || FAIL_MEMORY(&error);
    }
    if (!ok)
        session->device_error = error;
    else if (session->features_known)
        renderer_expect_features(session->devices.renderer, session->expected_features);
    session->devices_chosen = true;
    monitor_notify(&session->monitor);
    monitor_unlock(&session->monitor);
}

static void *run_session(void *argument)
{
    Session *session = argument;
    start_devices(session);
    monitor_lock(&session->monitor);
    while (session->job_waiting || !session->quitting) {
        if (!session->job_waiting) {
            monitor_wait(&session->monitor);
            continue;
        }
        session->job_waiting = false;
        monitor_unlock(&session->monitor);
        JobState state = session->viewport ? refinement_run(session) : sequence_run(session);
        settings_free(&session->job);
        monitor_lock(&session->monitor);
        session->record.ended_ns = clock_now_ns();
        session->status.state = state;
        session->status.activity = NULL;
        monitor_notify(&session->monitor);
    }
    monitor_unlock(&session->monitor);
    return NULL;
}

static void free_session(Session *session)
{
    scene_source_free(&session->source);
    snapshot_release(session->latest);
    free(session->record.run.devices);
    timeline_release(session->timeline);
    json_decref(session->applied);
    settings_free(&session->device_settings);
    message_queue_destroy(&session->messages);
    monitor_destroy(&session->monitor);
    free(session);
}

static bool set_up(Session *session, const SessionOptions *options, Error *error)
{
    session->options = *options;
    session->options.settings = &session->device_settings;
    session->devices.selection = options->selection;
    monitor_init(&session->monitor);
    message_queue_init(&session->messages);
    if (!settings_copy(&session->device_settings, options->settings, error))
        return false;
    session->applied = settings_describe_phase(options->settings, PHASE_DEVICES);
    session->timeline = timeline_retain(options->timeline);
    bool needs_timeline = options->settings->trace_path != NULL;
    if (needs_timeline && !session->timeline)
        session->timeline = timeline_create(
            TIMELINE_CAPACITY, options->launch_ns ? options->launch_ns : clock_now_ns());
    if (!session->applied || (needs_timeline && !session->timeline))
        return FAIL_MEMORY(error);
    session->start_up_track = timeline_add_track(session->timeline, "start-up");
    return thread_start(&session->thread, run_session, session) ||
           FAIL(error, STATUS_SYSTEM, "cannot start a thread");
}

Session *session_create(const SessionOptions *options, Error *error)
{
    Selection selection = options->selection;
    Session *session = NEW(Session);
    if (session && set_up(session, options, error))
        return session;
    if (session)
        free_session(session);
    else
        error_set(error, STATUS_MEMORY, "out of memory");
    selection_free(&selection);
    return NULL;
}

static void deliver_messages(Session *session)
{
    const SessionOptions *options = &session->options;
    message_queue_deliver(&session->messages,
                          (Notifier[MESSAGE_KINDS]){[MESSAGE_WARNING] = options->warnings,
                                                    [MESSAGE_FAILURE] = options->failures,
                                                    [MESSAGE_FILE] = options->files});
}

bool session_destroy(Session *session)
{
    if (!session)
        return true;
    session_cancel(session);
    monitor_lock(&session->monitor);
    session->quitting = true;
    monitor_notify(&session->monitor);
    monitor_unlock(&session->monitor);
    pthread_join(session->thread, NULL);
    bool all_ended = device_set_free(&session->devices);
    deliver_messages(session);
    free_session(session);
    return all_ended;
}

bool session_has_devices(Session *session, Error *error)
{
    monitor_lock(&session->monitor);
    while (!session->devices_chosen)
        monitor_wait(&session->monitor);
    monitor_unlock(&session->monitor);
    if (session->device_error.status)
        *error = session->device_error;
    return !session->device_error.status;
}

bool session_await_devices(Session *session, Error *error)
{
    // The user is told meanwhile if they are waited for.
    for (bool are_chosen = false; !are_chosen;) {
        deliver_messages(session);
        monitor_lock(&session->monitor);
        if (!session->devices_chosen)
            monitor_wait_until(&session->monitor, clock_now_ns() + 10 * READY_POLL_NS);
        are_chosen = session->devices_chosen;
        monitor_unlock(&session->monitor);
    }
    bool ok = session_has_devices(session, error);
    deliver_messages(session);
    return ok;
}

static bool is_getting_ready(Session *session, size_t place)
{
    DeviceStatus status = session_device_status(session, place);
    return status.health == HEALTH_OK &&
           (status.activity || (session->shown.packed && !status.ready_ns));
}

void session_await_ready(Session *session)
{
    for (size_t place = 0; place < session_devices(session)->count; place++) {
        while (is_getting_ready(session, place)) {
            clock_sleep_ns(READY_POLL_NS);
            deliver_messages(session);
        }
    }
    deliver_messages(session);
}

const DeviceList *session_devices(const Session *session)
{
    return &session->devices.selection.devices;
}

DeviceStatus session_device_status(Session *session, size_t place)
{
    return renderer_device_status(session->devices.renderer, place);
}

void session_enable_device(Session *session, size_t place, bool enabled)
{
    renderer_enable_device(session->devices.renderer, place, enabled);
}

JobStatus session_poll(Session *session, int64_t deadline_ns)
{
    deliver_messages(session);
    monitor_lock(&session->monitor);
    JobState before = session->status.state;
    while (job_is_running(before) && session->status.state == before &&
           clock_now_ns() < deadline_ns)
        monitor_wait_until(&session->monitor, deadline_ns);
    JobStatus status = session->status;
    monitor_unlock(&session->monitor);
    deliver_messages(session);
    return status;
}

void session_cancel(Session *session)
{
    monitor_lock(&session->monitor);
    session->cancelled = true;
    if (session->devices_chosen && session->devices.renderer &&
        job_is_running(session->status.state))
        renderer_wake(session->devices.renderer);
    monitor_unlock(&session->monitor);
}
