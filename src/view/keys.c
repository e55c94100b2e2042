// What the keys do.
#include <stdio.h>

#include "base/clock.h"
#include "image/denoise.h"
#include "view/navigate.h"
#include "view/state.h"

#define FLYING_SPEED 0.6 // In focus distances a second.
#define EXPOSURE_STEP_EV 0.5
#define WIDENING 1.15
#define ENVIRONMENT_STEP_DEGREES 15

const char *const keys_help[][2] = {
    {"Left drag", "Orbit"},
    {"Right drag", "Pan (or the middle button, or Shift)"},
    {"Ctrl drag, wheel", "Look around; zoom"},
    {"W A S D Q E", "Fly, also through walls; Shift is faster"},
    {"Click", "Focus there; twice to centre on it"},
    {"F, C", "Frame all; the scene's next camera"},
    {"X, Y, Z", "Look along an axis; Shift from the other side"},
    {"U and I", "Narrower or wider view"},
    {", and .", "Less or more depth of field"},
    {"- and +, Backspace", "Exposure; automatic exposure"},
    {"M, N", "Next tone map; denoising"},
    {"G", "Next layer; Shift goes back"},
    {"O, J", "Turn the environment; next variant"},
    {"K, left and right", "Play the animation; step through it"},
    {"[ and ]", "Half or twice the samples"},
    {"V, F11", "Next stereo mode; full screen"},
    {"Space, R", "Pause; start again"},
    {"Tab, T, L", "Figures; tiles by device; timeline"},
    {"0 to 9", "Switch that device off or on"},
    {"B", "Sync by events, or by clFinish and a barrier"},
    {"P, Enter", "Save the picture; print its render command"},
    {"H, Escape", "These keys; close them, or quit"},
    {NULL, NULL},
};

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

static void next_tone_map(Viewer *viewer)
{
    static const char *const names[] = {
        [TONEMAP_NEUTRAL] = "neutral", [TONEMAP_NONE] = "none", [TONEMAP_AGX] = "agx"};
    ToneSettings *tone = &viewer->state.tone;
    tone->mapper = (tone->mapper + 1) % COUNT_OF(names);
    notices_remark(&viewer->notices, "Tone map: %s", names[tone->mapper]);
}

// Tells whether it could.
static bool switch_denoising(Viewer *viewer)
{
    Error error;
    if (!viewer->asked.denoises && !denoiser_check(&error)) {
        notifier_warn(&viewer->current->notifier, "%s", error.message);
        return false;
    }
    viewer->asked.denoises = !viewer->asked.denoises;
    notices_remark(&viewer->notices, "Denoising is %s", viewer->asked.denoises ? "on" : "off");
    return true;
}

static void turn_environment(Viewer *viewer, int direction)
{
    double *degrees = &viewer->state.edits.environment_degrees;
    *degrees = fmod(*degrees + direction * ENVIRONMENT_STEP_DEGREES + 360, 360);
    notices_remark(&viewer->notices, "Environment turned by %g degrees", *degrees);
}

static void switch_device(Viewer *viewer, uint32_t index)
{
    const ViewportStatus *status = &viewer->status;
    size_t place = 0;
    while (place < status->device_count && status->devices[place].index != index)
        place++;
    if (place == status->device_count) {
        notices_remark(&viewer->notices, "Device %u is not in use", index);
        return;
    }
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
    const OpenedScene *latest = scenes_latest(viewer);
    Settings shown = viewer->current->settings;
    if (latest->keeps_camera)
        shown.import.variant = latest->settings.import.variant;
    shown.view = viewer->state.view;
    shown.tone = viewer->state.tone;
    shown.spp = viewer->state.spp;
    shown.denoise = viewer->asked.denoises;
    const SceneEdits *edits = &viewer->state.edits;
    shown.environment_degrees = edits->environment_degrees;
    viewer->options->print_command(viewer->current->path, &shown,
                                   edits->is_posed ? &edits->frame : NULL);
}

static void press_scene_key(Viewer *viewer, SDL_Keycode key, int direction)
{
    if (key == SDLK_o)
        turn_environment(viewer, direction);
    else if (key == SDLK_j)
        scenes_next_variant(viewer);
    else if (key == SDLK_k)
        playback_toggle(viewer);
    else if (key == SDLK_LEFT || key == SDLK_RIGHT)
        playback_seek(viewer, (int64_t)viewer->state.edits.frame + (key == SDLK_LEFT ? -1 : 1));
}

// Tells whether the key was one of those that start the picture again.
static bool press_view_key(Viewer *viewer, SDL_Keycode key, int direction)
{
    ViewRequest *request = &viewer->state.view;
    switch (key) {
    case SDLK_x:
    case SDLK_y:
    case SDLK_z:
        navigate_along_axis(
            request, &viewer->asked.view,
            vec3_scale((Vec3){key == SDLK_x, key == SDLK_y, key == SDLK_z}, direction),
            viewer->asked.scene);
        return true;
    case SDLK_u:
    case SDLK_i:
        navigate_widen(request, &viewer->asked.view, key == SDLK_i ? WIDENING : 1 / WIDENING);
        if (request->fov_degrees > 0)
            notices_remark(&viewer->notices, "Field of view %.0f degrees", request->fov_degrees);
        return true;
    case SDLK_g:
        viewer->asked.look =
            (LookKind)(((int)viewer->asked.look + LOOK_COUNT + direction) % LOOK_COUNT);
        notices_remark(&viewer->notices, "Layer: %s", look_name(viewer->asked.look));
        return true;
    case SDLK_n:
        return switch_denoising(viewer);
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
        viewer->quitting = !viewer->shows_keys;
        viewer->shows_keys = false;
        break;
    case SDLK_F11:
        if (!window_toggle_full_screen(&viewer->window))
            notices_remark(&viewer->notices, "No full screen: %s", SDL_GetError());
        break;
    case SDLK_m:
        next_tone_map(viewer);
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
        capture_ask(viewer);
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
    case SDLK_BACKSPACE:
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
        if (key >= SDLK_0 && key <= SDLK_9)
            switch_device(viewer, (uint32_t)(key - SDLK_0));
    }
}

void keys_press(Viewer *viewer, SDL_Keysym key)
{
    // Shortcuts with these belong to the desktop.
    if (key.mod & (KMOD_ALT | KMOD_GUI | KMOD_CTRL))
        return;
    int direction = key.mod & KMOD_SHIFT ? -1 : 1;
    press_other_key(viewer, key.sym);
    if (viewer->current)
        press_scene_key(viewer, key.sym, direction);
    viewer_send(viewer, viewer->current && press_view_key(viewer, key.sym, direction));
    viewer->needs_drawing = true;
}

void keys_fly(Viewer *viewer)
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
