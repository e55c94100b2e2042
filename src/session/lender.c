#include "session/lender.h"

#include <xxhash.h>

#include "backend/remote/remote_server.h"
#include "base/text.h"
#include "base/thread.h"
#include "session/device_set.h"
#include "session/scene_source.h"

typedef struct {
    pthread_mutex_t mutex; // Guards the source.
    SceneSource source;
    unsigned layouts;
    RemoteServer servers[];
} Lender;

bool fingerprint_make(Fingerprint *fingerprint, const LoadedScene *loaded, Error *error)
{
    char *text = json_dumps(loaded->identity, JSON_COMPACT);
    if (!text)
        return FAIL_MEMORY(error);
    *fingerprint = (Fingerprint){.scene_hash = XXH3_64bits(text, strlen(text)),
                                 .kernel_hash = program_kernel_hash()};
    free(text);
    return true;
}

// A job shows either the scene as it was read or its frames, never both.
static PackedScene *get_scene(void *context, Pose pose, Error *error)
{
    Lender *lender = context;
    pthread_mutex_lock(&lender->mutex);
    PreparedScene *scene = scene_source_prepare(&lender->source, lender->layouts, pose, error);
    if (scene && !pose.is_frame)
        scene_source_freeze(&lender->source);
    pthread_mutex_unlock(&lender->mutex);
    PackedScene *packed = scene ? packed_scene_retain(scene->packed) : NULL;
    prepared_scene_release(scene);
    return packed;
}

bool lend_devices(const DeviceList *devices, const Transport *const *transports,
                  const LoadedScene *loaded, const Settings *settings, const char *build_helper,
                  Error *error)
{
    Lender *lender = memory_zeroed(1, sizeof *lender + devices->count * sizeof(RemoteServer));
    if (!lender)
        return FAIL_MEMORY(error);
    if (!scene_source_assign(&lender->source, loaded)) {
        scene_source_free(&lender->source);
        free(lender);
        return FAIL_MEMORY(error);
    }
    pthread_mutex_init(&lender->mutex, NULL);
    uint32_t features = pack_features(loaded->scene) | settings_job_features(settings);
    for (size_t i = 0; i < devices->count; i++) {
        DeviceInfo device = devices->items[i];
        lender->layouts |= 1U << layout_for(&device, settings->kernel);
        lender->servers[i] =
            (RemoteServer){.transport = transports[i],
                           .params = {.device = device,
                                      .kernel = settings->kernel,
                                      .cpu_threads = cpu_thread_allowance(devices),
                                      .build = device_build_policy(settings, build_helper)},
                           .expected_features = features,
                           .get_scene = get_scene,
                           .context = lender};
    }
    for (size_t i = 0; i < devices->count; i++)
        remote_server_start(&lender->servers[i]);
    return true; // NOLINT(clang-analyzer-unix.Malloc): its threads never end
}
