// Ids, names and new items.
#include "api/item.h"

#include <string.h>

#include "base/text.h"

// The kind is in an id's top bits, so that a place in a list is never mistaken for an id.
#define INDEX_BITS 28
#define MOST_ITEMS (1U << INDEX_BITS)

// The scene's list of one kind.
typedef struct {
    const ParameterTable *table; // NULL for a number that is no kind.
    void *items;
    size_t count;
    ItemKind names;
} ItemList;

#define ITEM_LIST(list, parameters, kind)                                                          \
    ((ItemList){                                                                                   \
        .table = &(parameters), .items = (list).items, .count = (list).count, .names = (kind)})

static ItemList list_of(const Scene *scene, TesseraKind kind)
{
    switch (kind) {
    case TESSERA_OBJECT:
        return ITEM_LIST(scene->objects, object_parameters, ITEM_OBJECT);
    case TESSERA_MESH:
        return ITEM_LIST(scene->meshes, mesh_parameters, ITEM_MESH);
    case TESSERA_MATERIAL:
        return ITEM_LIST(scene->materials, material_parameters, ITEM_MATERIAL);
    case TESSERA_TEXTURE:
        return ITEM_LIST(scene->textures, texture_parameters, ITEM_TEXTURE);
    case TESSERA_LIGHT:
        return ITEM_LIST(scene->lights, light_parameters, ITEM_LIGHT);
    case TESSERA_CAMERA:
        return ITEM_LIST(scene->cameras, camera_parameters, ITEM_CAMERA);
    case TESSERA_ENVIRONMENT:
        return (ItemList){
            .table = &environment_parameters, .items = (void *)&scene->environment, .count = 1};
    }
    return (ItemList){0};
}

const ParameterTable *item_parameters(TesseraKind kind)
{
    static const Scene empty;
    return list_of(&empty, kind).table;
}

TesseraId item_id(TesseraKind kind, size_t index)
{
    return (TesseraId)kind << INDEX_BITS | (TesseraId)index;
}

bool item_resolve(const Scene *scene, TesseraId id, Item *item, Error *error)
{
    TesseraKind kind = (TesseraKind)(id >> INDEX_BITS);
    uint32_t index = id % MOST_ITEMS;
    ItemList list = list_of(scene, kind);
    if (!list.table)
        return FAIL(error, STATUS_USAGE, "%u is not the id of an item", id);
    if (index >= list.count)
        return FAIL(error, STATUS_USAGE, "the id %u is that of %s %u, but this scene has %zu", id,
                    list.table->noun, index, list.count);
    *item = (Item){.kind = kind,
                   .index = index,
                   .data = (char *)list.items + index * list.table->item_bytes,
                   .table = list.table};
    return true;
}

bool item_resolve_as(const Scene *scene, TesseraId id, TesseraKind kind, Item *item, Error *error)
{
    if (!item_resolve(scene, id, item, error))
        return false;
    if (item->kind == kind)
        return true;
    error_set(error, STATUS_USAGE, "expected the id of a %s", list_of(scene, kind).table->noun);
    return item_blame(scene, *item, error);
}

static const char *name_of(const Scene *scene, TesseraKind kind, size_t index)
{
    if (kind == TESSERA_ENVIRONMENT)
        return "";
    // A camera's own copy may be cut short, but is the only one if it came from a file.
    const char *name = scene_item_name(scene, list_of(scene, kind).names, index);
    return kind == TESSERA_CAMERA && !name[0] ? scene->cameras.items[index].name : name;
}

bool item_blame(const Scene *scene, Item item, Error *error)
{
    const char *name = name_of(scene, item.kind, item.index);
    if (item.kind == TESSERA_ENVIRONMENT)
        return FAIL_AT(error, "the environment");
    if (!name[0])
        return FAIL_AT(error, "%s %u", item.table->noun, item.index);
    return FAIL_AT(error, "%s %u \"%.200s\"", item.table->noun, item.index, name);
}

static bool push_mesh(Scene *scene)
{
    Mesh mesh = {.shared = shared_create()};
    if (mesh.shared && LIST_PUSH(scene->meshes, mesh))
        return true;
    mesh_free(&mesh);
    return false;
}

