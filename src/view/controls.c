// What the mouse and the keys do.
#include <stdio.h>

#include "base/clock.h"
#include "view/navigate.h"
#include "view/state.h"

#define TURNS_PER_HEIGHT 0.5 // For a drag as long as the window is high.
#define ZOOM_PER_NOTCH 0.88
#define CLICK_SLACK 3    // The mouse may move this far and still make a click.
#define FLYING_SPEED 0.6 // In focus distances a second.
#define EXPOSURE_STEP_EV 0.5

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

static void drag(Viewer *viewer, const SDL_MouseMotionEvent *motion)
{
    Gesture *gesture = &viewer->gesture;
    int moved_x = motion->xrel, moved_y = motion->yrel;
    if (!gesture->dragged) {
        moved_x = motion->x - gesture->pressed_x;
        moved_y = motion->y - gesture->pressed_y;
        gesture->dragged = abs(moved_x) + abs(moved_y) > CLICK_SLACK;
    }
    if (!gesture->dragged || (!moved_x && !moved_y))
        return;
    ViewRequest *request = &viewer->state.view;
    const View *view = &viewer->asked.view;
    double x = moved_x * viewer->window.density, y = -moved_y * viewer->window.density;
    double turns = TURNS_PER_HEIGHT / view->height;
    if (!(motion->state & SDL_BUTTON_LMASK) || (SDL_GetModState() & KMOD_SHIFT))
        navigate_pan(request, view, 2 * x / view->width, 2 * y / view->height);
    else if (SDL_GetModState() & KMOD_CTRL)
        navigate_look(request, view, x * turns / 2, y * turns / 2);
    else
        navigate_orbit(request, view, x * turns, y * turns);
    viewer_send(viewer, true);
}

static void click(Viewer *viewer, const SDL_MouseButtonEvent *button)
{
    const View *view = &viewer->asked.view;
    double x = fmod(button->x * viewer->window.density + 0.5, view->width) / view->width;
    double y = fmod(button->y * viewer->window.density + 0.5, view->height) / view->height;
    if (!navigate_focus(&viewer->state.view, view, viewer->asked.scene, 2 * x - 1, 1 - 2 * y,
                        button->clicks > 1))
        return;
    viewer_send(viewer, true);
    notices_remark(&viewer->notices, "Focus at %.4g", viewer->asked.view.camera.focus_distance);
}

static void next_camera(Viewer *viewer)
{
    const Framing *framing = prepared_scene_framing(viewer->current->prepared);
    navigate_reset(&viewer->state.view);
    if (!framing->camera_count) {
        notices_remark(&viewer->notices, "The scene has no cameras; this is the first view");
        return;
    }
    size_t index = viewer->next_camera++ % framing->camera_count;
    snprintf(viewer->camera_index, sizeof viewer->camera_index, "%zu", index);
    // A name wins over an index, so a leading zero sets this apart from a name that is a number.
    for (const Camera *other = framing->cameras; other < framing->cameras + framing->camera_count;
         other++)
        if (strcmp(other->name, viewer->camera_index) == 0 ||
            strcmp(other->node_name, viewer->camera_index) == 0)
            snprintf(viewer->camera_index, sizeof viewer->camera_index, "0%zu", index);
    viewer->state.view.name = viewer->camera_index;
    notices_remark(&viewer->notices, "Camera %zu: %s", index, framing->cameras[index].name);
}

static void change_aperture(Viewer *viewer, bool wider)
{
    const Camera *camera = &viewer->asked.view.camera;
    double least = camera->focus_distance / 400,
           radius = camera->lens_radius * (wider ? 1.5 : 1 / 1.5);
    viewer->state.view.has_lens_radius = true;
    viewer->state.view.lens_radius = radius >= least ? fmin(radius, camera->focus_distance)
                                     : wider         ? least
                                                     : 0;
    notices_remark(&viewer->notices, "Aperture %.3g", viewer->state.view.lens_radius);
}

