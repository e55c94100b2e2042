#include "session/names.h"

#include "base/text.h"

// Instances share one string.
static json_t *list_items(const Scene *scene, ItemKind kind, size_t count, const char *noun)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < count; i++) {
        const char *name = scene_item_name(scene, kind, i);
        bool repeats = name[0] && i && name == scene_item_name(scene, kind, i - 1);
        list = json_appended(list, repeats   ? json_incref(json_array_get(list, i - 1))
                                   : name[0] ? text_to_json(name)
                                             : json_sprintf("%s %zu", noun, i + 1));
    }
    return list;
}

json_t *names_of_scene(const Scene *scene, bool with_items)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < MOST_LIGHT_GROUPS; i++)
        groups = json_appended(groups, text_to_json(scene->light_group_names[i]));
    json_t *names = json_pack("{so}", "light_groups", groups);
    if (!with_items)
        return names;
    return json_extended(
        names,
        json_pack("{so,so}", "objects",
                  list_items(scene, ITEM_OBJECT, scene->objects.count, "object"), "materials",
                  list_items(scene, ITEM_MATERIAL, scene->materials.count, "material")));
}

uint32_t names_light_layers(const json_t *names)
{
    uint32_t layers = 0;
    for (size_t i = 0; i < MOST_LIGHT_GROUPS; i++)
        if (json_string_length(json_array_get(json_object_get(names, "light_groups"), i)))
            layers |= LAYER_BIT(LAYER_LIGHT_GROUP + i);
    return layers;
}
