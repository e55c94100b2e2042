// Playing the scene's animation, in real time: frames that the devices cannot keep up with are
// left out.
#include "base/clock.h"
#include "view/state.h"

static double frame_ns(const Viewer *viewer)
{
    return NS_PER_SECOND / viewer->options->settings->frames_per_second;
}

uint32_t playback_frame_count(const Viewer *viewer)
{
    if (!viewer->current)
        return 0;
    double seconds = viewer->current->loaded.scene->animation_seconds -
                     viewer->current->settings.import.pose_seconds;
    return seconds > 0
               ? 1 + (uint32_t)fmin(seconds * NS_PER_SECOND / frame_ns(viewer) + 1e-3, MOST_FRAMES)
               : 0;
}

void playback_seek(Viewer *viewer, int64_t frame)
{
    int64_t count = playback_frame_count(viewer);
    viewer->playback.plays = false;
    if (!count) {
        notices_remark(&viewer->notices, "The scene has no animation");
        return;
    }
    viewer->state.edits.is_posed = true;
    viewer->state.edits.frame = (uint32_t)((frame % count + count) % count);
    viewer->needs_drawing = true;
}

void playback_toggle(Viewer *viewer)
{
    bool played = viewer->playback.plays;
    uint32_t frame = viewer->state.edits.frame;
    playback_seek(viewer, frame);
    viewer->playback = (Playback){.plays = !played && playback_frame_count(viewer),
                                  .start_ns = clock_now_ns() - (int64_t)(frame * frame_ns(viewer))};
}

void playback_update(Viewer *viewer)
{
    uint32_t count = playback_frame_count(viewer);
    if (viewer->playback.plays && count)
        viewer->state.edits.frame = (uint32_t)fmod(
            (double)(clock_now_ns() - viewer->playback.start_ns) / frame_ns(viewer), count);
}
