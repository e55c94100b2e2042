#include "scene/hash.h"

#include <xxhash.h>

// The size is part of XXH3's input, so bytes cannot move unnoticed from one part to the next.
static void add_bytes(uint64_t *hash, const void *bytes, size_t size)
{
    *hash = XXH3_64bits_withSeed(bytes, size, *hash);
}

// For a value without padding.
#define ADD(hash, value) add_bytes(hash, &(value), sizeof(value))
#define ADD_LIST(hash, list) add_bytes(hash, (list).items, (list).count * sizeof *(list).items)

static void add_word(uint64_t *hash, uint64_t word)
{
    ADD(hash, word);
}

static uint64_t cached_hash(Shared *shared)
{
    return shared ? atomic_load(&shared->hash) : 0;
}

// Threads that race here store the same value.
static uint64_t cache_hash(Shared *shared, uint64_t hash)
{
    if (shared)
        atomic_store(&shared->hash, hash);
    return hash;
}

static uint64_t mesh_hash(const Mesh *mesh)
{
    uint64_t hash = cached_hash(mesh->shared);
    if (hash)
        return hash;
    ADD_LIST(&hash, mesh->vertices);
    ADD_LIST(&hash, mesh->residuals);
    ADD_LIST(&hash, mesh->extras);
    ADD_LIST(&hash, mesh->triangles);
    return cache_hash(mesh->shared, hash);
}

static uint64_t pixels_hash(Shared *shared, const void *pixels, uint32_t width, uint32_t height,
                            size_t pixel_bytes)
{
    uint64_t hash = cached_hash(shared);
    if (hash)
        return hash;
    add_word(&hash, width);
    add_bytes(&hash, pixels, pixels ? pixel_bytes * width * height : 0);
    return cache_hash(shared, hash);
}

static void add_object(uint64_t *hash, const Object *object)
{
    add_word(hash, object->hidden);
    // A hidden one may be the pose of another.
    add_word(hash, object->mesh);
    ADD(hash, object->transform);
    add_word(hash, object->instanced);
    add_word(hash, object->hidden_from);
    ADD(hash, object->shutter_poses);
}

static void add_material(uint64_t *hash, const Material *material)
{
    add_word(hash, material->flags);
    add_word(hash, material->texture_mask);
    ADD(hash, material->alpha_cutoff);
    add_word(hash, material->light_group);
    add_bytes(hash, &material->values, offsetof(MaterialValues, padding));
    ADD(hash, material->absorption);
    add_bytes(hash, &material->medium, offsetof(MediumValues, padding));
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (material->texture_mask >> slot & 1)
            add_word(hash, material->textures[slot]);
}

static void add_texture(uint64_t *hash, const Texture *texture)
{
    add_word(hash, texture->image);
    ADD(hash, texture->wrap);
    add_word(hash, texture->nearest);
    add_word(hash, texture->uv_set);
    ADD(hash, texture->uv_transform);
}

static void add_image(uint64_t *hash, const SceneImage *image)
{
    const TextureImage *pixels = &image->pixels;
    add_word(hash, pixels_hash(image->shared, pixels->rgba, pixels->width, pixels->height,
                               (size_t)4 << pixels->format));
}

static void add_light(uint64_t *hash, const SceneLight *light)
{
    add_word(hash, light->hidden);
    if (light->hidden)
        return;
    add_word(hash, light->directional);
    ADD(hash, light->position);
    ADD(hash, light->direction);
    ADD(hash, light->intensity);
    ADD(hash, light->range);
    ADD(hash, light->cos_inner);
    ADD(hash, light->cos_outer);
    add_word(hash, light->shape);
    ADD(hash, light->across);
    ADD(hash, light->size);
    ADD(hash, light->radius);
    ADD(hash, light->angle);
    ADD(hash, light->temperature);
    add_word(hash, light->profile);
    add_word(hash, light->is_seen);
    add_word(hash, light->light_group);
}

static void add_grid(uint64_t *hash, const SceneGrid *grid)
{
    uint64_t own = cached_hash(grid->shared);
    if (!own) {
        ADD(&own, grid->size);
        ADD_LIST(&own, grid->bricks);
        ADD_LIST(&own, grid->voxels);
    }
    add_word(hash, cache_hash(grid->shared, own));
    ADD(hash, grid->to_world);
}

static void add_camera(uint64_t *hash, const Camera *camera)
{
    add_word(hash, camera->orthographic);
    ADD(hash, camera->position);
    ADD(hash, camera->forward);
    ADD(hash, camera->up);
    ADD(hash, camera->half_height);
    ADD(hash, camera->aspect);
    ADD(hash, camera->lens_radius);
    ADD(hash, camera->focus_distance);
    add_word(hash, camera->panorama);
    ADD(hash, camera->shift);
    add_word(hash, camera->moves);
    ADD(hash, camera->shutter_poses);
}

static void add_environment(uint64_t *hash, const Environment *environment)
{
    const FloatImage *map = &environment->map;
    add_word(hash, pixels_hash(environment->shared, map->rgb, map->width, map->height,
                               3 * sizeof(float)));
    ADD(hash, environment->color);
    ADD(hash, environment->rotation_turns);
    const Sky *sky = &environment->sky;
    const Fog *fog = &environment->fog;
    const double numbers[] = {sky->exists,    sky->azimuth,    sky->elevation,
                              sky->turbidity, fog->anisotropy, fog->has_bounds};
    ADD(hash, numbers);
    ADD(hash, fog->scattering);
    ADD(hash, fog->absorption);
    ADD(hash, fog->bounds);
}

static void add_mesh(uint64_t *hash, const Mesh *mesh)
{
    add_word(hash, mesh_hash(mesh));
}

// An animation cannot be edited, so the files still stand for it.
static void add_animation(uint64_t *hash, const Scene *scene)
{
    if (!scene->animation)
        return;
    add_word(hash, scene->content_hash);
    if (scene->pose.has_root)
        ADD(hash, scene->pose.root);
}

#define ADD_EACH(hash, list, add_item)                                                             \
    do {                                                                                           \
        add_word(hash, (list).count);                                                              \
        for (size_t i = 0; i < (list).count; i++)                                                  \
            add_item(hash, &(list).items[i]);                                                      \
    } while (0)

uint64_t scene_content_hash(const Scene *scene)
{
    if (!scene->is_edited)
        return scene->content_hash;
    uint64_t hash = 0;
    add_animation(&hash, scene);
    ADD_EACH(&hash, scene->meshes, add_mesh);
    ADD_EACH(&hash, scene->objects, add_object);
    ADD_EACH(&hash, scene->materials, add_material);
    ADD_EACH(&hash, scene->textures, add_texture);
    ADD_EACH(&hash, scene->images, add_image);
    ADD_EACH(&hash, scene->grids, add_grid);
    ADD_EACH(&hash, scene->lights, add_light);
    ADD_EACH(&hash, scene->cameras, add_camera);
    add_environment(&hash, &scene->environment);
    add_word(&hash, scene->viewpoint.exists);
    if (scene->viewpoint.exists)
        ADD(&hash, scene->viewpoint.position);
    return hash;
}
