#include "scene/animation_data.h"

Animation *animation_create(const char *path)
{
    Animation *animation = NEW(Animation);
    if (!animation)
        return NULL;
    animation->shared = shared_create();
    animation->path = strdup(path);
    if (animation->shared && animation->path)
        return animation;
    animation_release(animation);
    return NULL;
}

void base_mesh_free(BaseMesh *base)
{
    for (size_t i = 0; i < base->parts.count; i++) {
        MeshPart *part = &base->parts.items[i];
        for (size_t t = 0; t < part->targets.count; t++)
            free(part->targets.items[t].fault);
        free(part->targets.items);
        free(part->influences);
    }
    free(base->parts.items);
    mesh_free(&base->mesh);
    *base = (BaseMesh){0};
}

void mesh_binding_free(MeshBinding *binding)
{
    free(binding->weights.items);
    free(binding->joints.items);
    *binding = (MeshBinding){0};
}

void animation_retain(Animation *animation)
{
    if (animation)
        shared_retain(animation->shared);
}

void animation_release(Animation *animation)
{
    if (!animation || !shared_release(animation->shared))
        return;
    for (size_t i = 0; i < animation->arrays.count; i++)
        free(animation->arrays.items[i].values);
    for (size_t i = 0; i < animation->bases.count; i++)
        base_mesh_free(&animation->bases.items[i]);
    for (size_t i = 0; i < animation->objects.count; i++)
        free(animation->objects.items[i].instances);
    for (size_t i = 0; i < animation->meshes.count; i++)
        mesh_binding_free(&animation->meshes.items[i]);
    if (animation->properties.state)
        animation->properties.destroy(animation->properties.state);
    free(animation->visibilities.items);
    free(animation->path);
    free(animation->fault);
    free(animation->arrays.items);
    free(animation->channels.items);
    free(animation->nodes.items);
    free(animation->bases.items);
    free(animation->objects.items);
    free(animation->lights.items);
    free(animation->cameras.items);
    free(animation->meshes.items);
    free(animation);
}
