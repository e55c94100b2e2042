#include "session/lender.h"

#include <xxhash.h>

#include "backend/remote/remote_server.h"
#include "base/text.h"
#include "base/thread.h"
#include "session/device_set.h"
#include "session/scene_source.h"

typedef struct Lender Lender;

typedef struct {
    RemoteServer server;
    Lender *lender;
    DeviceInfo device;
} Loan;

struct Lender {
    pthread_mutex_t mutex; // Guards the source.
    SceneSource source;
    unsigned layouts;
    uint32_t cpu_threads;
    Loan loans[];
};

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
    Lender *lender = ((Loan *)context)->lender;
    pthread_mutex_lock(&lender->mutex);
    PreparedScene *scene = scene_source_prepare(&lender->source, lender->layouts, pose, error);
    if (scene && !pose.is_frame)
        scene_source_freeze(&lender->source);
    pthread_mutex_unlock(&lender->mutex);
    PackedScene *packed = scene ? packed_scene_retain(scene->packed) : NULL;
    prepared_scene_release(scene);
    return packed;
}

static bool adapt(void *context, BackendParams *params, Error *error)
{
    (void)error;
    const Loan *loan = context;
    params->device = loan->device;
    params->cpu_threads = loan->lender->cpu_threads;
    return true;
}

static void *serve(void *loan)
{
    remote_server_run(&((Loan *)loan)->server);
    return NULL;
}

bool lend_devices(const DeviceList *devices, const Transport *const *transports,
                  const LoadedScene *loaded, const Settings *settings, Error *error)
{
    Lender *lender = memory_zeroed(1, sizeof *lender + devices->count * sizeof(Loan));
    if (!lender)
        return FAIL_MEMORY(error);
    if (!scene_source_assign(&lender->source, loaded)) {
        scene_source_free(&lender->source);
        free(lender);
        return FAIL_MEMORY(error);
    }
    pthread_mutex_init(&lender->mutex, NULL);
    lender->cpu_threads = cpu_thread_allowance(devices);
    for (size_t i = 0; i < devices->count; i++) {
        Loan *loan = &lender->loans[i];
        lender->layouts |= 1U << layout_for(&devices->items[i], settings->kernel);
        *loan = (Loan){.server = {.transport = transports[i],
                                  .adapt = adapt,
                                  .get_scene = get_scene,
                                  .context = loan},
                       .lender = lender,
                       .device = devices->items[i]};
    }
    for (size_t i = 0; i < devices->count; i++)
        if (!thread_start(&(pthread_t){0}, serve, &lender->loans[i]))
            return FAIL(error, STATUS_SYSTEM, "cannot start a thread");
    return true; // NOLINT(clang-analyzer-unix.Malloc): its threads never end
}