static void change_exposure(Viewer *viewer, double step_ev)
{
    ToneSettings *tone = &viewer->state.tone;
    double now_ev = tone->exposure_mode == EXPOSURE_FIXED
                        ? tone->exposure_ev
                        : round(8 * viewer->frame.exposure_ev) / 8;
    tone->exposure_mode = EXPOSURE_FIXED;
    tone->exposure_ev = CLAMPED(now_ev + step_ev, -100, 100);
    notices_remark(&viewer->notices, "Exposure %+g EV", tone->exposure_ev);
}

static void switch_device(Viewer *viewer, size_t place)
{
    const ViewportStatus *status = &viewer->status;
    if (place >= status->device_count)
        return;
    uint32_t off = viewer->asked.devices_off ^ 1U << place;
    bool any_on = false;
    for (size_t i = 0; i < status->device_count; i++)
        any_on |= status->devices[i].health == HEALTH_OK && !(off >> i & 1);
    viewer->asked.devices_off = any_on ? off : viewer->asked.devices_off;
    notices_remark(&viewer->notices, "%s: %s", status->devices[place].name,
                   status->devices[place].health != HEALTH_OK
                       ? health_name(status->devices[place].health)
                   : !any_on          ? "stays on, as it is the last"
                   : off >> place & 1 ? "off"
                                      : "on");
}

static void print_command(const Viewer *viewer)
{
    Settings shown = viewer->current->settings;
    shown.view = viewer->state.view;
    shown.tone = viewer->state.tone;
    shown.spp = viewer->state.spp;
    viewer->options->print_command(viewer->current->path, &shown);
}

// Tells whether the key was one of those that start the picture again.
static bool press_view_key(Viewer *viewer, SDL_Keycode key)
{
    ViewRequest *request = &viewer->state.view;
    switch (key) {
    case SDLK_f:
        navigate_frame_all(request, &viewer->asked.view,
                           prepared_scene_framing(viewer->current->prepared)->bounds);
        return true;
    case SDLK_c:
        next_camera(viewer);
        return true;
    case SDLK_COMMA:
    case SDLK_PERIOD:
        change_aperture(viewer, key == SDLK_PERIOD);
        return true;
    case SDLK_v:
        request->stereo = (request->stereo + 1) % (STEREO_ANAGLYPH + 1);
        return true;
    case SDLK_b:
        viewer->asked.lock_step = !viewer->asked.lock_step;
        notices_remark(&viewer->notices, "--sync %s",
                       viewer->asked.lock_step ? "finish" : "events");
        return true;
    case SDLK_RETURN:
    case SDLK_KP_ENTER:
        print_command(viewer);
        notices_remark(&viewer->notices, "The render command is on standard output");
        return false;
    default:
        return key == SDLK_r;
    }
}

static void press_other_key(Viewer *viewer, SDL_Keycode key)
{
    ViewerState *state = &viewer->state;
    switch (key) {
    case SDLK_ESCAPE:
        viewer->quitting = true;
        break;
    case SDLK_h:
    case SDLK_F1:
        viewer->shows_keys = !viewer->shows_keys;
        break;
    case SDLK_TAB:
        viewer->shows_figures = !viewer->shows_figures;
        break;
    case SDLK_l:
        viewer->shows_timeline = !viewer->shows_timeline;
        break;
    case SDLK_t:
        viewer->asked.tinted = !viewer->asked.tinted;
        break;
    case SDLK_SPACE:
        viewer->asked.paused = !viewer->asked.paused;
        break;
    case SDLK_p:
        files_ask_for_capture(viewer);
        break;
    case SDLK_PLUS:
    case SDLK_EQUALS:
    case SDLK_KP_PLUS:
        change_exposure(viewer, EXPOSURE_STEP_EV);
        break;
    case SDLK_MINUS:
    case SDLK_KP_MINUS:
        change_exposure(viewer, -EXPOSURE_STEP_EV);
        break;
    case SDLK_0:
        state->tone.exposure_mode = EXPOSURE_AUTO;
        notices_remark(&viewer->notices, "Automatic exposure");
        break;
    case SDLK_LEFTBRACKET:
    case SDLK_RIGHTBRACKET:
        state->spp =
            key == SDLK_LEFTBRACKET ? MAX_OF(state->spp / 2, 1) : MIN_OF(2 * state->spp, MAX_SPP);
        notices_remark(&viewer->notices, "%u samples per pixel", state->spp);
        break;
    default:
        if (key >= SDLK_1 && key <= SDLK_9)
            switch_device(viewer, (size_t)(key - SDLK_1));
    }
}

