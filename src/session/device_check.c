#include "session/device_check.h"

#include "backend/backend.h"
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

// A driver that emulates a GPU on the CPU would take half an hour over them.
static bool wants_all_features(const DeviceList *devices)
{
    for (const DeviceInfo *device = devices->items; device < devices->items + devices->count;
         device++)
        if (!device_is_discrete(device) && !uses_loop_kernel(device, KERNEL_AUTO))
            return false;
    return !getenv("TESSERA_ALL_FEATURES");
}

// This leaves both sets of general kernels in the cache.
static bool render_with_each_set(Session *session, Settings *settings, uint64_t *hashes,
                                 Error *error)
{
    const DeviceList *devices = session_devices(session);
    settings->extra_features = FEATURE_COMMON;
    for (size_t place = 0; place < devices->count; place++)
        if (!render_alone(session, settings, place, &hashes[place], error))
            return false;
    settings->extra_features = FEATURE_ALL;
    for (size_t place = 0; wants_all_features(devices) && place < devices->count; place++) {
        uint64_t hash;
        if (!render_alone(session, settings, place, &hash, error))
            return false;
        // A device that contradicts itself must not agree with the others.
        if (hash != hashes[place])
            hashes[place] = hash ? hash ^ hashes[place] : 0;
    }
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
    if (ok)
        ok = render_with_each_set(session, &settings, hashes, error);
    loaded_scene_free(&loaded);
    settings_free(&settings);
    return ok;
}
