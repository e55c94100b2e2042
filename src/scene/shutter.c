#include "scene/shutter.h"

bool scene_add_shutter_poses(Scene *scene, const Scene *other, int end)
{
    for (size_t i = 0; i < other->objects.count; i++) {
        Object own = scene->objects.items[i], pose = other->objects.items[i];
        if (own.hidden || pose.hidden)
            continue;
        const Mesh *mesh = &other->meshes.items[pose.mesh];
        bool deforms = mesh->shared != scene->meshes.items[own.mesh].shared;
        if (!deforms && IS_SAME(own.transform, pose.transform))
            continue;
        pose.hidden = true;
        pose.mesh = deforms ? (uint32_t)scene->meshes.count : own.mesh;
        if (deforms && !LIST_PUSH(scene->meshes, *mesh))
            return false;
        if (deforms)
            shared_retain(mesh->shared);
        if (!LIST_PUSH(scene->objects, pose))
            return false;
        scene->objects.items[i].shutter_poses[end] = (uint32_t)scene->objects.count;
    }
    for (size_t i = 0; i < other->cameras.count; i++) {
        Camera *camera = &scene->cameras.items[i];
        CameraPose pose = camera_pose(&other->cameras.items[i]), own = camera_pose(camera);
        if (IS_SAME(pose, own))
            continue;
        if (!camera->moves)
            camera->shutter_poses[!end] = own;
        camera->moves = true;
        camera->shutter_poses[end] = pose;
    }
    return true;
}
