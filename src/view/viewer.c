// The window's loop.
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "view/session.h"

#define DEFAULT_WIDTH 1280
#define DEFAULT_HEIGHT 720
// The engine cannot wake this thread without using SDL, so it is polled.
#define BUSY_POLL_MS 1
#define REFINING_POLL_MS 10
#define IDLE_POLL_MS 200
#define LIVELY_NS (300 * NS_PER_MS) // After a change, polls are quick for this long.
#define OVERLAY_NS (100 * NS_PER_MS)
#define RATE_NS (500 * NS_PER_MS)
#define PARTING_NS NS_PER_SECOND

typedef struct {
    int64_t drawn_ns, counted_ns;
    unsigned frames;
    uint32_t track;
    bool overlay_changes;
    char title[512];
} Presenter;

void session_send(Session *session, bool afresh)
{
    Wishes *wishes = &session->wishes;
    ViewRequest *request = &session->state.view;
    request->width = CLAMPED((uint32_t)session->window.width / stereo_columns(request->stereo), 1,
                             FILM_MAX_EDGE);
    request->height =
        CLAMPED((uint32_t)session->window.height / stereo_rows(request->stereo), 1, FILM_MAX_EDGE);
    Error error;
    View view;
    if (afresh && session->current &&
        stage_choose_view(&session->current->stage, request, &view, &error)) {
        wishes->view = view;
        wishes->scene = session->current->stage.packed;
        wishes->view_number++;
        wishes->changed_ns = clock_now_ns();
    }
    wishes->tone = session->state.tone;
    wishes->spp = session->state.spp;
    exchange_send_wishes(&session->exchange, wishes);
}

// Tells whether it has changed.
static bool update_title(const Session *session, Presenter *presenter)
{
    const char *path = session->state.stage.scene_path;
    char state[200], title[sizeof presenter->title];
    overlay_describe(session, state, sizeof state);
    snprintf(title, sizeof title, "Tessera - %.200s - %s",
             !path                ? "built-in scene"
             : strrchr(path, '/') ? strrchr(path, '/') + 1
                                  : path,
             state);
    bool changed = strcmp(title, presenter->title) != 0;
    text_copy(presenter->title, sizeof presenter->title, title);
    return changed;
}

static bool present(Session *session, Presenter *presenter, Error *error)
{
    bool is_new = exchange_take_slide(&session->exchange, &session->slide, &session->status);
    int64_t now_ns = clock_now_ns();
    presenter->frames += is_new;
    if (now_ns - presenter->counted_ns > RATE_NS) {
        session->frames_per_second =
            presenter->frames / seconds_from_ns(now_ns - presenter->counted_ns);
        presenter->counted_ns = now_ns;
        presenter->frames = 0;
    }
    bool retitled = update_title(session, presenter);
    Notice notices[NOTICE_COUNT];
    bool overlay_due =
        now_ns - presenter->drawn_ns > OVERLAY_NS &&
        (presenter->overlay_changes || notices_current(&session->notices, now_ns, notices));
    if (!is_new && !retitled && !overlay_due && !session->needs_drawing)
        return true;
    if (is_new && !window_set_picture(&session->window, &session->slide.image, error))
        return false;
    window_draw_picture(&session->window);
    presenter->overlay_changes = overlay_draw(session);
    SDL_RenderPresent(session->window.painter);
    if (is_new)
        timeline_add_span(session->engine.timeline,
                          (TimelineSpan){SPAN_TRANSFER, presenter->track, now_ns, clock_now_ns(),
                                         "presenting", 0, 0});
    presenter->drawn_ns = now_ns;
    session->needs_drawing = false;
    if (retitled) {
        Buffer title = {0};
        text_append_printable(&title, presenter->title);
        SDL_SetWindowTitle(session->window.handle, buffer_text(&title));
        buffer_free(&title);
    }
    return !is_new || benchmark_count(&session->benchmark, &session->slide) || FAIL_MEMORY(error);
}

// It begins once there is a picture and no device is still getting ready.
static void follow_benchmark(Session *session)
{
    Benchmark *benchmark = &session->benchmark;
    bool ready = session->slide.image.rgba != NULL;
    for (size_t i = 0; i < session->status.device_count; i++)
        ready &= !session->status.devices[i].activity;
    if (ready && !benchmark->start_ns)
        benchmark_begin(benchmark, &session->state.view, &session->wishes.view);
    if (benchmark->start_ns && benchmark_move(benchmark, &session->state.view))
        session_send(session, true);
    session->quitting |= session->status.failure.status ||
                         (benchmark->start_ns &&
                          benchmark_seconds(benchmark) >= session->options->benchmark_seconds);
}