static void handle_mouse(Viewer *viewer, const SDL_Event *event)
{
    if (event->type == SDL_MOUSEBUTTONDOWN) {
        viewer->gesture.pressed_x = event->button.x;
        viewer->gesture.pressed_y = event->button.y;
        viewer->gesture.dragged = false;
    } else if (event->type == SDL_MOUSEMOTION && event->motion.state) {
        drag(viewer, &event->motion);
    } else if (event->type == SDL_MOUSEBUTTONUP && event->button.button == SDL_BUTTON_LEFT &&
               !viewer->gesture.dragged) {
        click(viewer, &event->button);
    } else if (event->type == SDL_MOUSEWHEEL && event->wheel.preciseY != 0) {
        navigate_zoom(&viewer->state.view, &viewer->asked.view,
                      pow(ZOOM_PER_NOTCH, CLAMPED(event->wheel.preciseY, -10, 10)));
        viewer_send(viewer, true);
    }
}

void controls_handle(Viewer *viewer, const SDL_Event *event)
{
    // Shortcuts with these belong to the desktop.
    const Uint16 foreign = KMOD_ALT | KMOD_GUI | KMOD_CTRL;
    if (event->type == SDL_QUIT) {
        viewer->quitting = true;
    } else if (event->type == SDL_DROPFILE) {
        files_open(viewer, event->drop.file);
        SDL_free(event->drop.file);
    } else if (event->type == SDL_DROPTEXT) {
        SDL_free(event->drop.file);
    } else if (event->type == SDL_WINDOWEVENT) {
        viewer->needs_drawing = true;
        if (window_measure(&viewer->window))
            viewer_send(viewer, true);
    } else if (event->type == SDL_KEYDOWN && !event->key.repeat &&
               !(event->key.keysym.mod & foreign)) {
        press_other_key(viewer, event->key.keysym.sym);
        viewer_send(viewer, viewer->current && press_view_key(viewer, event->key.keysym.sym));
        viewer->needs_drawing = true;
    } else if (viewer->current) {
        handle_mouse(viewer, event);
    }
}

void controls_fly(Viewer *viewer)
{
    const Uint8 *held = SDL_GetKeyboardState(NULL);
    Vec3 way = {held[SDL_SCANCODE_D] - held[SDL_SCANCODE_A],
                held[SDL_SCANCODE_E] - held[SDL_SCANCODE_Q],
                held[SDL_SCANCODE_W] - held[SDL_SCANCODE_S]};
    Gesture *gesture = &viewer->gesture;
    int64_t now_ns = clock_now_ns();
    double seconds =
        gesture->flying ? fmin(seconds_from_ns(now_ns - gesture->flown_ns), 0.1) : 0.01;
    gesture->flying = viewer->current && vec3_length(way) > 0;
    gesture->flown_ns = now_ns;
    if (!gesture->flying)
        return;
    const View *view = &viewer->asked.view;
    double speed =
        FLYING_SPEED * view->camera.focus_distance * (SDL_GetModState() & KMOD_SHIFT ? 4 : 1);
    navigate_fly(&viewer->state.view, view, vec3_scale(way, speed * seconds));
    viewer_send(viewer, true);
}
