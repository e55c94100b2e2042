#include "session/viewport/viewport.h"

void viewport_init(Viewport *viewport)
{
    *viewport = (Viewport){0};
    monitor_init(&viewport->monitor);
}

void viewport_destroy(Viewport *viewport)
{
    monitor_destroy(&viewport->monitor);
    prepared_scene_release(viewport->request.scene);
    byte_image_free(&viewport->display.image);
    picture_free(&viewport->capture);
}

// Returns the scene that `destination` held, for the caller to release outside the lock.
static PreparedScene *copy_request(ViewerRequest *destination, const ViewerRequest *source)
{
    PreparedScene *before = destination->scene;
    *destination = *source;
    prepared_scene_retain(source->scene);
    return before;
}

static void swap_frames(DisplayFrame *first, DisplayFrame *second)
{
    DisplayFrame kept = *first;
    *first = *second;
    *second = kept;
}

void viewport_send_request(Viewport *viewport, const ViewerRequest *request)
{
    monitor_lock(&viewport->monitor);
    if (request->view_number != viewport->request.view_number && !viewport->unanswered_ns)
        viewport->unanswered_ns = request->changed_ns;
    PreparedScene *before = copy_request(&viewport->request, request);
    viewport->request_changed = true;
    monitor_notify(&viewport->monitor);
    monitor_unlock(&viewport->monitor);
    prepared_scene_release(before);
}

bool viewport_take_frame(Viewport *viewport, DisplayFrame *display, ViewportStatus *status)
{
    monitor_lock(&viewport->monitor);
    bool is_new = viewport->frame_is_new;
    if (is_new)
        swap_frames(display, &viewport->display);
    viewport->frame_is_new = false;
    *status = viewport->status;
    monitor_unlock(&viewport->monitor);
    return is_new;
}

bool viewport_take_capture(Viewport *viewport, Picture *capture)
{
    monitor_lock(&viewport->monitor);
    *capture = viewport->capture;
    viewport->capture = (Picture){0};
    monitor_unlock(&viewport->monitor);
    return capture->eyes[0].rgb != NULL;
}

void viewport_take_request(Viewport *viewport, int64_t deadline_ns, ViewerRequest *request,
                           int64_t *unanswered_ns)
{
    monitor_lock(&viewport->monitor);
    if (!viewport->request_changed && deadline_ns)
        monitor_wait_until(&viewport->monitor, deadline_ns);
    PreparedScene *before = copy_request(request, &viewport->request);
    *unanswered_ns = *unanswered_ns ? *unanswered_ns : viewport->unanswered_ns;
    viewport->unanswered_ns = 0;
    viewport->request_changed = false;
    monitor_unlock(&viewport->monitor);
    prepared_scene_release(before);
}

void viewport_send_status(Viewport *viewport, const ViewportStatus *status)
{
    monitor_lock(&viewport->monitor);
    viewport->status = *status;
    monitor_unlock(&viewport->monitor);
}

void viewport_send_frame(Viewport *viewport, DisplayFrame *display)
{
    monitor_lock(&viewport->monitor);
    // A frame that the window never took has answered nothing.
    if (viewport->frame_is_new && viewport->display.input_ns)
        display->input_ns = viewport->display.input_ns;
    swap_frames(display, &viewport->display);
    viewport->frame_is_new = true;
    monitor_unlock(&viewport->monitor);
}

void viewport_send_capture(Viewport *viewport, Picture capture)
{
    monitor_lock(&viewport->monitor);
    Picture before = viewport->capture;
    viewport->capture = capture;
    monitor_unlock(&viewport->monitor);
    picture_free(&before);
}

uint32_t device_color(size_t place)
{
    // After Okabe and Ito, so that colour-blind people can tell them apart.
    static const uint32_t colors[] = {0x56b4e9, 0xe69f00, 0x009e73, 0xcc79a7,
                                      0xf0e442, 0x0072b2, 0xd55e00, 0xffffff};
    return colors[place % COUNT_OF(colors)];
}
