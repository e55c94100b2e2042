#include "session/device_check.h"

#include "base/clock.h"
#include "base/embedded.h"

#define SCENE_NAME "scene.gltf"
#define POLL_NS (50 * NS_PER_MS)

static bool choose_settings(Settings *settings, Error *error)
{
    static const char *const options[][2] = {
        {"size", "24x16"}, {"spp", "4"},   {"pose", "1"},  {"cull", NULL},    {"env", "studio"},
        {"windows", "on"}, {"aov", "all"}, {"audit", "0"}, {"caustics", "on"}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (!settings_set(settings, options[i][0], options[i][1], error))
            return false;
    return true;
}

static bool render_alone(Session *session, const Settings *settings, size_t place, uint64_t *hash,
                         Error *error)
{
    for (size_t other = 0; other < session_devices(session)->count; other++)
        session_enable_device(session, other, other == place);
    if (!session_start(session, settings, error))
        return false;
    JobStatus status;
    do {
        if (session_device_status(session, place).health != HEALTH_OK)
            session_cancel(session);
        status = session_poll(session, clock_now_ns() + POLL_NS);
    } while (job_is_running(status.state));
    if (status.state == JOB_FAILED) {
        *error = status.error;
        return false;
    }
    Snapshot *snapshot = NULL;
    if (status.state == JOB_DONE && !session_snapshot(session, &snapshot, error))
        return false;
    *hash = snapshot ? snapshot_hash(snapshot) : 0;
    snapshot_release(snapshot);
    return true;
}

bool device_check_run(Session *session, uint64_t *hashes, Error *error)
{
    Settings settings;
    LoadedScene loaded = {0};
    settings_init(&settings);
    bool ok = choose_settings(&settings, error);
    if (ok)
        ok = loaded_scene_from_text(
            &loaded, SCENE_NAME, embedded_text(embedded_check_files, SCENE_NAME), &settings, error);
    if (ok)
        ok = session_set_scene(session, &loaded, SCENE_FINAL, error);
    for (size_t place = 0; ok && place < session_devices(session)->count; place++)
        ok = render_alone(session, &settings, place, &hashes[place], error);
    loaded_scene_free(&loaded);
    settings_free(&settings);
    return ok;
}
