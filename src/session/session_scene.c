// A session's scene: reading it, packing it, and handing it to the devices.
#include "base/clock.h"
#include "session/session_state.h"

// Kernels then build while the scene is packed.
static void expect_features(Session *session, uint32_t features)
{
    monitor_lock(&session->monitor);
    session->features_known = true;
    session->expected_features = features;
    if (session->devices_chosen && session->devices.renderer)
        renderer_expect_features(session->devices.renderer, features);
    monitor_unlock(&session->monitor);
}

bool session_read_scene(Session *session, LoadedScene *loaded, const char *path,
                        const Settings *settings, Notifier notifier, Error *error)
{
    int64_t start_ns = clock_now_ns();
    if (!loaded_scene_read(loaded, path, settings, notifier, error))
        return false;
    int64_t duration_ns = session_record_step(session, "reading the scene", start_ns);
    monitor_lock(&session->monitor);
    session->read_ns = duration_ns;
    monitor_unlock(&session->monitor);
    expect_features(session, pack_features(loaded->scene) | settings_job_features(settings));
    return true;
}

PreparedScene *session_prepare_scene(Session *session, SceneSource *source, Pose pose, Error *error)
{
    if (!session_has_devices(session, error))
        return NULL;
    int64_t start_ns = clock_now_ns();
    const PreparedScene *before = source->latest;
    PreparedScene *scene =
        scene_source_prepare(source, renderer_layouts(session->devices.renderer), pose, error);
    if (scene && (!before || pose.is_frame)) {
        int64_t duration_ns = session_record_step(session, "building trees", start_ns);
        monitor_lock(&session->monitor);
        session->pack_ns = duration_ns;
        monitor_unlock(&session->monitor);
    }
    return scene;
}

PreparedScene *session_pose_scene(Session *session, Pose pose, Error *error)
{
    PreparedScene *scene = session_prepare_scene(session, &session->source, pose, error);
    if (scene && session->is_final && !pose.is_frame)
        scene_source_freeze(&session->source);
    return scene;
}

void session_show_scene(Session *session, const PreparedScene *scene, uint32_t job_features)
{
    if (session->shown.packed == scene->packed && session->shown.job_features == job_features)
        return;
    session->pilot_memory = (PilotMemory){0};
    session->shown =
        (SceneOrder){.packed = scene->packed, .job_features = job_features, .pose = scene->pose};
    renderer_set_scene(session->devices.renderer, session->shown);
}

// Until a job says otherwise, it is taken to be like the last, or as the first settings describe
// it.
static uint32_t likely_job_features(const Session *session)
{
    return session->shown.packed ? session->shown.job_features
                                 : settings_job_features(&session->device_settings);
}

bool session_pack_scene(Session *session, Error *error)
{
    PreparedScene *scene = session_pose_scene(session, (Pose){0}, error);
    if (!scene)
        return false;
    session_show_scene(session, scene, likely_job_features(session));
    prepared_scene_release(scene);
    return true;
}

static bool replace_scene(Session *session, const LoadedScene *loaded, bool is_final, Error *error)
{
    SceneSource before = session->source;
    bool was_final = session->is_final;
    session->source = (SceneSource){0};
    session->is_final = is_final;
    bool ok = scene_source_assign(&session->source, loaded);
    if (ok && loaded->scene->is_edited)
        ok = loaded_scene_summarize(&session->source.loaded);
    if (!ok)
        error_set(error, STATUS_MEMORY, "out of memory");
    if (ok && !is_final) {
        expect_features(session, pack_features(loaded->scene) | likely_job_features(session));
        ok = session_pack_scene(session, error);
    }
    scene_source_free(ok ? &before : &session->source);
    if (!ok) {
        session->source = before;
        session->is_final = was_final;
    }
    return ok;
}

bool session_set_scene(Session *session, const LoadedScene *loaded, SceneUse use, Error *error)
{
    if (use != SCENE_EDITED || !session->source.loaded.scene)
        return replace_scene(session, loaded, use == SCENE_FINAL, error);
    SceneSummary summary = session->source.loaded.summary;
    if (!scene_source_assign(&session->source, loaded))
        return FAIL_MEMORY(error);
    session->source.loaded.summary = summary;
    return session_pack_scene(session, error);
}

bool session_framing(const Session *session, Framing *framing)
{
    const SceneSource *source = &session->source;
    if (source->loaded.scene)
        *framing = loaded_scene_framing(&source->loaded);
    else if (source->latest)
        *framing = source->latest->framing;
    return source->loaded.scene || source->latest;
}

bool session_is_animated(const Session *session, const Settings *job)
{
    const Scene *scene = session->source.loaded.scene;
    return settings_play_animation(job) && scene && scene->animation_seconds > 0;
}
