// What the mouse and the keys do.
#include <stdio.h>

#include "base/clock.h"
#include "view/navigate.h"
#include "view/session.h"

#define TURNS_PER_HEIGHT 0.5 // For a drag as long as the window is high.
#define ZOOM_PER_NOTCH 0.88
#define CLICK_SLACK 3         // The mouse may move this far and still make a click.
#define FLIGHT_PER_SECOND 0.6 // In focus distances.
#define EXPOSURE_STEP_EV 0.5
#define MOST_SPP (1U << 24)

const char *const controls_help[][2] = {
    {"Left drag", "Orbit"},
    {"Right drag", "Pan (or the middle button, or Shift)"},
    {"Ctrl drag", "Look around"},
    {"Wheel", "Zoom"},
    {"W A S D Q E", "Fly; Shift is faster"},
    {"Click", "Focus there; twice to centre on it"},
    {"F, C", "Frame all; the scene's next camera"},
    {"- and +, 0", "Exposure; automatic exposure"},
    {", and .", "Less or more depth of field"},
    {"[ and ]", "Half or twice the samples"},
    {"V", "Mono, side by side, top and bottom, anaglyph"},
    {"Space, R", "Pause; start again"},
    {"Tab, T, L", "Figures; tiles by device; timeline"},
    {"1 to 9", "Switch a device off or on"},
    {"B", "Sync by events, or by clFinish and a barrier"},
    {"P, Enter", "Save the picture; print its render command"},
    {"H, Escape", "These keys; quit"},
    {NULL, NULL},
};

static void drag(Session *session, const SDL_MouseMotionEvent *motion)
{
    Gesture *gesture = &session->gesture;
    int moved_x = motion->xrel, moved_y = motion->yrel;
    if (!gesture->dragged) {
        moved_x = motion->x - gesture->pressed_x;
        moved_y = motion->y - gesture->pressed_y;
        gesture->dragged = abs(moved_x) + abs(moved_y) > CLICK_SLACK;
    }
    if (!gesture->dragged || (!moved_x && !moved_y))
        return;
    ViewRequest *request = &session->state.view;
    const View *view = &session->wishes.view;
    double x = moved_x * session->window.density, y = -moved_y * session->window.density;
    double turns = TURNS_PER_HEIGHT / view->height;
    if (!(motion->state & SDL_BUTTON_LMASK) || (SDL_GetModState() & KMOD_SHIFT))
        navigate_pan(request, view, 2 * x / view->width, 2 * y / view->height);
    else if (SDL_GetModState() & KMOD_CTRL)
        navigate_look(request, view, x * turns / 2, y * turns / 2);
    else
        navigate_orbit(request, view, x * turns, y * turns);
    session_send(session, true);
}

static void click(Session *session, const SDL_MouseButtonEvent *button)
{
    const View *view = &session->wishes.view;
    double x = fmod(button->x * session->window.density + 0.5, view->width) / view->width;
    double y = fmod(button->y * session->window.density + 0.5, view->height) / view->height;
    if (!navigate_focus(&session->state.view, view, session->wishes.scene, 2 * x - 1, 1 - 2 * y,
                        button->clicks > 1))
        return;
    session_send(session, true);
    notices_remark(&session->notices, "Focus at %.4g", session->wishes.view.camera.focus_distance);
}

static void next_camera(Session *session)
{
    const Stage *stage = &session->current->stage;
    navigate_reset(&session->state.view);
    if (!stage->cameras.count) {
        notices_remark(&session->notices, "The scene has no cameras; this is the first view");
        return;
    }
    size_t index = session->next_camera++ % stage->cameras.count;
    snprintf(session->camera_index, sizeof session->camera_index, "%zu", index);
    // A name wins over an index, so a leading zero sets this apart from a name that is a number.
    for (const Camera *other = stage->cameras.items;
         other < stage->cameras.items + stage->cameras.count; other++)
        if (strcmp(other->name, session->camera_index) == 0 ||
            strcmp(other->node_name, session->camera_index) == 0)
            snprintf(session->camera_index, sizeof session->camera_index, "0%zu", index);
    session->state.view.name = session->camera_index;
    notices_remark(&session->notices, "Camera %zu: %s", index, stage->cameras.items[index].name);
}

