// Loading scenes and saving pictures, away from the window's thread.
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "image/save.h"
#include "view/navigate.h"
#include "view/state.h"

static void opened_scene_destroy(OpenedScene *opened)
{
    if (!opened)
        return;
    prepared_scene_release(opened->prepared);
    settings_free(&opened->settings);
    free(opened->path);
    free(opened);
}

const char *files_scene_path(const Viewer *viewer)
{
    return viewer->current ? viewer->current->path : viewer->options->scene_path;
}

// The choices within one file mean nothing in another.
static bool forget_choices(Settings *settings, Error *error)
{
    static const char *const names[] = {"scene", "variant", "animation"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!settings_unset(settings, names[i], error))
            return false;
    return true;
}

// The same as the latest scene, but for the file.
static bool describe_scene(const Viewer *viewer, const char *file, OpenedScene *opened,
                           Error *error)
{
    const OpenedScene *latest = viewer->queued    ? viewer->queued
                                : viewer->loading ? viewer->loading
                                                  : viewer->current;
    const char *path = latest ? latest->path : viewer->options->scene_path;
    const Settings *settings = latest ? &latest->settings : viewer->options->settings;
    if (!settings_copy(&opened->settings, settings, error))
        return false;
    opened->keeps_camera = true;
    if (file && image_is_linear_format(file)) {
        opened->keeps_camera = !latest || latest == viewer->current || latest->keeps_camera;
        if (!settings_set(&opened->settings, "env", file, error))
            return false;
    } else if (file) {
        opened->keeps_camera = false;
        path = file;
        if (!forget_choices(&opened->settings, error))
            return false;
    }
    opened->path = path ? strdup(path) : NULL;
    return opened->path || !path || FAIL_MEMORY(error);
}

void files_open(Viewer *viewer, const char *path)
{
    Notifier notifier = notices_notifier(&viewer->notices);
    OpenedScene *opened = NEW(OpenedScene);
    Error error;
    if (!(opened ? describe_scene(viewer, path, opened, &error) : FAIL_MEMORY(&error))) {
        notifier_warn(&notifier, "%s", error.message);
        opened_scene_destroy(opened);
        return;
    }
    opened->session = viewer->session;
    opened->notifier = notifier;
    opened_scene_destroy(viewer->queued);
    viewer->queued = opened;
}

static bool load_scene(void *context, Error *error)
{
    OpenedScene *opened = context;
    LoadedScene loaded;
    if (session_read_scene(opened->session, &loaded, opened->path, &opened->settings,
                           opened->notifier, error)) {
        opened->is_read = true;
        opened->prepared = session_prepare_scene(opened->session, &loaded, error);
    }
    loaded_scene_free(&loaded);
    return opened->prepared != NULL;
}

static bool show_loaded_scene(Viewer *viewer, Error *error)
{
    OpenedScene *opened = viewer->loading;
    ViewRequest request = viewer->state.view;
    if (!opened->keeps_camera)
        navigate_reset(&request);
    View view;
    if (!view_choose(prepared_scene_framing(opened->prepared), &request, &view, error))
        return false;
    opened_scene_destroy(viewer->current);
    viewer->current = opened;
    viewer->loading = NULL;
    viewer->next_camera = 1;
    viewer->state.view = request;
    viewer_send(viewer, true);
    return true;
}

static bool advance_loading(Viewer *viewer, Error *error)
{
    if (!viewer->loading && viewer->queued) {
        viewer->loading = viewer->queued;
        viewer->queued = NULL;
        task_start(&viewer->loader, load_scene, viewer->loading);
    }
    if (!task_collect(&viewer->loader))
        return true;
    viewer->needs_drawing = true;
    *error = viewer->loader.error;
    return viewer->loader.succeeded && show_loaded_scene(viewer, error);
}

static bool save_capture(void *context, Error *error)
{
    Viewer *viewer = context;
    const Words *paths = &viewer->options->settings->outputs;
    for (size_t i = 0; i < paths->count; i++) {
        text_copy(viewer->saved_path, sizeof viewer->saved_path, paths->items[i]);
        if (!image_save(paths->items[i], &viewer->capture, &viewer->capture_tone, NULL, error))
            return false;
    }
    if (paths->count)
        return true;
    unsigned number = 1;
    do
        snprintf(viewer->saved_path, sizeof viewer->saved_path, "tessera-%03u.png", number++);
    while (file_exists(viewer->saved_path));
    return image_save(viewer->saved_path, &viewer->capture, &viewer->capture_tone, NULL, error);
}

void files_ask_for_capture(Viewer *viewer)
{
    if (!viewer->frame.image.rgba) {
        notices_remark(&viewer->notices, "There is no picture to save yet");
        return;
    }
    viewer->capture_asked = true;
    viewer->asked.capture_number++;
    viewer_send(viewer, false);
}

static void advance_saving(Viewer *viewer)
{
    if (task_collect(&viewer->saver)) {
        Notifier notifier = notices_notifier(&viewer->notices);
        picture_free(&viewer->capture);
        viewer->needs_drawing = true;
        if (viewer->saver.succeeded)
            notices_remark(&viewer->notices, "Saved %s", viewer->saved_path);
        else
            notifier_warn(&notifier, "%s", viewer->saver.error.message);
    }
    if (!viewer->saver.busy && viewport_take_capture(&viewer->viewport, &viewer->capture)) {
        viewer->capture_asked = false;
        viewer->capture_tone = viewer->state.tone;
        task_start(&viewer->saver, save_capture, viewer);
    }
}

bool files_update(Viewer *viewer, Error *error)
{
    advance_saving(viewer);
    if (advance_loading(viewer, error))
        return true;
    opened_scene_destroy(viewer->loading);
    viewer->loading = NULL;
    Notifier notifier = notices_notifier(&viewer->notices);
    if (viewer->current)
        notifier_warn(&notifier, "%s", error->message);
    return viewer->current != NULL;
}

void files_free(Viewer *viewer)
{
    opened_scene_destroy(viewer->current);
    opened_scene_destroy(viewer->loading);
    opened_scene_destroy(viewer->queued);
    picture_free(&viewer->capture);
}
