#include "session/loaded_scene.h"

#include "pack/pack.h"
#include "scene/arrange.h"
#include "scene/builtin.h"
#include "scene/share.h"
#include "session/identity.h"
#include "session/setting_table.h"

static bool choose_environment(LoadedScene *loaded, const Settings *settings, Error *error)
{
    Scene *scene = loaded->scene;
    Environment *environment = &scene->environment;
    Lighting lighting = settings->lighting;
    if (lighting.kind == LIGHTING_COLOR) {
        environment->color = lighting.color;
        return true;
    }
    if (lighting.kind == LIGHTING_FILE) {
        environment->color = (Vec3){1, 1, 1};
        return image_load_linear(lighting.path, import_limit(&settings->import, LIMIT_IMAGE_PIXELS),
                                 &environment->map, error);
    }
    bool has_light = scene->lights.count || loaded->summary.emissive_triangles;
    loaded->lit_as_authored =
        lighting.kind == LIGHTING_DEFAULT && scene->cameras.count && has_light;
    return loaded->lit_as_authored || builtin_lighting_create(environment, error);
}

static bool add_ground(LoadedScene *loaded)
{
    Scene *scene = loaded->scene;
    Bounds bounds = loaded->summary.bounds;
    double height;
    if (bounds_is_empty(bounds))
        return true;
    loaded->ground = (uint32_t)scene->objects.count;
    return scene_find_ground(scene, bounds, &height) && scene_add_ground(scene, bounds, height);
}

static bool set_up(LoadedScene *loaded, bool is_built_in, const Settings *settings, Error *error)
{
    Scene *scene = loaded->scene;
    const Transform z_to_y = {.x = {1, 0, 0}, .y = {0, 0, -1}, .z = {0, 1, 0}};
    scene_reset_viewpoint(scene);
    if (settings->cull)
        scene_cull_back_faces(scene);
    if (settings->z_up)
        scene_move(scene, &z_to_y);
    if (!scene_summarize(scene, &loaded->summary))
        return FAIL_MEMORY(error);
    if (!choose_environment(loaded, settings, error))
        return false;
    scene->environment.color = vec3_scale(scene->environment.color, settings->environment_strength);
    scene->environment.rotation_turns += settings->environment_degrees / 360;
    if (settings->ground && !add_ground(loaded))
        return FAIL_MEMORY(error);
    loaded->identity = identity_of_scene(scene, is_built_in, settings);
    loaded->applied = settings_describe_phase(settings, PHASE_SCENE);
    if (!loaded->identity || !loaded->applied || !scene_seal(scene))
        return FAIL_MEMORY(error);
    return true;
}

bool loaded_scene_read(LoadedScene *loaded, const char *path, const Settings *settings,
                       Notifier notifier, Error *error)
{
    // An animation is framed, and gets its ground, as it is at its start.
    Settings reading = *settings;
    reading.import.posed |= settings->frames.end && !settings_turn_camera(settings);
    reading.import.notifier = notifier;
    *loaded = (LoadedScene){.ground = NO_INDEX};
    loaded->scene = path ? import_scene(path, &reading.import, error) : builtin_scene_create(error);
    if (!loaded->scene || !set_up(loaded, !path, &reading, error))
        return false;
    if (!loaded->summary.triangles)
        notifier_warn(&notifier, "%s: there are no triangles to show", path);
    return true;
}

bool loaded_scene_create_empty(LoadedScene *loaded, const Settings *settings, Error *error)
{
    *loaded = (LoadedScene){.scene = scene_create(), .ground = NO_INDEX};
    return loaded->scene ? set_up(loaded, false, settings, error) : FAIL_MEMORY(error);
}

void loaded_scene_free(LoadedScene *loaded)
{
    scene_destroy(loaded->scene);
    json_decref(loaded->identity);
    json_decref(loaded->applied);
    *loaded = (LoadedScene){0};
}

bool loaded_scene_copy(LoadedScene *copy, const LoadedScene *source)
{
    if (!copy->scene)
        copy->scene = scene_create();
    if (!copy->scene || !scene_copy(copy->scene, source->scene))
        return false;
    json_decref(copy->identity);
    json_decref(copy->applied);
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
                     .bounds = loaded->summary.bounds};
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
