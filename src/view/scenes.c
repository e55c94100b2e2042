// Loading and editing scenes, away from the window's thread.
#include "base/clock.h"
#include "base/file.h"
#include "image/save.h"
#include "view/navigate.h"
#include "view/state.h"

#define WATCH_NS (250 * NS_PER_MS)

static void opened_scene_destroy(OpenedScene *opened)
{
    if (!opened)
        return;
    prepared_scene_release(opened->prepared);
    prepared_scene_release(opened->edited);
    live_scene_destroy(opened->live);
    loaded_scene_free(&opened->loaded);
    settings_free(&opened->settings);
    free(opened->path);
    free(opened);
}

const char *scenes_path(const Viewer *viewer)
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

const OpenedScene *scenes_latest(const Viewer *viewer)
{
    return viewer->queued ? viewer->queued : viewer->loading ? viewer->loading : viewer->current;
}

// The same as the latest scene, but for the file.
static bool describe_scene(const Viewer *viewer, const char *file, OpenedScene *opened,
                           Error *error)
{
    const OpenedScene *latest = scenes_latest(viewer);
    const char *path = latest ? latest->path : viewer->options->scene_path;
    const Settings *settings = latest ? &latest->settings : viewer->options->settings;
    if (!settings_copy(&opened->settings, settings, error))
        return false;
    opened->keeps_camera = !latest || latest == viewer->current || latest->keeps_camera;
    if (file && image_is_linear_format(file)) {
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

void scenes_open(Viewer *viewer, const char *path)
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

void scenes_next_variant(Viewer *viewer)
{
    const Names *names = &viewer->current->loaded.scene->variant_names;
    if (!names->count) {
        notices_remark(&viewer->notices, "The scene has no variants");
        return;
    }
    scenes_open(viewer, NULL);
    if (!viewer->queued)
        return;
    // After the last comes the scene's own set of materials.
    Settings *settings = &viewer->queued->settings;
    size_t next = 0;
    for (size_t i = 0; settings->import.variant && i < names->count; i++)
        next = strcmp(names->items[i], settings->import.variant) == 0 ? i + 1 : next;
    Error error;
    if (next < names->count ? settings_set(settings, "variant", names->items[next], &error)
                            : settings_unset(settings, "variant", &error)) {
        notices_remark(&viewer->notices, "Variant: %s",
                       next < names->count ? names->items[next] : "none");
        return;
    }
    notifier_warn(&viewer->queued->notifier, "%s", error.message);
    opened_scene_destroy(viewer->queued);
    viewer->queued = NULL;
}

static bool edit_scene(void *context, Error *error)
{
    OpenedScene *opened = context;
    opened->edited = live_scene_prepare(&opened->live, opened->session, &opened->loaded,
                                        &opened->settings, opened->edits, error);
    return opened->edited != NULL;
}

static bool load_scene(void *context, Error *error)
{
    OpenedScene *opened = context;
    if (!session_read_scene(opened->session, &opened->loaded, opened->path, &opened->settings,
                            opened->notifier, error))
        return false;
    opened->is_read = true;
    return edit_scene(opened, error);
}

static bool show_scene(Viewer *viewer, OpenedScene *opened, Error *error)
{
    PreparedScene *before = opened->prepared;
    opened->prepared = opened->edited;
    opened->edited = NULL;
    ViewRequest request = viewer->state.view;
    if (opened != viewer->current && !opened->keeps_camera)
        navigate_reset(&request);
    View view;
    if (opened != viewer->current) {
        if (!view_choose(prepared_scene_framing(opened->prepared), &request, &view, error))
            return false;
        if (!opened->keeps_camera) {
            viewer->state.edits = opened->edits;
            viewer->playback.plays = viewer->is_metered = false;
        }
        opened_scene_destroy(viewer->current);
        viewer->current = opened;
        viewer->loading = NULL;
        viewer->next_camera = 1;
    }
    viewer->state.view = request;
    viewer_send(viewer, true);
    prepared_scene_release(before);
    return true;
}

static uint64_t stamp_files(const OpenedScene *opened)
{
    const Settings *settings = &opened->settings;
    uint64_t stamp = file_stamp(opened->path) + 31 * file_stamp(settings->lighting.path);
    for (size_t i = 0; i < settings->models.count; i++)
        stamp = 31 * stamp + file_stamp(settings->models.items[i]);
    return stamp;
}

// A file that is still being written is left until it has stood still from one look to the next.
static void watch_files(Viewer *viewer)
{
    FileStamps *stamps = &viewer->stamps;
    if (clock_now_ns() - stamps->checked_ns < WATCH_NS)
        return;
    uint64_t stamp = stamp_files(viewer->current);
    if (stamp != stamps->loaded && stamp == stamps->seen) {
        stamps->loaded = stamp;
        notices_remark(&viewer->notices, "The file has changed, and is read again");
        scenes_open(viewer, NULL);
    }
    stamps->seen = stamp;
    stamps->checked_ns = clock_now_ns();
}

static bool has_edits(const Viewer *viewer)
{
    const SceneEdits *asked = &viewer->state.edits, *made = &viewer->current->edits;
    return asked->is_posed != made->is_posed || asked->frame != made->frame ||
           asked->environment_degrees != made->environment_degrees;
}

static void start_loading(Viewer *viewer)
{
    OpenedScene *opened = viewer->loading = viewer->queued;
    viewer->queued = NULL;
    opened->edits = viewer->state.edits;
    if (!opened->keeps_camera)
        opened->edits = (SceneEdits){.environment_degrees = opened->edits.environment_degrees};
    opened->settings.environment_degrees = opened->edits.environment_degrees;
    opened->settings.import.posed |= opened->edits.is_posed;
    opened->settings.extra_features = LOOK_FEATURES;
    opened->stamp = stamp_files(opened);
    task_start(&viewer->loader, load_scene, opened);
}

static void start_what_is_due(Viewer *viewer)
{
    OpenedScene *current = viewer->current;
    if (current && !viewer->queued)
        watch_files(viewer);
    // As in `render`, an animation is framed, and gets its ground, as it is at its start.
    if (current && !viewer->queued && viewer->state.edits.is_posed &&
        !current->settings.import.posed)
        scenes_open(viewer, NULL);
    // An edit waits until the last has been seen, as a new scene ends the preview in hand.
    bool is_seen = viewer->frame.view_number >= viewer->scene_view_number;
    if (viewer->queued) {
        start_loading(viewer);
    } else if (current && has_edits(viewer) && is_seen) {
        current->edits = viewer->state.edits;
        task_start(&viewer->loader, edit_scene, current);
    }
}

bool scenes_update(Viewer *viewer, Error *error)
{
    if (!viewer->loader.busy)
        start_what_is_due(viewer);
    if (!task_collect(&viewer->loader))
        return true;
    viewer->needs_drawing = true;
    *error = viewer->loader.error;
    OpenedScene *opened = viewer->loading ? viewer->loading : viewer->current;
    bool is_new = opened != viewer->current;
    if (viewer->loader.succeeded && show_scene(viewer, opened, error)) {
        viewer->stamps.loaded = is_new ? opened->stamp : viewer->stamps.loaded;
        viewer->scene_view_number = viewer->asked.view_number;
        return true;
    }
    opened_scene_destroy(viewer->loading);
    viewer->loading = NULL;
    viewer->playback.plays = false;
    if (!viewer->current)
        return false;
    viewer->state.edits = viewer->current->edits;
    notifier_warn(&viewer->current->notifier, "%s", error->message);
    return true;
}

bool scenes_are_pending(const Viewer *viewer)
{
    return viewer->loader.busy || viewer->queued || (viewer->current && has_edits(viewer));
}

void scenes_free(Viewer *viewer)
{
    opened_scene_destroy(viewer->current);
    opened_scene_destroy(viewer->loading);
    opened_scene_destroy(viewer->queued);
}
