// KHR_animation_pointer. A pose writes the channels' values into a copy of an object's JSON and
// reads that again, so every property that the reader knows can be animated.
#include "base/number.h"
#include "base/text.h"
#include "import/gltf/gltf.h"

#define VISIBLE_PATH "/extensions/KHR_node_visibility/visible"

// Reads "/materials/3" from the pointer's start, and leaves it at what follows.
static bool read_index(const char **pointer, const char *prefix, const Field *array,
                       uint32_t *index)
{
    if (strncmp(*pointer, prefix, strlen(prefix)) != 0)
        return false;
    const char *digits = *pointer + strlen(prefix);
    uint64_t number;
    size_t length = number_scan_whole(digits, strlen(digits), &number);
    if (!length || digits[length] != '/' || number >= field_length(array))
        return false;
    *index = (uint32_t)number;
    *pointer = digits + length;
    return true;
}

// The object that holds the path's last key, or NULL.
static json_t *find_holder(json_t *object, const char *path, const char **key)
{
    *key = path + 1;
    for (const char *slash = strchr(*key, '/'); slash; slash = strchr(*key, '/')) {
        object = json_object_getn(object, *key, (size_t)(slash - *key));
        *key = slash + 1;
    }
    return json_is_object(object) ? object : NULL;
}

static const Field *array_of(const Gltf *gltf, ItemKind kind)
{
    return kind == ITEM_MATERIAL ? &gltf->materials
           : kind == ITEM_LIGHT  ? &gltf->lights
                                 : &gltf->cameras;
}

static uint32_t *find_property(Gltf *gltf, const char *pointer, GltfProperty property)
{
    const char *key;
    if (!find_holder(json_array_get(array_of(gltf, property.kind)->json, property.index),
                     property.path, &key))
        return NULL;
    json_t *place = json_object_get(gltf->property_places, pointer);
    if (place)
        return &gltf->properties.items[json_integer_value(place)].channel;
    if (!gltf->property_places)
        gltf->property_places = json_object();
    if (json_object_set_new(gltf->property_places, pointer,
                            json_integer((json_int_t)gltf->properties.count)) ||
        !LIST_PUSH(gltf->properties, property)) {
        field_report(&gltf->animations, "out of memory");
        json_object_clear(gltf->property_places);
        return NULL;
    }
    return &gltf->properties.items[gltf->properties.count - 1].channel;
}

static uint32_t *find_channel(Gltf *gltf, const char *pointer, NodePath *path)
{
    static const char *const node_paths[PATH_COUNT] = {"/translation", "/rotation", "/scale",
                                                       "/weights", VISIBLE_PATH};
    GltfProperty property = {.path = pointer, .channel = NO_INDEX};
    if (read_index(&property.path, "/nodes/", &gltf->nodes, &property.index)) {
        for (*path = 0; *path < PATH_COUNT; ++*path)
            if (strcmp(property.path, node_paths[*path]) == 0)
                return &gltf->node_states[property.index].channels[*path];
        return NULL;
    }
    if (read_index(&property.path, "/materials/", &gltf->materials, &property.index))
        property.kind = ITEM_MATERIAL;
    else if (read_index(&property.path, "/cameras/", &gltf->cameras, &property.index))
        property.kind = ITEM_CAMERA;
    else if (read_index(&property.path, "/extensions/KHR_lights_punctual/lights/", &gltf->lights,
                        &property.index))
        property.kind = ITEM_LIGHT;
    else
        return NULL;
    return find_property(gltf, pointer, property);
}

uint32_t *gltf_follow_pointer(Gltf *gltf, const char *pointer, NodePath *path)
{
    uint32_t *channel = find_channel(gltf, pointer, path);
    if (!channel) {
        Buffer feature = {0};
        buffer_printf(&feature, "the animation of \"%.200s\"", pointer);
        importer_leave_out(gltf->importer, buffer_text(&feature));
        buffer_free(&feature);
    }
    return channel;
}

// What a pose needs of the file.
typedef struct {
    json_t *document; // Only the arrays that the readers look at.
    json_t *pointers; // It owns the properties' paths.
    LIST(GltfProperty) properties;
    GltfSources light_sources, camera_sources;
} Player;

static void player_free(void *state)
{
    Player *player = state;
    json_decref(player->document);
    json_decref(player->pointers);
    free(player->properties.items);
    free(player->light_sources.items);
    free(player->camera_sources.items);
    free(player);
}

static json_t *values_to_json(const double *values, size_t count)
{
    if (count == 1)
        return json_real(values[0]);
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = json_appended(array, json_real(values[i]));
    return array;
}

static bool write_values(const Player *player, const Gltf *gltf, const Animation *animation,
                         const double *results)
{
    for (size_t i = 0; i < player->properties.count; i++) {
        const GltfProperty *property = &player->properties.items[i];
        const Channel *channel = &animation->channels.items[property->channel];
        const char *key;
        json_t *holder =
            find_holder(json_array_get(array_of(gltf, property->kind)->json, property->index),
                        property->path, &key);
        if (holder && json_object_set_new_nocheck(
                          holder, key, values_to_json(&results[channel->first], channel->width)))
            return FIELD_FAIL_MEMORY(&gltf->root);
    }
    return true;
}

