// The window's loop.
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "view/state.h"

#define DEFAULT_WIDTH 1280
#define DEFAULT_HEIGHT 720
// The session cannot wake this thread without using SDL, so it is polled.
#define BUSY_POLL_MS 1
#define REFINING_POLL_MS 10
#define IDLE_POLL_MS 200
#define LIVELY_NS (300 * NS_PER_MS) // After a change, polls are quick for this long.
#define OVERLAY_NS (100 * NS_PER_MS)
#define RATE_NS (500 * NS_PER_MS)
// A scene that metering would brighten by more than this opens too dark to be judged.
#define DARK_EV 2.5
#define PARTING_NS NS_PER_SECOND

typedef struct {
    int64_t drawn_ns, counted_ns;
    unsigned frames;
    uint32_t track;
    bool overlay_changes;
    char title[512];
} Presenter;

void viewer_send(Viewer *viewer, bool afresh)
{
    ViewerRequest *asked = &viewer->asked;
    ViewRequest *request = &viewer->state.view;
    request->width = CLAMPED((uint32_t)viewer->window.width / stereo_columns(request->stereo), 1,
                             MAX_IMAGE_EDGE);
    request->height =
        CLAMPED((uint32_t)viewer->window.height / stereo_rows(request->stereo), 1, MAX_IMAGE_EDGE);
    Error error;
    View view;
    if (afresh && viewer->current &&
        view_choose(prepared_scene_framing(viewer->current->prepared), request, &view, &error)) {
        asked->view = view;
        asked->scene = viewer->current->prepared;
        asked->view_number++;
        asked->changed_ns = clock_now_ns();
    }
    asked->tone = viewer->state.tone;
    asked->spp = viewer->state.spp;
    viewport_send_request(&viewer->viewport, asked);
}

// Tells whether it has changed.
static bool update_title(const Viewer *viewer, Presenter *presenter)
{
    const char *path = scenes_path(viewer);
    char state[200], title[sizeof presenter->title];
    overlay_describe(viewer, state, sizeof state);
    snprintf(title, sizeof title, "Tessera - %.200s - %s",
             !path                ? "built-in scene"
             : strrchr(path, '/') ? strrchr(path, '/') + 1
                                  : path,
             state);
    bool changed = strcmp(title, presenter->title) != 0;
    text_copy(presenter->title, sizeof presenter->title, title);
    return changed;
}

static bool present(Viewer *viewer, Presenter *presenter, Error *error)
{
    bool is_new = viewport_take_frame(&viewer->viewport, &viewer->frame, &viewer->status);
    int64_t now_ns = clock_now_ns();
    presenter->frames += is_new;
    if (now_ns - presenter->counted_ns > RATE_NS) {
        viewer->frames_per_second =
            presenter->frames / seconds_from_ns(now_ns - presenter->counted_ns);
        presenter->counted_ns = now_ns;
        presenter->frames = 0;
    }
    bool retitled = update_title(viewer, presenter);
    Notice notices[NOTICE_COUNT];
    bool overlay_due =
        now_ns - presenter->drawn_ns > OVERLAY_NS &&
        (presenter->overlay_changes || notices_current(&viewer->notices, now_ns, notices));
    if (!is_new && !retitled && !overlay_due && !viewer->needs_drawing)
        return true;
    if (is_new && !window_set_picture(&viewer->window, &viewer->frame.image, error))
        return false;
    window_draw_picture(&viewer->window);
    presenter->overlay_changes = overlay_draw(viewer);
    SDL_RenderPresent(viewer->window.painter);
    if (is_new)
        timeline_add_span(viewer->options->timeline, (TimelineSpan){.kind = SPAN_TRANSFER,
                                                                    .track = presenter->track,
                                                                    .start_ns = now_ns,
                                                                    .end_ns = clock_now_ns(),
                                                                    .label = "presenting"});
    presenter->drawn_ns = now_ns;
    viewer->needs_drawing = false;
    if (retitled) {
        Buffer title = {0};
        text_append_printable(&title, presenter->title);
        SDL_SetWindowTitle(viewer->window.handle, buffer_text(&title));
        buffer_free(&title);
    }
    return !is_new || benchmark_count(&viewer->benchmark, &viewer->frame) || FAIL_MEMORY(error);
}

