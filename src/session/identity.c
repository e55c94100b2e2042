#include "session/identity.h"

#include <xxhash.h>

#include "film/film_file.h"
#include "scene/hash.h"
#include "session/setting_table.h"

static json_t *value_to_json(const Setting *setting, const Settings *settings)
{
    if (!setting_is_present(setting, settings) && !setting->fallback)
        return json_null();
    if (setting->type->to_json)
        return setting->type->to_json(setting, settings);
    Buffer text = setting_describe(setting, settings);
    if (text.size)
        text.data[text.size - 1] = 0; // Its last line feed.
    json_t *value = text.failed ? NULL : text_to_json(buffer_text(&text));
    buffer_free(&text);
    return value;
}

static bool is_recorded(const Setting *setting, const Settings *settings)
{
    return setting->film == FILM_RECORDS_ALWAYS ||
           (setting->film == FILM_RECORDS_CHANGE && !setting_has_default(setting, settings));
}

// Takes over `identity`.
static json_t *record_settings(json_t *identity, const Settings *settings, bool of_scene)
{
    FOR_EACH_SETTING (setting) {
        if ((setting->phase == PHASE_SCENE) != of_scene || !is_recorded(setting, settings))
            continue;
        const char *key = setting->film_key ? setting->film_key : setting->name;
        json_t *value = value_to_json(setting, settings), *array = json_object_get(identity, key);
        int failed = json_is_array(array) ? json_array_append_new(array, value)
                                          : json_object_set_new(identity, key, value);
        if (failed) {
            json_decref(identity);
            return NULL;
        }
    }
    return identity;
}

json_t *identity_of_scene(const Scene *scene, bool is_built_in, const Settings *settings)
{
    static const char *const lightings[] = {[LIGHTING_DEFAULT] = "default",
                                            [LIGHTING_STUDIO] = "studio",
                                            [LIGHTING_COLOR] = "color",
                                            [LIGHTING_FILE] = "file",
                                            [LIGHTING_SKY] = "sky"};
    Lighting lighting = settings->lighting;
    const FloatImage *map = &scene->environment.map;
    uint64_t map_hash = lighting.kind == LIGHTING_FILE
                            ? XXH3_64bits(map->rgb, 3 * sizeof(float) * map->width * map->height)
                            : 0;
    // clang-format off
    json_t *hashes = json_pack("{ss,s[ss,fff],s[]}",
        "scene", is_built_in ? "built-in" : hash_text(scene->content_hash).text,
        "environment", lightings[settings_lighting_kind(settings)], hash_text(map_hash).text,
                       lighting.color.x, lighting.color.y, lighting.color.z,
        "choices");
    // clang-format on
    return record_settings(hashes, settings, true);
}

json_t *identity_of_version(json_t *as_loaded, const Scene *scene, const double *pose_seconds)
{
    json_t *identity = json_copy(as_loaded);
    if (scene->is_edited)
        identity = json_extended(
            identity, json_pack("{ss}", "scene", hash_text(scene_content_hash(scene)).text));
    if (pose_seconds)
        identity = json_extended(identity, json_pack("{sf}", "pose", *pose_seconds));
    return identity;
}

json_t *identity_of_image(json_t *of_scene, const View *view, const Settings *settings)
{
    const Camera *c = &view->camera;
    // clang-format off
    json_t *camera = json_pack("{s[fff,fff,fff,bfff,ff]}", "camera",
        c->position.x, c->position.y, c->position.z,
        c->forward.x, c->forward.y, c->forward.z,
        c->up.x, c->up.y, c->up.z,
        c->orthographic, c->half_height, c->lens_radius, c->focus_distance,
        view->eye_distance, view->convergence);
    // clang-format on
    json_t *identity = json_extended(json_copy(of_scene), camera);
    // Any other number of bounces shows by itself that it was asked for.
    if (settings->has_bounces && settings->bounces == DEFAULT_BOUNCES)
        identity = json_extended(identity, json_pack("{sb}", EXPLICIT_BOUNCES_KEY, true));
    return record_settings(identity, settings, false);
}
