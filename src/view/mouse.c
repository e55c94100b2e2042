// What the mouse does.
#include "view/navigate.h"
#include "view/state.h"

#define TURNS_PER_HEIGHT 0.5 // For a drag as long as the window is high.
#define ZOOM_PER_NOTCH 0.88
#define CLICK_SLACK 3 // The mouse may move this far and still make a click.

static void move_camera(Viewer *viewer, ViewRequest moved)
{
    if (!navigate_stay_inside(&moved, &viewer->asked.view, viewer->asked.scene))
        return;
    viewer->state.view = moved;
    viewer_send(viewer, true);
}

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
    ViewRequest moved = viewer->state.view;
    const View *view = &viewer->asked.view;
    double x = moved_x * viewer->window.density, y = -moved_y * viewer->window.density;
    double turns = TURNS_PER_HEIGHT / view->height;
    if (!(motion->state & SDL_BUTTON_LMASK) || (SDL_GetModState() & KMOD_SHIFT))
        navigate_pan(&moved, view, 2 * x / view->width, 2 * y / view->height);
    else if (SDL_GetModState() & KMOD_CTRL)
        navigate_look(&moved, view, x * turns / 2, y * turns / 2);
    else
        navigate_orbit(&moved, view, x * turns, y * turns);
    move_camera(viewer, moved);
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

static void scrub(Viewer *viewer, int mouse_x)
{
    SDL_Rect bar = overlay_scrubber(viewer);
    double share = (mouse_x * viewer->window.density - bar.x) / MAX_OF(bar.w, 1);
    playback_seek(viewer, lround(CLAMPED(share, 0, 1) * (playback_frame_count(viewer) - 1.0)));
}

static void press(Viewer *viewer, const SDL_MouseButtonEvent *button)
{
    Gesture *gesture = &viewer->gesture;
    SDL_Rect bar = overlay_scrubber(viewer);
    SDL_Point point = {(int)(button->x * viewer->window.density),
                       (int)(button->y * viewer->window.density)};
    gesture->pressed_x = button->x;
    gesture->pressed_y = button->y;
    gesture->dragged = gesture->scrubs = SDL_PointInRect(&point, &bar);
    if (gesture->scrubs)
        scrub(viewer, button->x);
}

void mouse_handle(Viewer *viewer, const SDL_Event *event)
{
    if (event->type == SDL_MOUSEBUTTONDOWN) {
        press(viewer, &event->button);
    } else if (event->type == SDL_MOUSEMOTION && event->motion.state) {
        if (viewer->gesture.scrubs)
            scrub(viewer, event->motion.x);
        else
            drag(viewer, &event->motion);
    } else if (event->type == SDL_MOUSEBUTTONUP && event->button.button == SDL_BUTTON_LEFT &&
               !viewer->gesture.dragged) {
        click(viewer, &event->button);
    } else if (event->type == SDL_MOUSEWHEEL && event->wheel.preciseY != 0) {
        ViewRequest moved = viewer->state.view;
        navigate_zoom(&moved, &viewer->asked.view,
                      pow(ZOOM_PER_NOTCH, CLAMPED(event->wheel.preciseY, -10, 10)));
        move_camera(viewer, moved);
    }
}
