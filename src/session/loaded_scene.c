#include "session/loaded_scene.h"

#include "base/text.h"
#include "film/film_file.h"
#include "import/text/lines.h"
#include "pack/pack.h"
#include "scene/arrange.h"
#include "scene/builtin.h"
#include "scene/light_groups.h"
#include "scene/share.h"
#include "scene/smooth.h"
#include "session/identity.h"
#include "session/lighting.h"
#include "session/material_option.h"
#include "session/setting_table.h"

static bool add_ground(LoadedScene *loaded, bool catches_shadows)
{
    Scene *scene = loaded->scene;
    Bounds bounds = loaded->summary.bounds;
    double height;
    if (bounds_is_empty(bounds))
        return true;
    loaded->ground = (uint32_t)scene->objects.count;
    if (!scene_find_ground(scene, bounds, &height) || !scene_add_ground(scene, bounds, height))
        return false;
    // From below it is not there.
    if (catches_shadows)
        scene->materials.items[scene->materials.count - 1].flags =
            MATERIAL_CATCHER | MATERIAL_CULLED;
    return true;
}

// A camera that frames the whole scene cannot see fine detail, so it sets none.
static void set_anchor(LoadedScene *loaded, const Settings *settings)
{
    Framing framing = loaded_scene_framing(loaded);
    View view;
    Error later; // The job reports it.
    if ((settings->view.has_eye || framing.camera_count) &&
        view_choose(&framing, &settings->view, &view, &later))
        loaded->scene->anchor = (Viewpoint){.exists = true, .position = view.camera.position};
}

// The first release left these scenes unlit, so their films must not mix with its.
static bool is_newly_lit(const LoadedScene *loaded, const Settings *settings)
{
    return settings_lighting_kind(settings) == LIGHTING_DEFAULT && !loaded->lit_as_authored &&
           loaded->scene->cameras.count && loaded->summary.emissive_triangles;
}

// Zero unless it is a list of the kinds' names.
static uint8_t ray_kinds_named(const char *list)
{
    static const char *const names[] = {"camera", "shadows", "reflections"};
    static const uint8_t bits[] = {RAYS_CAMERA, RAYS_SHADOW, RAYS_REFLECTION};
    uint8_t kinds = 0;
    do {
        Word word = {.text = list, .length = strcspn(list, ",")};
        size_t i = 0;
        while (i < COUNT_OF(names) && !word_is(word, names[i]))
            i++;
        if (i == COUNT_OF(names))
            return 0;
        kinds |= bits[i];
        list += word.length;
    } while (*list++);
    return kinds;
}

static bool hide_objects(Scene *scene, const char *request, Error *error)
{
    const char *equals = strrchr(request, '=');
    uint8_t kinds = equals ? ray_kinds_named(equals + 1) : 0;
    size_t length = kinds ? (size_t)(equals - request) : strlen(request);
    bool found = false;
    for (size_t i = 0; i < scene->objects.count; i++) {
        const char *name = scene_item_name(scene, ITEM_OBJECT, i);
        if (strlen(name) == length && strncmp(name, request, length) == 0) {
            scene->objects.items[i].hidden_from |=
                kinds ? kinds : RAYS_CAMERA | RAYS_SHADOW | RAYS_REFLECTION;
            found = true;
        }
    }
    return found || FAIL(error, STATUS_USAGE,
                         "expected the name of one of the scene's objects, "
                         "and perhaps = and some of camera,shadows,reflections");
}

// A checkpoint goes on with the look that it began with.
static bool is_classic(const Settings *settings)
{
    return settings->classic || (settings->resume && settings->checkpoint_path &&
                                 film_file_is_classic(settings->checkpoint_path));
}

static bool shape_models(LoadedScene *loaded, const Models *models, const Settings *settings,
                         Error *error)
{
    Scene *scene = loaded->scene;
    for (size_t i = 0; settings->smooth_degrees > 0 && i < scene->meshes.count; i++)
        if (!mesh_smooth(&scene->meshes.items[i], settings->smooth_degrees))
            return FAIL_MEMORY(error);
    if (!scene_summarize(scene, &loaded->summary))
        return FAIL_MEMORY(error);
    if ((settings->ground || settings->shadow_catcher) &&
        !add_ground(loaded, settings->shadow_catcher))
        return FAIL_MEMORY(error);
    Bounds bounds = loaded->summary.bounds;
    double size = bounds_is_empty(bounds) ? 1 : bounds_radius(bounds);
    for (size_t i = 0; i < settings->materials.count; i++)
        if (!material_option_apply(settings->materials.items[i], models, size, scene, error))
            return FAIL_AT(error, "--material \"%.200s\"", settings->materials.items[i]);
    if (settings->cull)
        scene_cull_back_faces(scene);
    return !settings->materials.count || loaded_scene_summarize(loaded) || FAIL_MEMORY(error);
}

// `path` is optional.
static bool set_up(LoadedScene *loaded, const char *path, bool is_built_in,
                   const Settings *settings, Error *error)
{
    Scene *scene = loaded->scene;
    scene->preferences.is_classic = is_classic(settings);
    Models models;
    bool ok = models_set_up(scene, path, settings, &models, error) &&
              shape_models(loaded, &models, settings, error);
    free(models.items);
    scene_reset_viewpoint(scene);
    if (!ok || !lighting_set_up(loaded, settings, error))
        return false;
    for (size_t i = 0; i < settings->hidden.count; i++)
        if (!hide_objects(scene, settings->hidden.items[i], error))
            return FAIL_AT(error, "--hide \"%.200s\"", settings->hidden.items[i]);
    for (size_t i = 0; i < settings->light_groups.count; i++)
        if (!light_groups_choose(scene, settings->light_groups.items[i], error))
            return FAIL_AT(error, "--light-group \"%.200s\"", settings->light_groups.items[i]);
    set_anchor(loaded, settings);
    loaded->identity = identity_of_scene(scene, is_built_in, settings);
    if (is_newly_lit(loaded, settings))
        loaded->identity =
            json_extended(loaded->identity, json_pack("{sb}", "default_lighting", true));
    if (loaded->has_studio_lighting && !scene->preferences.is_classic)
        loaded->identity = json_extended(loaded->identity, json_pack("{sb}", "classic", false));
    loaded->applied = settings_describe_phase(settings, PHASE_SCENE);
    if (!loaded->identity || !loaded->applied || !scene_seal(scene))
        return FAIL_MEMORY(error);
    return true;
}