static bool push_camera(Scene *scene, const char *name)
{
    Camera camera = camera_default();
    text_copy(camera.name, sizeof camera.name, name);
    return LIST_PUSH(scene->cameras, camera);
}

static bool push_default(Scene *scene, TesseraKind kind, const char *name)
{
    switch (kind) {
    case TESSERA_OBJECT:
        return LIST_PUSH(scene->objects, object_default());
    case TESSERA_MESH:
        return push_mesh(scene);
    case TESSERA_MATERIAL:
        return LIST_PUSH(scene->materials, material_default());
    case TESSERA_TEXTURE:
        return scene_add_texture(scene, PLAIN_TEXTURE, &(TextureImage){0}) != NO_INDEX;
    case TESSERA_LIGHT:
        return LIST_PUSH(scene->lights, light_default());
    case TESSERA_CAMERA:
        return push_camera(scene, name);
    case TESSERA_ENVIRONMENT:
        break;
    }
    return false;
}

// Undoes push_default.
static void pop_last(Scene *scene, TesseraKind kind)
{
    switch (kind) {
    case TESSERA_OBJECT:
        scene->objects.count--;
        break;
    case TESSERA_MESH:
        mesh_free(&scene->meshes.items[--scene->meshes.count]);
        break;
    case TESSERA_MATERIAL:
        scene->materials.count--;
        break;
    case TESSERA_TEXTURE:
        scene->textures.count--;
        scene_image_free(&scene->images.items[--scene->images.count]);
        break;
    case TESSERA_LIGHT:
        scene->lights.count--;
        break;
    case TESSERA_CAMERA:
        scene->cameras.count--;
        break;
    case TESSERA_ENVIRONMENT:
        break;
    }
}

bool item_add(Scene *scene, TesseraKind kind, const char *name, Item *item, Error *error)
{
    ItemList list = list_of(scene, kind);
    if (!list.table)
        return FAIL(error, STATUS_USAGE, "kind is %d; expected a TesseraKind", (int)kind);
    if (kind == TESSERA_ENVIRONMENT)
        return FAIL(error, STATUS_USAGE,
                    "a scene has just one environment; tessera_scene_item gives its id");
    if (list.count >= MOST_ITEMS)
        return FAIL(error, STATUS_USAGE, "a scene holds at most %u items of a kind", MOST_ITEMS);
    if (!push_default(scene, kind, name ? name : ""))
        return FAIL_MEMORY(error);
    if (name && !scene_name_item(scene, list.names, list.count, name)) {
        pop_last(scene, kind);
        return FAIL_MEMORY(error);
    }
    scene->is_edited = true;
    return item_resolve(scene, item_id(kind, list.count), item, error);
}

TesseraId tessera_scene_add(TesseraScene *scene, TesseraKind kind, const char *name,
                            TesseraError *error)
{
    Error own;
    Item item = {0};
    bool ok = NEED(scene, &own) && item_add(public_scene_content(scene), kind, name, &item, &own);
    return boundary_report(ok, &own, error) ? item_id(kind, item.index) : 0;
}

TesseraId tessera_scene_item(const TesseraScene *scene, TesseraKind kind, size_t place)
{
    if (!scene || place >= list_of(public_scene_content(scene), kind).count)
        return 0;
    return item_id(kind, place);
}

const char *tessera_scene_name(const TesseraScene *scene, TesseraId id)
{
    Error ignored;
    Item item;
    if (!scene || !item_resolve(public_scene_content(scene), id, &item, &ignored))
        return NULL;
    return name_of(public_scene_content(scene), item.kind, item.index);
}

TesseraId tessera_scene_find(const TesseraScene *scene, TesseraKind kind, const char *name)
{
    if (!scene || !name || !name[0])
        return 0;
    const Scene *content = public_scene_content(scene);
    size_t count = list_of(content, kind).count;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name_of(content, kind, i), name) == 0)
            return item_id(kind, i);
        if (kind == TESSERA_CAMERA && strcmp(content->cameras.items[i].node_name, name) == 0)
            return item_id(kind, i);
    }
    return 0;
}
