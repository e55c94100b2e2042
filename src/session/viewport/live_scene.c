#include "session/viewport/live_scene.h"

#include "session/session_state.h"

struct LiveScene {
    SceneSource source;
    double environment_degrees;
};

static bool turn_environment(LiveScene *live, const LoadedScene *loaded, double read_degrees,
                             double degrees)
{
    if (live->source.loaded.scene && live->environment_degrees == degrees)
        return true;
    if (!scene_source_assign(&live->source, loaded))
        return false;
    live->environment_degrees = degrees;
    // In two steps, which as a rule gives the very number that reading the scene anew would.
    double *turns = &live->source.loaded.scene->environment.rotation_turns;
    if (degrees != read_degrees)
        *turns = *turns - read_degrees / 360 + degrees / 360;
    return true;
}

PreparedScene *live_scene_prepare(LiveScene **live, Session *session, const LoadedScene *loaded,
                                  const Settings *settings, SceneEdits edits, Error *error)
{
    *live = *live ? *live : NEW(LiveScene);
    if (!*live || !turn_environment(*live, loaded, settings->environment_degrees,
                                    edits.environment_degrees)) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    Pose pose = {.is_frame = edits.is_posed};
    if (edits.is_posed)
        pose.seconds = settings->import.pose_seconds + edits.frame / settings->frames_per_second;
    return session_prepare_scene(session, &(*live)->source, pose, error);
}

void live_scene_destroy(LiveScene *live)
{
    if (live)
        scene_source_free(&live->source);
    free(live);
}
