#include "scene/shutter.h"

#include "scene/animation.h"
#include "scene/share.h"

static bool is_same_pose(CameraPose first, CameraPose second)
{
    return memcmp(&first, &second, sizeof first) == 0; // NOLINT: doubles, and only to save work
}

static bool is_same_transform(const Transform *first, const Transform *second)
{
    return memcmp(first, second, sizeof *first) == 0; // NOLINT: the same
}

// `other` is the scene at that end of the shutter's time.
static bool add_poses(Scene *scene, const Scene *other, int end)
{
    for (size_t i = 0; i < other->objects.count; i++) {
        Object own = scene->objects.items[i], pose = other->objects.items[i];
        if (own.hidden || pose.hidden)
            continue;
        const Mesh *mesh = &other->meshes.items[pose.mesh];
        bool deforms = mesh->shared != scene->meshes.items[own.mesh].shared;
        if (!deforms && is_same_transform(&own.transform, &pose.transform))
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
        CameraPose pose = camera_pose(&other->cameras.items[i]);
        if (is_same_pose(pose, camera_pose(camera)))
            continue;
        if (!camera->moves)
            camera->shutter_poses[!end] = camera_pose(camera);
        camera->moves = true;
        camera->shutter_poses[end] = pose;
    }
    return true;
}

bool scene_open_shutter(Scene *blurred, const Scene *scene, const double seconds[2], Error *error)
{
    Scene *other = scene_create();
    bool ok = (other && scene_copy(blurred, scene)) || FAIL_MEMORY(error);
    for (int end = 0; ok && end < 2; end++) {
        ok = scene_copy(other, scene) || FAIL_MEMORY(error);
        ok = ok && scene_pose(other, seconds[end], error);
        if (ok && !(scene_seal(other) && add_poses(blurred, other, end)))
            ok = FAIL_MEMORY(error);
    }
    scene_destroy(other);
    return ok;
}