typedef struct {
    json_t *kept;
    Notifier next;
} WarningLog;

static void log_warning(void *context, const char *message)
{
    WarningLog *log = context;
    log->kept = json_appended(log->kept, text_to_json(message));
    notifier_warn(&log->next, "%s", message);
}

static bool check_content(const LoadedScene *loaded, const char *path, const Notifier *notifier,
                          Error *error)
{
    const Names *left_out = &loaded->scene->unsupported;
    if (!loaded->summary.triangles && left_out->count)
        return FAIL(error, STATUS_INPUT,
                    "%s: there is nothing to show without %s, which Tessera cannot render", path,
                    left_out->items[0]);
    if (!loaded->summary.triangles)
        notifier_warn(notifier, "%s: there are no triangles to show", path);
    return true;
}

bool loaded_scene_read(LoadedScene *loaded, const char *path, const Settings *settings,
                       Notifier notifier, Error *error)
{
    WarningLog log = {.kept = json_array(), .next = notifier};
    // An animation is framed, and gets its ground, as it is at its start.
    Settings reading = *settings;
    reading.import.posed |= settings_play_animation(settings);
    reading.import.separates_objects = (settings->extra_layers & MATTE_LAYERS) || settings->cameras;
    reading.import.notifier = (Notifier){.warn = log_warning, .context = &log};
    *loaded = (LoadedScene){.ground = NO_INDEX};
    loaded->scene = path ? import_scene(path, &reading.import, error) : builtin_scene_create(error);
    bool ok = loaded->scene && set_up(loaded, path, !path, &reading, error) &&
              check_content(loaded, path, &reading.import.notifier, error);
    if (ok && settings->shutter_frames > 0 && !settings->frames.end &&
        loaded->scene->animation_seconds == 0)
        notifier_warn(&reading.import.notifier,
                      "--shutter has no effect, as the scene has no animation");
    loaded->warnings = log.kept;
    if (ok && !log.kept)
        return FAIL_MEMORY(error);
    if (ok && settings->strict && json_array_size(log.kept))
        return FAIL(error, STATUS_INPUT, "%s (an error with --strict)",
                    json_string_value(json_array_get(log.kept, 0)));
    return ok;
}

bool loaded_scene_from_text(LoadedScene *loaded, const char *name, const char *text,
                            const Settings *settings, Error *error)
{
    ByteView bytes = {.data = (const uint8_t *)text, .size = strlen(text)};
    *loaded = (LoadedScene){.scene = import_scene_bytes(name, bytes, &settings->import, error),
                            .ground = NO_INDEX};
    return loaded->scene && set_up(loaded, name, false, settings, error);
}

bool loaded_scene_create_empty(LoadedScene *loaded, const Settings *settings, Error *error)
{
    *loaded = (LoadedScene){.scene = scene_create(), .ground = NO_INDEX};
    return loaded->scene ? set_up(loaded, NULL, false, settings, error) : FAIL_MEMORY(error);
}

void loaded_scene_free(LoadedScene *loaded)
{
    scene_destroy(loaded->scene);
    json_decref(loaded->identity);
    json_decref(loaded->applied);
    json_decref(loaded->warnings);
    *loaded = (LoadedScene){0};
}

bool loaded_scene_copy(LoadedScene *copy, const LoadedScene *source)
{
    if (!copy->scene)
        copy->scene = scene_create();
    if (!copy->scene || !scene_copy(copy->scene, source->scene) ||
        !scene_copy_names(copy->scene, source->scene))
        return false;
    json_decref(copy->identity);
    json_decref(copy->applied);
    json_decref(copy->warnings);
    copy->warnings = json_incref(source->warnings);
    copy->identity = json_incref(source->identity);
    copy->applied = json_incref(source->applied);
    copy->summary = source->summary;
    copy->ground = source->ground;
    copy->lit_as_authored = source->lit_as_authored;
    return true;
}

bool loaded_scene_summarize(LoadedScene *loaded)
{
    if (loaded->ground == NO_INDEX)
        return scene_summarize(loaded->scene, &loaded->summary);
    Object *ground = &loaded->scene->objects.items[loaded->ground];
    bool was_hidden = ground->hidden;
    ground->hidden = true;
    bool ok = scene_summarize(loaded->scene, &loaded->summary);
    ground->hidden = was_hidden;
    return ok;
}

Framing loaded_scene_framing(const LoadedScene *loaded)
{
    return (Framing){.cameras = loaded->scene->cameras.items,
                     .camera_count = loaded->scene->cameras.count,
                     .bounds = loaded->summary.bounds,
                     .preferences = loaded->scene->preferences};
}

bool loaded_scene_measure(const LoadedScene *loaded, DeviceMemory *memory, Error *error)
{
    PackedScene *packed = pack_scene(loaded->scene, ALL_LAYOUTS, error);
    if (!packed)
        return false;
    packed_scene_header(packed, LAYOUT_BINARY, &memory->gpu_bytes);
    packed_scene_header(packed, LAYOUT_WIDE, &memory->cpu_bytes);
    packed_scene_release(packed);
    return true;
}
