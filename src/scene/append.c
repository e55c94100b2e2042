#include "scene/append.h"

#define COUNT(list) ((uint32_t)scene->list.count)

// For an index that is stored plus 1.
static void shift_reference(uint32_t *reference, uint32_t offset)
{
    *reference += *reference ? offset : 0;
}

static void renumber(const Scene *scene, Scene *other)
{
    for (Mesh *mesh = other->meshes.items; mesh < other->meshes.items + other->meshes.count; mesh++)
        for (size_t i = 0; i < mesh->triangles.count; i++)
            mesh->triangles.items[i].material += COUNT(materials);
    for (size_t i = 0; i < other->objects.count; i++) {
        Object *object = &other->objects.items[i];
        object->mesh += object->mesh == NO_INDEX ? 0 : COUNT(meshes);
        shift_reference(&object->shutter_poses[0], COUNT(objects));
        shift_reference(&object->shutter_poses[1], COUNT(objects));
    }
    for (size_t i = 0; i < other->materials.count; i++) {
        Material *material = &other->materials.items[i];
        for (int slot = 0; slot < SLOT_COUNT; slot++)
            material->textures[slot] += material->texture_mask >> slot & 1 ? COUNT(textures) : 0;
        shift_reference(&material->medium.grid, COUNT(grids));
    }
    for (size_t i = 0; i < other->textures.count; i++)
        other->textures.items[i].image += COUNT(images);
    for (size_t i = 0; i < other->lights.count; i++)
        shift_reference(&other->lights.items[i].profile, COUNT(textures));
}

static bool append_names(Scene *scene, const Scene *other, ItemKind kind, size_t first)
{
    const ItemNames *names = &other->item_names[kind];
    for (size_t start = 0, end = 0; start < names->count; start = end) {
        while (end < names->count && names->items[end] == names->items[start])
            end++;
        if (!scene_name_items(scene, kind, first + start, end - start,
                              scene_item_name(other, kind, start)))
            return false;
    }
    return true;
}

#define RESERVE(list) LIST_RESERVE(scene->list, scene->list.count + other->list.count)
#define MOVE(list)                                                                                 \
    do {                                                                                           \
        for (size_t i = 0; i < other->list.count; i++)                                             \
            scene->list.items[scene->list.count++] = other->list.items[i];                         \
        other->list.count = 0;                                                                     \
    } while (0)

bool scene_append(Scene *scene, Scene *other)
{
    if (!RESERVE(meshes) || !RESERVE(objects) || !RESERVE(materials) || !RESERVE(textures) ||
        !RESERVE(images) || !RESERVE(grids) || !RESERVE(lights) || !RESERVE(cameras))
        return false;
    const size_t firsts[ITEM_KIND_COUNT] = {
        [ITEM_OBJECT] = COUNT(objects),     [ITEM_MESH] = COUNT(meshes),
        [ITEM_MATERIAL] = COUNT(materials), [ITEM_TEXTURE] = COUNT(textures),
        [ITEM_LIGHT] = COUNT(lights),       [ITEM_CAMERA] = COUNT(cameras)};
    for (ItemKind kind = 0; kind < ITEM_KIND_COUNT; kind++)
        if (!append_names(scene, other, kind, firsts[kind]))
            return false;
    for (size_t i = 0; i < other->unsupported.count; i++)
        scene_note_unsupported(scene, other->unsupported.items[i]);
    renumber(scene, other);
    MOVE(meshes);
    MOVE(objects);
    MOVE(materials);
    MOVE(textures);
    MOVE(images);
    MOVE(grids);
    MOVE(lights);
    MOVE(cameras);
    scene->authored_materials += other->authored_materials;
    return true;
}
