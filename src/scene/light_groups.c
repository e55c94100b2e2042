#include "scene/light_groups.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"

#define ENVIRONMENT_NAME "environment"
#define NAME_BYTES sizeof(((Scene *)0)->light_group_names[0])

// A light or a material.
typedef struct {
    uint32_t *group;
    bool shines;
    char name[NAME_BYTES];
} Source;

static bool glows(const Material *material)
{
    return vec3_largest(vec3_load(material->medium.emission)) > 0;
}

static size_t source_count(const Scene *scene)
{
    return scene->lights.count + scene->materials.count;
}

static Source source_at(Scene *scene, size_t place)
{
    bool is_light = place < scene->lights.count;
    size_t index = is_light ? place : place - scene->lights.count;
    Source source;
    if (is_light) {
        SceneLight *light = &scene->lights.items[index];
        source =
            (Source){.group = &light->light_group, .shines = vec3_largest(light->intensity) > 0};
    } else {
        Material *material = &scene->materials.items[index];
        source = (Source){.group = &material->light_group,
                          .shines = material_emits(material) || glows(material) ||
                                    (material->flags & MATERIAL_UNLIT)};
    }
    text_copy(source.name, NAME_BYTES,
              scene_item_name(scene, is_light ? ITEM_LIGHT : ITEM_MATERIAL, index));
    if (source.shines && !source.name[0])
        snprintf(source.name, NAME_BYTES, "%s %zu", is_light ? "light" : "material", index);
    return source;
}

// The group of this name, or else the first that is free, which gets it. Past the last if neither.
static uint32_t group_named(Scene *scene, const char *name)
{
    uint32_t group = 0, first_free = MOST_LIGHT_GROUPS;
    for (; group < MOST_LIGHT_GROUPS && strcmp(scene->light_group_names[group], name) != 0; group++)
        if (group && !scene->light_group_names[group][0])
            first_free = MIN_OF(first_free, group);
    if (group == MOST_LIGHT_GROUPS && first_free < group)
        text_copy(scene->light_group_names[group = first_free], NAME_BYTES, name);
    return group;
}

static bool matches_any(const char *patterns, const char *name)
{
    do {
        char pattern[256];
        size_t length = strcspn(patterns, ",");
        text_copy(pattern, MIN_OF(length + 1, sizeof pattern), patterns);
        if (strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0)
            return true;
        patterns += length;
    } while (*patterns++);
    return false;
}

static bool refuse_patterns(Scene *scene, Error *error)
{
    Buffer known = {0};
    for (size_t i = 0; i < source_count(scene) && known.size < 400; i++)
        if (source_at(scene, i).shines)
            buffer_printf(&known, ", \"%s\"", source_at(scene, i).name);
    error_set(error, STATUS_USAGE, "no light matches; there are " ENVIRONMENT_NAME "%s",
              buffer_text(&known));
    buffer_free(&known);
    return false;
}

bool light_groups_choose(Scene *scene, const char *request, Error *error)
{
    char name[NAME_BYTES];
    size_t length = strcspn(request, "=");
    if (!length || !request[length])
        return FAIL(error, STATUS_USAGE, "expected NAME=LIGHT,..., as in lamps=Bulb*,Desk");
    text_copy(name, MIN_OF(length + 1, NAME_BYTES), request);
    const char *patterns = request + length + 1;
    bool found = strstr(patterns, ENVIRONMENT_NAME) && matches_any(patterns, ENVIRONMENT_NAME);
    if (found)
        text_copy(scene->light_group_names[0], NAME_BYTES, name);
    uint32_t group = group_named(scene, name);
    if (group == MOST_LIGHT_GROUPS)
        return FAIL(error, STATUS_USAGE, "there can be %d groups beside the environment's",
                    MOST_LIGHT_GROUPS - 1);
    for (size_t i = 0; i < source_count(scene); i++) {
        Source source = source_at(scene, i);
        if (source.shines && matches_any(patterns, source.name)) {
            *source.group = 1 + group;
            found = true;
        }
    }
    return found || refuse_patterns(scene, error);
}

// Names the groups that are chosen by their numbers alone. Tells whether any is chosen.
static bool name_chosen_groups(Scene *scene)
{
    bool is_any_chosen = scene->light_group_names[0][0];
    for (size_t i = 0; i < source_count(scene); i++) {
        uint32_t group = *source_at(scene, i).group;
        is_any_chosen |= group;
        if (group > 1 && !scene->light_group_names[group - 1][0])
            snprintf(scene->light_group_names[group - 1], NAME_BYTES, "%u", group);
    }
    return is_any_chosen;
}

void light_groups_settle(Scene *scene)
{
    bool is_any_chosen = name_chosen_groups(scene), gives_light[MOST_LIGHT_GROUPS] = {0};
    if (!scene->light_group_names[0][0])
        text_copy(scene->light_group_names[0], NAME_BYTES, ENVIRONMENT_NAME);
    gives_light[0] = vec3_largest(scene->environment.color) > 0;
    for (size_t i = 0; i < source_count(scene); i++) {
        Source source = source_at(scene, i);
        uint32_t group = *source.group ? *source.group - 1 : 0;
        if (!*source.group && source.shines)
            group = group_named(scene, is_any_chosen ? "other" : source.name);
        if (group == MOST_LIGHT_GROUPS)
            text_copy(scene->light_group_names[--group], NAME_BYTES, "other");
        *source.group = group;
        gives_light[group] |= source.shines;
    }
    // An animation may switch on what is dark now.
    gives_light[0] |= scene->animation != NULL;
    for (size_t group = 0; group < MOST_LIGHT_GROUPS; group++)
        if (!gives_light[group])
            scene->light_group_names[group][0] = 0;
}

uint32_t light_group_of_media(const Scene *scene)
{
    for (size_t i = 0; i < scene->materials.count; i++)
        if (glows(&scene->materials.items[i]))
            return scene->materials.items[i].light_group;
    return 0;
}