static int poll_ms(const Session *session, int64_t input_ns)
{
    bool moving = session->slide.view_number != session->wishes.view_number &&
                  session->slide.image.rgba && !session->status.failure.status;
    if (moving || clock_now_ns() - MAX_OF(input_ns, session->wishes.changed_ns) < LIVELY_NS)
        return BUSY_POLL_MS;
    bool settled =
        session->slide.is_final || session->wishes.paused || session->status.failure.status;
    return settled && !session->loading && !session->saver.busy ? IDLE_POLL_MS : REFINING_POLL_MS;
}

static bool run_loop(Session *session, Error *error)
{
    Presenter presenter = {.counted_ns = clock_now_ns(),
                           .track = timeline_add_track(session->engine.timeline, "viewer: window")};
    int64_t key_ns = 0;
    files_open(session, NULL);
    session_send(session, false);
    while (!session->quitting) {
        if (!files_tend(session, error) || !present(session, &presenter, error))
            return false;
        if (session->status.failure.status && !session->status.layouts)
            break;
        SDL_Event event;
        for (int got = SDL_WaitEventTimeout(&event, poll_ms(session, key_ns)); got;
             got = SDL_PollEvent(&event)) {
            key_ns = event.type == SDL_KEYDOWN ? clock_now_ns() : key_ns;
            controls_handle(session, &event);
        }
        controls_fly(session);
        if (session->options->benchmark_seconds > 0)
            follow_benchmark(session);
    }
    *error = session->status.failure;
    return !error->status;
}

// A picture that was asked for is not lost by quitting.
static void finish_saving(Session *session)
{
    Error ignored;
    int64_t deadline_ns = clock_now_ns() + 10 * PARTING_NS;
    while (session->saver.busy || (session->photo_asked && clock_now_ns() < deadline_ns)) {
        clock_sleep_ns(NS_PER_MS);
        files_tend(session, &ignored);
    }
}

bool viewer_run(const ViewerOptions *options, ViewerOutcome *outcome, Error *error)
{
    *outcome = (ViewerOutcome){0};
    Session *session = NEW(Session);
    if (!session)
        return FAIL_MEMORY(error);
    *session = (Session){
        .options = options, .state = options->state, .wishes = {.lock_step = options->lock_step}};
    exchange_init(&session->exchange);
    notices_init(&session->notices, options->notifier);
    session->engine = (EngineSetup){&session->exchange,       options->source,
                                    options->timeline,        notices_notifier(&session->notices),
                                    options->full_resolution, options->denoise};
    const ViewRequest *view = &options->state.view;
    int width = view->width ? (int)(view->width * stereo_columns(view->stereo)) : DEFAULT_WIDTH;
    int height = view->width ? (int)(view->height * stereo_rows(view->stereo)) : DEFAULT_HEIGHT;
    pthread_t engine_thread;
    bool started = window_open(&session->window, width, height, view->width != 0, error) &&
                   (thread_start(&engine_thread, engine_run, &session->engine) ||
                    FAIL(error, STATUS_SYSTEM, "cannot start a thread"));
    bool ok = started && run_loop(session, error);
    outcome->benchmark = benchmark_figures(&session->benchmark);
    if (session->window.handle)
        SDL_HideWindow(session->window.handle);
    finish_saving(session);
    session->wishes.quitting = true;
    exchange_send_wishes(&session->exchange, &session->wishes);
    bool engine_ended = !started || thread_join_until(engine_thread, clock_now_ns() + PARTING_NS);
    window_close(&session->window);
    outcome->left_thread =
        !engine_ended || (session->loader.busy && !task_collect(&session->loader));
    if (outcome->left_thread)
        return ok; // NOLINT(clang-analyzer-unix.Malloc): that thread still uses the session
    files_free(session);
    exchange_destroy(&session->exchange);
    notices_destroy(&session->notices);
    byte_image_free(&session->slide.image);
    free(session->benchmark.delays.items);
    free(session);
    return ok;
}