static void change_aperture(Session *session, bool wider)
{
    const Camera *camera = &session->wishes.view.camera;
    double least = camera->focus_distance / 400,
           radius = camera->lens_radius * (wider ? 1.5 : 1 / 1.5);
    session->state.view.has_lens_radius = true;
    session->state.view.lens_radius = radius >= least ? fmin(radius, camera->focus_distance)
                                      : wider         ? least
                                                      : 0;
    notices_remark(&session->notices, "Aperture %.3g", session->state.view.lens_radius);
}

static void change_exposure(Session *session, double step_ev)
{
    ToneSettings *tone = &session->state.tone;
    double now_ev = tone->exposure_mode == EXPOSURE_FIXED
                        ? tone->exposure_ev
                        : round(8 * session->slide.exposure_ev) / 8;
    tone->exposure_mode = EXPOSURE_FIXED;
    tone->exposure_ev = CLAMPED(now_ev + step_ev, -100, 100);
    notices_remark(&session->notices, "Exposure %+g EV", tone->exposure_ev);
}

static void switch_device(Session *session, size_t place)
{
    const EngineStatus *status = &session->status;
    if (place >= status->device_count)
        return;
    uint32_t off = session->wishes.devices_off ^ 1U << place;
    bool any_on = false;
    for (size_t i = 0; i < status->device_count; i++)
        any_on |= status->devices[i].health == HEALTH_OK && !(off >> i & 1);
    session->wishes.devices_off = any_on ? off : session->wishes.devices_off;
    notices_remark(&session->notices, "%s: %s", status->devices[place].name,
                   status->devices[place].health != HEALTH_OK
                       ? health_name(status->devices[place].health)
                   : !any_on          ? "stays on, as it is the last"
                   : off >> place & 1 ? "off"
                                      : "on");
}

// Tells whether the key was one of those that start the picture again.
static bool press_view_key(Session *session, SDL_Keycode key)
{
    ViewRequest *request = &session->state.view;
    switch (key) {
    case SDLK_f:
        navigate_frame_all(request, &session->wishes.view, session->current->stage.summary.bounds);
        return true;
    case SDLK_c:
        next_camera(session);
        return true;
    case SDLK_COMMA:
    case SDLK_PERIOD:
        change_aperture(session, key == SDLK_PERIOD);
        return true;
    case SDLK_v:
        request->stereo = (request->stereo + 1) % (STEREO_ANAGLYPH + 1);
        return true;
    case SDLK_b:
        session->wishes.lock_step = !session->wishes.lock_step;
        notices_remark(&session->notices, "--sync %s",
                       session->wishes.lock_step ? "finish" : "events");
        return true;
    case SDLK_RETURN:
    case SDLK_KP_ENTER:
        session->options->print_command(session->options->context, &session->state);
        notices_remark(&session->notices, "The render command is on standard output");
        return false;
    default:
        return key == SDLK_r;
    }
}