// The material keeps its textures, which take the transforms of those that were read anew.
static void update_material(Scene *scene, uint32_t index, const Scene *scratch, Material fresh)
{
    Material *material = &scene->materials.items[index];
    if (material->flags & MATERIAL_REPLACED)
        return;
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if ((material->texture_mask & fresh.texture_mask) >> slot & 1)
            memcpy(scene->textures.items[material->textures[slot]].uv_transform,
                   scratch->textures.items[fresh.textures[slot]].uv_transform, sizeof(float[2][3]));
    material->values = fresh.values;
    material->medium = fresh.medium;
    material->alpha_cutoff = fresh.alpha_cutoff;
    memcpy(material->absorption, fresh.absorption, sizeof fresh.absorption);
}

static void update_light(SceneLight *light, SceneLight fresh)
{
    light->intensity = fresh.intensity;
    light->range = fresh.range;
    light->cos_inner = fresh.cos_inner;
    light->cos_outer = fresh.cos_outer;
}

// Without a scene it only looks for faults.
static void read_again(const Player *player, Gltf *gltf, const GltfProperty *property, Scene *scene)
{
    Field field = field_element(array_of(gltf, property->kind), property->index);
    if (property->kind == ITEM_MATERIAL) {
        Material material = gltf_read_material(gltf, &field);
        if (scene && field_ok(&field))
            update_material(scene, property->index, gltf->scene, material);
    } else if (property->kind == ITEM_LIGHT) {
        SceneLight light;
        gltf_read_light(&field, &light);
        for (size_t i = 0; scene && i < player->light_sources.count; i++)
            if (player->light_sources.items[i] == property->index)
                update_light(&scene->lights.items[i], light);
    } else {
        gltf_read_projection(&field, &(Camera){0});
        for (size_t i = 0; scene && i < player->camera_sources.count; i++)
            if (player->camera_sources.items[i] == property->index)
                gltf_read_projection(&field, &scene->cameras.items[i]);
    }
}

static bool replay(const Player *player, Gltf *gltf, Scene *scene, const double *results)
{
    const Field *root = &gltf->root;
    gltf->materials = field_array(root, "materials");
    gltf->cameras = field_array(root, "cameras");
    gltf->lights = field_array(root, "lights");
    gltf->textures = field_array(root, "textures");
    gltf->samplers = field_array(root, "samplers");
    gltf->images = field_array(root, "images");
    gltf->properties.count = player->properties.count;
    gltf->image_used = NEW_ARRAY(bool, field_length(&gltf->images));
    if (!gltf->image_used)
        return FIELD_FAIL_MEMORY(root);
    if (!write_values(player, gltf, scene->animation, results))
        return false;
    for (int pass = 0; pass < 2 && field_ok(root); pass++)
        for (size_t i = 0; i < player->properties.count; i++)
            read_again(player, gltf, &player->properties.items[i], pass ? scene : NULL);
    return field_ok(root);
}

static bool player_apply(const void *state, Scene *scene, const double *results, Error *error)
{
    const Player *player = state;
    const ImportOptions silent = {0};
    Importer importer = {.path = "", .options = &silent, .scene = scene_create(), .error = error};
    Gltf gltf = {.importer = &importer, .scene = importer.scene, .faults = {.error = error}};
    gltf.root = (Field){.json = json_deep_copy(player->document), .faults = &gltf.faults};
    bool ok = importer.scene && gltf.root.json ? replay(player, &gltf, scene, results)
                                               : FAIL_MEMORY(error);
    free(gltf.image_used);
    json_decref(gltf.root.json);
    scene_destroy(importer.scene);
    return ok;
}

static bool fill_player(Player *player, const Gltf *gltf)
{
    json_t *images = json_array(); // Without their data.
    for (size_t i = 0; i < field_length(&gltf->images); i++)
        images = json_appended(images, json_object());
    // clang-format off
    player->document = json_pack("{so,sO*,sO*,sO*,sO*,sO*}",
        "images", images,
        "materials", gltf->materials.json,
        "cameras", gltf->cameras.json,
        "lights", gltf->lights.json,
        "textures", gltf->textures.json,
        "samplers", gltf->samplers.json);
    // clang-format on
    player->pointers = json_array();
    for (size_t i = 0; i < gltf->properties.count; i++) {
        GltfProperty property = gltf->properties.items[i];
        if (property.channel == NO_INDEX)
            continue;
        json_t *path = json_string(property.path);
        property.path = json_string_value(path);
        if (json_array_append_new(player->pointers, path) ||
            !LIST_PUSH(player->properties, property))
            return false;
    }
    return player->document && LIST_ASSIGN(player->light_sources, gltf->light_sources) &&
           LIST_ASSIGN(player->camera_sources, gltf->camera_sources);
}

bool gltf_keep_properties(Gltf *gltf)
{
    if (!gltf->properties.count)
        return true;
    Player *player = NEW(Player);
    if (player)
        gltf->animation->properties =
            (PropertyPlayer){.state = player, .apply = player_apply, .destroy = player_free};
    return (player && fill_player(player, gltf)) || FIELD_FAIL_MEMORY(&gltf->animations);
}
