#include "session/video_set.h"

bool video_set_open(VideoSet *set, const Settings *settings, Error *error)
{
    *set = (VideoSet){0};
    monitor_init(&set->monitor);
    for (size_t i = 0; i < settings->outputs.count; i++) {
        Video video = {.path = settings->outputs.items[i],
                       .frames_per_second = settings->frames_per_second};
        if (video_is_format(video.path) && !LIST_PUSH(set->videos, video))
            return FAIL_MEMORY(error);
    }
    return true;
}

static bool add_frame(Video *video, const Picture *picture, const ImageStyle *style,
                      const ImageExtras *extras, Error *error)
{
    DisplayImage frame, format = {.channels = video_format_has_alpha(video->path) ? 4 : 3};
    bool ok = display_image_create(&frame, format, picture, style, extras, error) &&
              video_add_frame(video, &frame, error);
    free(frame.values);
    if (!ok) {
        video_abandon(video);
        video->path = NULL;
    }
    return ok;
}

bool video_set_add(VideoSet *set, uint32_t turn, const Picture *picture, const ImageStyle *style,
                   const ImageExtras *extras, Error *error)
{
    if (!set->videos.count)
        return true;
    monitor_lock(&set->monitor);
    while (set->next_turn != turn)
        monitor_wait(&set->monitor);
    bool ok = true;
    for (size_t i = 0; picture && i < set->videos.count; i++)
        if (set->videos.items[i].path)
            ok &= add_frame(&set->videos.items[i], picture, style, extras, error);
    set->next_turn++;
    monitor_notify(&set->monitor);
    monitor_unlock(&set->monitor);
    return ok;
}

bool video_set_close(VideoSet *set, const Notifier *saved, Error *error)
{
    bool ok = true;
    for (size_t i = 0; i < set->videos.count; i++) {
        Video *video = &set->videos.items[i];
        if (!video->path || !video->width)
            continue;
        if (video_finish(video, error))
            notifier_warn(saved, "%s", video->path);
        else
            ok = false;
    }
    free(set->videos.items);
    monitor_destroy(&set->monitor);
    return ok;
}
