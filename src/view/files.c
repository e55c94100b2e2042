// Loading scenes and saving pictures, away from the window's thread.
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "image/save.h"
#include "view/navigate.h"
#include "view/session.h"

static void loaded_scene_destroy(LoadedScene *loaded)
{
    if (!loaded)
        return;
    stage_free(&loaded->stage);
    free(loaded->scene_path);
    free(loaded->environment_path);
    free(loaded);
}

static bool copy_path(const char **path, char **copy)
{
    return !*path || (*path = *copy = strdup(*path));
}

void files_open(Session *session, const char *path)
{
    const LoadedScene *latest = session->queued    ? session->queued
                                : session->loading ? session->loading
                                                   : session->current;
    StageRequest request = latest ? latest->request : session->state.stage;
    Notifier notifier = request.import.notifier = notices_notifier(&session->notices);
    bool is_environment = path && image_is_linear_format(path);
    if (is_environment) {
        request.lighting = LIGHTING_FILE;
        request.environment_path = path;
    } else if (path) {
        request.scene_path = path;
        request.import.scene = request.import.variant = request.import.animation = NULL;
    }
    LoadedScene *loaded = NEW(LoadedScene);
    if (!loaded || !copy_path(&request.scene_path, &loaded->scene_path) ||
        !copy_path(&request.environment_path, &loaded->environment_path)) {
        notifier_warn(&notifier, "out of memory");
        loaded_scene_destroy(loaded);
        return;
    }
    loaded->request = request;
    loaded->keeps_camera =
        !path ||
        (is_environment && (!latest || latest == session->current || latest->keeps_camera));
    loaded_scene_destroy(session->queued);
    session->queued = loaded;
}

static bool read_scene(void *context, Error *error)
{
    LoadedScene *loaded = context;
    return stage_load(&loaded->stage, &loaded->request, error);
}

static bool build_trees(void *context, Error *error)
{
    LoadedScene *loaded = context;
    return stage_pack(&loaded->stage, loaded->layouts, error);
}

static bool show_loaded_scene(Session *session, Error *error)
{
    LoadedScene *loaded = session->loading;
    ViewRequest request = session->state.view;
    if (!loaded->keeps_camera)
        navigate_reset(&request);
    View view;
    if (!stage_choose_view(&loaded->stage, &request, &view, error))
        return false;
    loaded_scene_destroy(session->current);
    session->current = loaded;
    session->loading = NULL;
    session->next_camera = 1;
    session->state.stage = loaded->request;
    session->state.view = request;
    session_send(session, true);
    return true;
}

// Trees wait for the list of devices, which says what layouts they need.
static bool tend_loading(Session *session, Error *error)
{
    if (!session->loading && session->queued) {
        session->loading = session->queued;
        session->queued = NULL;
        task_start(&session->loader, read_scene, session->loading);
    }
    LoadedScene *loaded = session->loading;
    if (!loaded || (session->loader.busy && !task_collect(&session->loader)))
        return true;
    session->needs_drawing = true;
    *error = session->loader.error;
    if (!session->loader.succeeded)
        return false;
    if (loaded->stage.packed)
        return show_loaded_scene(session, error);
    if (!session->wishes.features_known) {
        session->wishes.features_known = true;
        session->wishes.features = pack_features(loaded->stage.scene);
        session_send(session, false);
    }
    loaded->layouts = session->status.layouts;
    if (loaded->layouts)
        task_start(&session->loader, build_trees, loaded);
    return true;
}

static bool save_photo(void *context, Error *error)
{
    Session *session = context;
    const ViewerOptions *options = session->options;
    for (size_t i = 0; i < options->save_path_count; i++) {
        text_copy(session->saved_path, sizeof session->saved_path, options->save_paths[i]);
        if (!image_save(options->save_paths[i], &session->photo, &session->photo_tone, NULL, error))
            return false;
    }
    if (options->save_path_count)
        return true;
    unsigned number = 1;
    do
        snprintf(session->saved_path, sizeof session->saved_path, "tessera-%03u.png", number++);
    while (file_exists(session->saved_path));
    return image_save(session->saved_path, &session->photo, &session->photo_tone, NULL, error);
}

void files_ask_for_photo(Session *session)
{
    if (!session->slide.image.rgba) {
        notices_remark(&session->notices, "There is no picture to save yet");
        return;
    }
    session->photo_asked = true;
    session->wishes.photo_number++;
    session_send(session, false);
}

static void tend_saving(Session *session)
{
    if (task_collect(&session->saver)) {
        Notifier notifier = notices_notifier(&session->notices);
        picture_free(&session->photo);
        session->needs_drawing = true;
        if (session->saver.succeeded)
            notices_remark(&session->notices, "Saved %s", session->saved_path);
        else
            notifier_warn(&notifier, "%s", session->saver.error.message);
    }
    if (!session->saver.busy && exchange_take_photo(&session->exchange, &session->photo)) {
        session->photo_asked = false;
        session->photo_tone = session->state.tone;
        task_start(&session->saver, save_photo, session);
    }
}

bool files_tend(Session *session, Error *error)
{
    tend_saving(session);
    if (tend_loading(session, error))
        return true;
    loaded_scene_destroy(session->loading);
    session->loading = NULL;
    Notifier notifier = notices_notifier(&session->notices);
    if (session->current)
        notifier_warn(&notifier, "%s", error->message);
    return session->current != NULL;
}

void files_free(Session *session)
{
    loaded_scene_destroy(session->current);
    loaded_scene_destroy(session->loading);
    loaded_scene_destroy(session->queued);
    picture_free(&session->photo);
}