// It begins once there is a picture and no device is still getting ready.
static void follow_benchmark(Viewer *viewer)
{
    Benchmark *benchmark = &viewer->benchmark;
    bool ready = viewer->frame.image.rgba != NULL;
    for (size_t i = 0; i < viewer->status.device_count; i++)
        ready &= !viewer->status.devices[i].activity;
    if (ready && !benchmark->start_ns)
        benchmark_begin(benchmark, &viewer->state.view, &viewer->asked.view);
    if (benchmark->start_ns && benchmark_move(benchmark, &viewer->state.view))
        viewer_send(viewer, true);
    viewer->quitting |= viewer->status.failure.status ||
                        (benchmark->start_ns && benchmark_seconds(benchmark) >=
                                                    viewer->options->settings->benchmark_seconds);
}

static int poll_ms(const Viewer *viewer, int64_t input_ns)
{
    bool moving = viewer->frame.view_number != viewer->asked.view_number &&
                  viewer->frame.image.rgba && !viewer->status.failure.status;
    if (moving || clock_now_ns() - MAX_OF(input_ns, viewer->asked.changed_ns) < LIVELY_NS)
        return BUSY_POLL_MS;
    bool settled = viewer->frame.is_final || viewer->asked.paused || viewer->status.failure.status;
    if (viewer->playback.plays)
        return BUSY_POLL_MS;
    return settled && !scenes_are_pending(viewer) && !viewer->saver.busy ? IDLE_POLL_MS
                                                                         : REFINING_POLL_MS;
}

// SDL_WaitEventTimeout wakes itself through a second connection to the X server. If that message
// arrives after the window has closed, Xlib ends the process.
static void await_input(int milliseconds)
{
    for (; milliseconds > 0 && !SDL_PollEvent(NULL); milliseconds -= REFINING_POLL_MS)
        SDL_Delay((Uint32)MIN_OF(milliseconds, REFINING_POLL_MS));
}

// Once for each scene, so that the exposure then stays the user's.
static void brighten_dark_scene(Viewer *viewer)
{
    const DisplayFrame *frame = &viewer->frame;
    if (viewer->is_metered || !frame->samples || isnan(frame->automatic_ev) ||
        frame->view_number < viewer->scene_view_number)
        return;
    viewer->is_metered = true;
    if (frame->automatic_ev <= DARK_EV || viewer->state.tone.exposure_mode != EXPOSURE_WHEN_NEEDED)
        return;
    viewer->state.tone.exposure_mode = EXPOSURE_AUTO;
    notices_remark(&viewer->notices, "The scene is dark, so exposure is automatic (%+.1f EV)",
                   frame->automatic_ev);
    viewer_send(viewer, false);
}

static void handle_event(Viewer *viewer, const SDL_Event *event)
{
    if (event->type == SDL_QUIT) {
        viewer->quitting = true;
    } else if (event->type == SDL_DROPFILE) {
        scenes_open(viewer, event->drop.file);
        SDL_free(event->drop.file);
    } else if (event->type == SDL_DROPTEXT) {
        SDL_free(event->drop.file);
    } else if (event->type == SDL_WINDOWEVENT) {
        viewer->needs_drawing = true;
        if (window_measure(&viewer->window))
            viewer_send(viewer, true);
    } else if (event->type == SDL_KEYDOWN) {
        SDL_Keycode key = event->key.keysym.sym;
        if (!event->key.repeat || key == SDLK_LEFT || key == SDLK_RIGHT || key == SDLK_o)
            keys_press(viewer, event->key.keysym);
    } else if (viewer->current) {
        mouse_handle(viewer, event);
    }
}

