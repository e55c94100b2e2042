#include "session/scene_source.h"

#include "base/text.h"
#include "pack/pick.h"
#include "scene/animation.h"
#include "scene/arrange.h"
#include "scene/light_groups.h"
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
    light_groups_settle(source->loaded.scene);
    forget_versions(source);
    return true;
}

// `scene` is a copy of the loaded one, in any pose.
static bool put_in_pose(const LoadedScene *loaded, Scene *scene, bool turns, double seconds,
                        Error *error)
{
    if (turns && !scene_copy(scene, loaded->scene))
        return FAIL_MEMORY(error);
    // So that it shows the same sides in turn as to a camera that goes round.
    if (turns && !bounds_is_empty(loaded->summary.bounds))
        scene_turn_model(scene, bounds_center(loaded->summary.bounds), -seconds, loaded->ground);
    if (!turns && !scene_pose(scene, seconds, error))
        return false;
    return scene_seal(scene) || FAIL_MEMORY(error);
}

static const Scene *pose_scene(SceneSource *source, Pose pose, Error *error)
{
    if (!source->posed || source->has_turned != pose.turns) {
        scene_destroy(source->posed);
        source->posed = scene_create();
        source->has_turned = pose.turns;
        if (!source->posed || !scene_copy(source->posed, source->loaded.scene)) {
            forget_versions(source);
            error_set(error, STATUS_MEMORY, "out of memory");
            return NULL;
        }
    }
    bool ok = put_in_pose(&source->loaded, source->posed, pose.turns, pose.seconds, error);
    return ok ? source->posed : NULL;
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
    if (prepared->pose.turns)
        prepared->identity = json_extended(prepared->identity, json_pack("{ss}", "turn", "model"));
    if (!prepared->framing.cameras || !prepared->identity)
        return FAIL_MEMORY(error);
    prepared->packed = packer_update(source->packer, scene, error);
    return prepared->packed != NULL;
}

static bool fill_blurred(PreparedScene *prepared, SceneSource *source, const Scene *scene,
                         Error *error)
{
    Pose pose = prepared->pose;
    Scene *blurred = scene_create(), *other = scene_create();
    bool ok = (blurred && other && scene_copy(blurred, scene)) || FAIL_MEMORY(error);
    for (int end = 0; ok && end < 2; end++) {
        double seconds = pose.seconds + (end - 0.5) * pose.shutter_seconds;
        ok = scene_copy(other, scene) || FAIL_MEMORY(error);
        ok = ok && put_in_pose(&source->loaded, other, pose.turns, seconds, error);
        ok = ok && (scene_add_shutter_poses(blurred, other, end) || FAIL_MEMORY(error));
    }
    scene_destroy(other);
    ok = ok && fill(prepared, source, blurred, error);
    scene_destroy(blurred);
    return ok;
}

PreparedScene *scene_source_prepare(SceneSource *source, unsigned layouts, Pose pose, Error *error)
{
    PreparedScene *latest = source->latest;
    if (latest && latest->pose.is_frame == pose.is_frame && latest->pose.turns == pose.turns &&
        latest->pose.seconds == pose.seconds &&
        latest->pose.shutter_seconds == pose.shutter_seconds)
        return prepared_scene_retain(latest);
    const Scene *scene = pose.is_frame ? pose_scene(source, pose, error) : source->loaded.scene;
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
