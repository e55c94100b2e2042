// Saving the window's picture, away from the window's thread.
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "image/save.h"
#include "view/state.h"

// For a sample in every pixel, on closing.
#define PATIENCE_NS (10 * NS_PER_SECOND)

static bool save_capture(void *context, Error *error)
{
    Viewer *viewer = context;
    const Words *paths = &viewer->options->settings->outputs;
    for (size_t i = 0; i < paths->count; i++) {
        text_copy(viewer->saved_path, sizeof viewer->saved_path, paths->items[i]);
        if (!image_save(paths->items[i], &viewer->capture,
                        &(ImageStyle){.tone = viewer->capture_tone}, NULL, error))
            return false;
    }
    if (paths->count)
        return true;
    unsigned number = 1;
    do
        snprintf(viewer->saved_path, sizeof viewer->saved_path, "tessera-%03u.png", number++);
    while (file_exists(viewer->saved_path));
    return image_save(viewer->saved_path, &viewer->capture,
                      &(ImageStyle){.tone = viewer->capture_tone}, NULL, error);
}

void capture_ask(Viewer *viewer)
{
    if (!viewer->frame.image.rgba) {
        notices_remark(&viewer->notices, "There is no picture to save yet");
        return;
    }
    viewer->capture_asked = true;
    viewer->asked.capture_number++;
    viewer_send(viewer, false);
}

void capture_update(Viewer *viewer)
{
    if (task_collect(&viewer->saver)) {
        Notifier notifier = notices_notifier(&viewer->notices);
        picture_free(&viewer->capture);
        viewer->needs_drawing = true;
        if (viewer->saver.succeeded)
            notices_remark(&viewer->notices, "Saved %s", viewer->saved_path);
        else if (viewer->quitting)
            viewer->closing_failure = viewer->saver.error;
        else
            notifier_warn(&notifier, "%s", viewer->saver.error.message);
    }
    if (!viewer->saver.busy && viewport_take_capture(&viewer->viewport, &viewer->capture)) {
        viewer->capture_asked = false;
        viewer->capture_tone = look_tone(viewer->asked.look, &viewer->state.tone);
        task_start(&viewer->saver, save_capture, viewer);
    }
}

bool capture_finish(Viewer *viewer, Error *error)
{
    viewer->quitting = true;
    if (viewer->options->settings->outputs.count && viewer->frame.image.rgba)
        capture_ask(viewer);
    int64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
    while (viewer->saver.busy || (viewer->capture_asked && clock_now_ns() < deadline_ns)) {
        clock_sleep_ns(NS_PER_MS);
        capture_update(viewer);
    }
    if (viewer->capture_asked)
        return FAIL(error, STATUS_DEVICE,
                    "the picture is not saved, as some pixels have no sample");
    *error = viewer->closing_failure;
    return !error->status;
}
