#include "view/exchange.h"

void exchange_init(Exchange *exchange)
{
    *exchange = (Exchange){0};
    monitor_init(&exchange->monitor);
}

void exchange_destroy(Exchange *exchange)
{
    monitor_destroy(&exchange->monitor);
    packed_scene_release(exchange->wishes.scene);
    byte_image_free(&exchange->slide.image);
    picture_free(&exchange->photo);
}

// Returns the scene that `destination` held, for the caller to release outside the lock.
static PackedScene *copy_wishes(Wishes *destination, const Wishes *source)
{
    PackedScene *before = destination->scene;
    *destination = *source;
    if (source->scene)
        packed_scene_retain(source->scene);
    return before;
}

static void swap_slides(Slide *first, Slide *second)
{
    Slide kept = *first;
    *first = *second;
    *second = kept;
}

void exchange_send_wishes(Exchange *exchange, const Wishes *wishes)
{
    monitor_lock(&exchange->monitor);
    if (wishes->view_number != exchange->wishes.view_number && !exchange->unanswered_ns)
        exchange->unanswered_ns = wishes->changed_ns;
    PackedScene *before = copy_wishes(&exchange->wishes, wishes);
    exchange->wishes_changed = true;
    monitor_notify(&exchange->monitor);
    monitor_unlock(&exchange->monitor);
    packed_scene_release(before);
}

bool exchange_take_slide(Exchange *exchange, Slide *slide, EngineStatus *status)
{
    monitor_lock(&exchange->monitor);
    bool is_new = exchange->slide_is_new;
    if (is_new)
        swap_slides(slide, &exchange->slide);
    exchange->slide_is_new = false;
    *status = exchange->status;
    monitor_unlock(&exchange->monitor);
    return is_new;
}

bool exchange_take_photo(Exchange *exchange, Picture *photo)
{
    monitor_lock(&exchange->monitor);
    *photo = exchange->photo;
    exchange->photo = (Picture){0};
    monitor_unlock(&exchange->monitor);
    return photo->eyes[0].rgb != NULL;
}

void exchange_take_wishes(Exchange *exchange, int64_t deadline_ns, Wishes *wishes,
                          int64_t *unanswered_ns)
{
    monitor_lock(&exchange->monitor);
    if (!exchange->wishes_changed && deadline_ns)
        monitor_wait_until(&exchange->monitor, deadline_ns);
    PackedScene *before = copy_wishes(wishes, &exchange->wishes);
    *unanswered_ns = *unanswered_ns ? *unanswered_ns : exchange->unanswered_ns;
    exchange->unanswered_ns = 0;
    exchange->wishes_changed = false;
    monitor_unlock(&exchange->monitor);
    packed_scene_release(before);
}

void exchange_send_status(Exchange *exchange, const EngineStatus *status)
{
    monitor_lock(&exchange->monitor);
    exchange->status = *status;
    monitor_unlock(&exchange->monitor);
}

void exchange_send_slide(Exchange *exchange, Slide *slide)
{
    monitor_lock(&exchange->monitor);
    // A slide that the window never took has answered nothing.
    if (exchange->slide_is_new && exchange->slide.input_ns)
        slide->input_ns = exchange->slide.input_ns;
    swap_slides(slide, &exchange->slide);
    exchange->slide_is_new = true;
    monitor_unlock(&exchange->monitor);
}

void exchange_send_photo(Exchange *exchange, Picture photo)
{
    monitor_lock(&exchange->monitor);
    Picture before = exchange->photo;
    exchange->photo = photo;
    monitor_unlock(&exchange->monitor);
    picture_free(&before);
}