static bool run_loop(Viewer *viewer, Error *error)
{
    Presenter presenter = {.counted_ns = clock_now_ns(),
                           .track =
                               timeline_add_track(viewer->options->timeline, "viewer: window")};
    int64_t key_ns = 0;
    scenes_open(viewer, NULL);
    viewer_send(viewer, false);
    while (!viewer->quitting) {
        session_poll(viewer->session, 0);
        playback_update(viewer);
        capture_update(viewer);
        if (!scenes_update(viewer, error) || !present(viewer, &presenter, error))
            return false;
        brighten_dark_scene(viewer);
        if (viewer->status.failure.status && !viewer->status.device_count)
            break;
        await_input(poll_ms(viewer, key_ns));
        for (SDL_Event event; SDL_PollEvent(&event);) {
            key_ns = event.type == SDL_KEYDOWN ? clock_now_ns() : key_ns;
            handle_event(viewer, &event);
        }
        keys_fly(viewer);
        if (viewer->options->settings->benchmark_seconds > 0)
            follow_benchmark(viewer);
    }
    *error = viewer->status.failure;
    return !error->status;
}

static bool start_session(Viewer *viewer, Error *error)
{
    const ViewerOptions *options = viewer->options;
    SessionOptions session_options = {.settings = options->settings,
                                      .timeline = options->timeline,
                                      .warnings = notices_notifier(&viewer->notices)};
    viewer->session = session_create(&session_options, error);
    if (!viewer->session)
        return false;
    return session_start_viewport(viewer->session, options->settings, &viewer->viewport, error);
}

// Tells whether its thread, and the loader that uses it, have come to rest.
static bool stop_session(Viewer *viewer)
{
    if (!viewer->session)
        return true;
    session_cancel(viewer->session);
    viewport_send_request(&viewer->viewport, &viewer->asked); // To wake it.
    if (job_is_running(session_poll(viewer->session, clock_now_ns() + PARTING_NS).state))
        return false;
    return !viewer->loader.busy || task_collect(&viewer->loader);
}

static bool open_window(Viewer *viewer, Error *error)
{
    const ViewRequest *view = &viewer->state.view;
    int width = view->width ? (int)(view->width * stereo_columns(view->stereo)) : DEFAULT_WIDTH;
    int height = view->width ? (int)(view->height * stereo_rows(view->stereo)) : DEFAULT_HEIGHT;
    return window_open(&viewer->window, width, height, view->width != 0, error);
}

bool viewer_run(const ViewerOptions *options, ViewerOutcome *outcome, Error *error)
{
    *outcome = (ViewerOutcome){0};
    Viewer *viewer = NEW(Viewer);
    if (!viewer)
        return FAIL_MEMORY(error);
    const Settings *settings = options->settings;
    *viewer = (Viewer){.options = options,
                       .state = {.view = settings->view,
                                 .tone = settings->tone,
                                 .spp = settings_total_samples(settings),
                                 .edits = {.environment_degrees = settings->environment_degrees}},
                       .asked = {.lock_step = settings->lock_step, .denoises = settings->denoise}};
    viewport_init(&viewer->viewport);
    notices_init(&viewer->notices, options->notifier);
    bool ok = open_window(viewer, error);
    if (ok)
        ok = start_session(viewer, error);
    if (ok)
        ok = run_loop(viewer, error);
    outcome->benchmark = benchmark_figures(&viewer->benchmark);
    if (viewer->window.handle)
        SDL_HideWindow(viewer->window.handle);
    Error unsaved;
    if (viewer->session && !capture_finish(viewer, &unsaved) && ok) {
        *error = unsaved;
        ok = false;
    }
    bool is_at_rest = stop_session(viewer);
    window_close(&viewer->window);
    if (!is_at_rest) {
        outcome->left_thread = true;
        return ok; // NOLINT(clang-analyzer-unix.Malloc): that thread still uses the viewer
    }
    outcome->left_thread = !session_destroy(viewer->session);
    scenes_free(viewer);
    picture_free(&viewer->capture);
    viewport_destroy(&viewer->viewport);
    notices_destroy(&viewer->notices);
    byte_image_free(&viewer->frame.image);
    free(viewer->benchmark.delays.items);
    free(viewer);
    return ok;
}
