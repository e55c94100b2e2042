#include "session/frame_set.h"

#include "session/names.h"

static bool list_cameras(FrameSet *set, const Settings *settings, const Scene *scene,
                         const Notifier *notifier, Error *error)
{
    ImportOptions options = settings->import;
    options.notifier = *notifier;
    if (strcmp(settings->cameras, "all") != 0)
        return cameras_load(settings->cameras, &options, &set->cameras, error);
    for (size_t i = 0; scene && i < scene->cameras.count; i++) {
        ListedCamera listed = {.camera = scene->cameras.items[i],
                               .width = scene->preferences.width,
                               .height = scene->preferences.height};
        if (!LIST_PUSH(set->cameras, listed))
            return FAIL_MEMORY(error);
    }
    return set->cameras.count ||
           FAIL(error, STATUS_USAGE, "--cameras all: the scene has no camera");
}

static void warn_of_part(const FrameSet *set, const Settings *settings, const Notifier *notifier)
{
    if (set->is_turntable && !settings->turn_frames && set->numbers.count < settings->frames.end)
        notifier_warn(notifier,
                      "these frames are only a part of a turntable, and one turn is taken to have "
                      "%u; give each part the same --turn-frames",
                      settings->frames.end);
}

bool frame_set_open(FrameSet *set, const Settings *settings, const Scene *scene, bool is_animated,
                    const Notifier *notifier, Error *error)
{
    *set = (FrameSet){.is_turntable = settings->frames.end && !is_animated && !settings->cameras};
    if (settings->cameras && !list_cameras(set, settings, scene, notifier, error))
        return false;
    FrameList frames = settings->frames;
    if (!frames.end)
        frames.end = (uint32_t)MAX_OF(set->cameras.count, 1);
    if (settings->cameras && frames.end > set->cameras.count)
        return FAIL(error, STATUS_USAGE, "--frames goes beyond the %zu cameras, which count from 0",
                    set->cameras.count);
    if (!frame_list_expand(frames, &set->numbers, error))
        return false;
    warn_of_part(set, settings, notifier);
    const uint32_t ids = MATTE_LAYERS | LAYER_BIT(LAYER_OBJECT) | LAYER_BIT(LAYER_MATERIAL);
    bool with_items = (settings->extra_layers & ids) || settings->cameras;
    if (!scene || !(with_items || (settings->extra_layers & LIGHT_GROUP_LAYERS)))
        return true;
    set->names = names_of_scene(scene, with_items);
    return set->names || FAIL_MEMORY(error);
}

void frame_set_free(FrameSet *set)
{
    free(set->numbers.items);
    free(set->cameras.items);
    json_decref(set->names);
    *set = (FrameSet){0};
}

static bool view_listed(const ListedCamera *listed, const ViewRequest *request, Framing framing,
                        View *view, Error *error)
{
    bool lacks_size = !listed->width && listed->half_width > 0;
    framing.cameras = &listed->camera;
    framing.camera_count = 1;
    framing.preferences.width = lacks_size ? USUAL_VIEW_EDGE : listed->width;
    framing.preferences.height = lacks_size ? USUAL_VIEW_EDGE : listed->height;
    if (!view_choose(&framing, request, view, error))
        return false;
    if (listed->half_width > 0 && request->fov_degrees == 0 && request->orthographic_height == 0)
        view->camera.half_height = listed->half_width * view->height / view->width;
    return true;
}

bool frame_set_view(const FrameSet *set, const Settings *settings, const Framing *framing,
                    uint32_t frame, View *view, Error *error)
{
    if (set->cameras.count)
        return view_listed(&set->cameras.items[frame], &settings->view, *framing, view, error);
    if (!view_choose(framing, &settings->view, view, error))
        return false;
    if (set->is_turntable)
        view_make_room(framing, &settings->view, view);
    if (set->is_turntable && settings->turn == TURN_CAMERA)
        view_turn(view, frame, settings_frames_per_turn(settings),
                  settings_motion_frames(settings));
    return true;
}
