#include "scene/share.h"

#include <string.h>

#include "scene/animation.h"

static bool seal(Shared **shared)
{
    if (!*shared)
        *shared = shared_create();
    return *shared != NULL;
}

bool scene_seal(Scene *scene)
{
    bool ok = seal(&scene->environment.shared);
    for (size_t i = 0; i < scene->meshes.count; i++)
        ok &= seal(&scene->meshes.items[i].shared);
    for (size_t i = 0; i < scene->images.count; i++)
        ok &= seal(&scene->images.items[i].shared);
    for (size_t i = 0; i < scene->grids.count; i++)
        ok &= seal(&scene->grids.items[i].shared);
    return ok;
}

#define RESERVE_LIKE(list) LIST_RESERVE(copy->list, MAX_OF(source->list.count, 1))
#define COPY_LIST(list)                                                                            \
    do {                                                                                           \
        copy->list.count = source->list.count;                                                     \
        if (source->list.count)                                                                    \
            memcpy(copy->list.items, source->list.items,                                           \
                   source->list.count * sizeof *source->list.items);                               \
    } while (0)

bool scene_copy(Scene *copy, const Scene *source)
{
    if (!RESERVE_LIKE(meshes) || !RESERVE_LIKE(objects) || !RESERVE_LIKE(materials) ||
        !RESERVE_LIKE(textures) || !RESERVE_LIKE(images) || !RESERVE_LIKE(lights) ||
        !RESERVE_LIKE(cameras) || !RESERVE_LIKE(grids))
        return false;
    for (size_t i = 0; i < source->meshes.count; i++)
        shared_retain(source->meshes.items[i].shared);
    for (size_t i = 0; i < source->images.count; i++)
        shared_retain(source->images.items[i].shared);
    for (size_t i = 0; i < source->grids.count; i++)
        shared_retain(source->grids.items[i].shared);
    shared_retain(source->environment.shared);
    animation_retain(source->animation);
    scene_release_arrays(copy);
    animation_release(copy->animation);
    COPY_LIST(meshes);
    COPY_LIST(objects);
    COPY_LIST(materials);
    COPY_LIST(textures);
    COPY_LIST(images);
    COPY_LIST(grids);
    COPY_LIST(lights);
    COPY_LIST(cameras);
    copy->environment = source->environment;
    copy->preferences = source->preferences;
    memcpy(copy->light_group_names, source->light_group_names, sizeof copy->light_group_names);
    copy->viewpoint = source->viewpoint;
    copy->anchor = source->anchor;
    copy->animation = source->animation;
    copy->pose = source->pose;
    copy->animation_seconds = source->animation_seconds;
    copy->content_hash = source->content_hash;
    copy->is_edited = source->is_edited;
    return true;
}