static void press_other_key(Session *session, SDL_Keycode key)
{
    ViewerState *state = &session->state;
    switch (key) {
    case SDLK_ESCAPE:
        session->quitting = true;
        break;
    case SDLK_h:
    case SDLK_F1:
        session->shows_keys = !session->shows_keys;
        break;
    case SDLK_TAB:
        session->shows_figures = !session->shows_figures;
        break;
    case SDLK_l:
        session->shows_timeline = !session->shows_timeline;
        break;
    case SDLK_t:
        session->wishes.tinted = !session->wishes.tinted;
        break;
    case SDLK_SPACE:
        session->wishes.paused = !session->wishes.paused;
        break;
    case SDLK_p:
        files_ask_for_photo(session);
        break;
    case SDLK_PLUS:
    case SDLK_EQUALS:
    case SDLK_KP_PLUS:
        change_exposure(session, EXPOSURE_STEP_EV);
        break;
    case SDLK_MINUS:
    case SDLK_KP_MINUS:
        change_exposure(session, -EXPOSURE_STEP_EV);
        break;
    case SDLK_0:
        state->tone.exposure_mode = EXPOSURE_AUTO;
        notices_remark(&session->notices, "Automatic exposure");
        break;
    case SDLK_LEFTBRACKET:
    case SDLK_RIGHTBRACKET:
        state->spp =
            key == SDLK_LEFTBRACKET ? MAX_OF(state->spp / 2, 1) : MIN_OF(2 * state->spp, MOST_SPP);
        notices_remark(&session->notices, "%u samples per pixel", state->spp);
        break;
    default:
        if (key >= SDLK_1 && key <= SDLK_9)
            switch_device(session, (size_t)(key - SDLK_1));
    }
}

static void handle_mouse(Session *session, const SDL_Event *event)
{
    if (event->type == SDL_MOUSEBUTTONDOWN) {
        session->gesture.pressed_x = event->button.x;
        session->gesture.pressed_y = event->button.y;
        session->gesture.dragged = false;
    } else if (event->type == SDL_MOUSEMOTION && event->motion.state) {
        drag(session, &event->motion);
    } else if (event->type == SDL_MOUSEBUTTONUP && event->button.button == SDL_BUTTON_LEFT &&
               !session->gesture.dragged) {
        click(session, &event->button);
    } else if (event->type == SDL_MOUSEWHEEL && event->wheel.preciseY != 0) {
        navigate_zoom(&session->state.view, &session->wishes.view,
                      pow(ZOOM_PER_NOTCH, CLAMPED(event->wheel.preciseY, -10, 10)));
        session_send(session, true);
    }
}

void controls_handle(Session *session, const SDL_Event *event)
{
    // Shortcuts with these belong to the desktop.
    const Uint16 foreign = KMOD_ALT | KMOD_GUI | KMOD_CTRL;
    if (event->type == SDL_QUIT) {
        session->quitting = true;
    } else if (event->type == SDL_DROPFILE) {
        files_open(session, event->drop.file);
        SDL_free(event->drop.file);
    } else if (event->type == SDL_DROPTEXT) {
        SDL_free(event->drop.file);
    } else if (event->type == SDL_WINDOWEVENT) {
        session->needs_drawing = true;
        if (window_measure(&session->window))
            session_send(session, true);
    } else if (event->type == SDL_KEYDOWN && !event->key.repeat &&
               !(event->key.keysym.mod & foreign)) {
        press_other_key(session, event->key.keysym.sym);
        session_send(session, session->current && press_view_key(session, event->key.keysym.sym));
        session->needs_drawing = true;
    } else if (session->current) {
        handle_mouse(session, event);
    }
}

void controls_fly(Session *session)
{
    const Uint8 *held = SDL_GetKeyboardState(NULL);
    Vec3 way = {held[SDL_SCANCODE_D] - held[SDL_SCANCODE_A],
                held[SDL_SCANCODE_E] - held[SDL_SCANCODE_Q],
                held[SDL_SCANCODE_W] - held[SDL_SCANCODE_S]};
    Gesture *gesture = &session->gesture;
    int64_t now_ns = clock_now_ns();
    double seconds =
        gesture->flying ? fmin(seconds_from_ns(now_ns - gesture->flown_ns), 0.1) : 0.01;
    gesture->flying = session->current && vec3_length(way) > 0;
    gesture->flown_ns = now_ns;
    if (!gesture->flying)
        return;
    const View *view = &session->wishes.view;
    double speed =
        FLIGHT_PER_SECOND * view->camera.focus_distance * (SDL_GetModState() & KMOD_SHIFT ? 4 : 1);
    navigate_fly(&session->state.view, view, vec3_scale(way, speed * seconds));
    session_send(session, true);
}
