#include "session/scene_source.h"

#include "base/text.h"
#include "pack/pick.h"
#include "scene/animation.h"
#include "scene/share.h"
#include "scene/shutter.h"
#include "session/identity.h"

PreparedScene *prepared_scene_retain(PreparedScene *scene)
{
    if (scene)
        atomic_fetch_add(&scene->references, 1);
    return scene;
}

void prepared_scene_release(PreparedScene *scene)
{
    if (!scene || atomic_fetch_sub(&scene->references, 1) > 1)
        return;
    packed_scene_release(scene->packed);
    json_decref(scene->identity);
    free((void *)scene->framing.cameras);
    free(scene);
}

const Framing *prepared_scene_framing(const PreparedScene *scene)
{
    return &scene->framing;
}

double prepared_scene_pick(const PreparedScene *scene, Vec3 origin, Vec3 direction)
{
    return packed_scene_pick(scene->packed, origin, direction);
}

static void forget_versions(SceneSource *source)
{
    scene_destroy(source->posed);
    source->posed = NULL;
    prepared_scene_release(source->latest);
    source->latest = NULL;
}

bool scene_source_assign(SceneSource *source, const LoadedScene *loaded)
{
    if (!loaded_scene_copy(&source->loaded, loaded))
        return false;
    forget_versions(source);
    return true;
}

static const Scene *pose_scene(SceneSource *source, double seconds, Error *error)
{
    if (!source->posed) {
        Scene *copy = scene_create();
        if (!copy || !scene_copy(copy, source->loaded.scene)) {
            scene_destroy(copy);
            error_set(error, STATUS_MEMORY, "out of memory");
            return NULL;
        }
        source->posed = copy;
    }
    if (!scene_pose(source->posed, seconds, error))
        return NULL;
    if (!scene_seal(source->posed)) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    return source->posed;
}

static bool fill(PreparedScene *prepared, SceneSource *source, const Scene *scene, Error *error)
{
    const LoadedScene *loaded = &source->loaded;
    prepared->framing = (Framing){
        .cameras = memory_copy(scene->cameras.items, scene->cameras.count, sizeof(Camera)),
        .camera_count = scene->cameras.count,
        .bounds = loaded->summary.bounds,
        .preferences = scene->preferences};
    prepared->identity = identity_of_version(
        loaded->identity, loaded->scene, prepared->pose.is_frame ? &prepared->pose.seconds : NULL);
    if (prepared->pose.shutter_seconds > 0)
        prepared->identity =
            json_extended(prepared->identity,
                          json_pack("{sf}", "shutter_seconds", prepared->pose.shutter_seconds));
    if (!prepared->framing.cameras || !prepared->identity)
        return FAIL_MEMORY(error);
    prepared->packed = packer_update(source->packer, scene, error);
    return prepared->packed != NULL;
}

static bool fill_blurred(PreparedScene *prepared, SceneSource *source, const Scene *scene,
                         Error *error)
{
    Pose pose = prepared->pose;
    const double ends[2] = {pose.seconds - pose.shutter_seconds / 2,
                            pose.seconds + pose.shutter_seconds / 2};
    Scene *blurred = scene_create();
    bool ok = blurred ? scene_open_shutter(blurred, scene, ends, error) : FAIL_MEMORY(error);
    ok = ok && fill(prepared, source, blurred, error);
    scene_destroy(blurred);
    return ok;
}

PreparedScene *scene_source_prepare(SceneSource *source, unsigned layouts, Pose pose, Error *error)
{
    PreparedScene *latest = source->latest;
    if (latest && latest->pose.is_frame == pose.is_frame && latest->pose.seconds == pose.seconds &&
        latest->pose.shutter_seconds == pose.shutter_seconds)
        return prepared_scene_retain(latest);
    const Scene *scene =
        pose.is_frame ? pose_scene(source, pose.seconds, error) : source->loaded.scene;
    if (!scene)
        return NULL;
    if (!source->packer)
        source->packer = packer_create(layouts);
    PreparedScene *prepared = source->packer ? NEW(PreparedScene) : NULL;
    if (!prepared) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    atomic_init(&prepared->references, 1);
    prepared->pose = pose;
    if (!(pose.shutter_seconds > 0 ? fill_blurred : fill)(prepared, source, scene, error)) {
        prepared_scene_release(prepared);
        return NULL;
    }
    prepared_scene_release(latest);
    source->latest = prepared;
    return prepared_scene_retain(prepared);
}

void scene_source_freeze(SceneSource *source)
{
    packer_destroy(source->packer);
    scene_destroy(source->posed);
    scene_destroy(source->loaded.scene);
    source->packer = NULL;
    source->posed = source->loaded.scene = NULL;
}

void scene_source_free(SceneSource *source)
{
    forget_versions(source);
    packer_destroy(source->packer);
    loaded_scene_free(&source->loaded);
    *source = (SceneSource){0};
}
