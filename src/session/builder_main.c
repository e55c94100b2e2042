#include "session/builder_main.h"

#include <stdio.h>

#include "backend/opencl/background_build.h"
#include "base/detached.h"
#include "device/cache.h"

static void ignore_activity(void *context, const char *activity, int64_t allowance_ns)
{
    (void)context, (void)activity, (void)allowance_ns;
}

// Loading a scene that holds nothing takes the same steps as loading any other.
static bool build(const BuildOrder *order, Error *error)
{
    const BackendParams *params = &order->params;
    Scene *scene = scene_create();
    PackedScene *packed =
        scene ? pack_scene(scene, 1U << layout_for(&params->device, params->kernel), error) : NULL;
    Backend *backend = packed ? backend_create(params) : NULL;
    bool ok =
        backend && backend->open(backend, &(Arithmetic){0}, error) &&
        backend->load(backend, &(SceneOrder){.packed = packed, .job_features = order->features},
                      &(Pace){0}, error);
    if (backend)
        backend->destroy(backend);
    packed_scene_release(packed);
    scene_destroy(scene);
    return ok;
}

int builder_run(void)
{
    BuildOrder order;
    if (!detached_take_order(&order, sizeof order))
        return BUILDER_FAILED;
    BackendParams *params = &order.params;
    char lock_name[32];
    snprintf(lock_name, sizeof lock_name, "building-%s.lock",
             device_type_name(params->device.type));
    if (!cache_lock(lock_name))
        return BUILDER_BUSY;
    // Two programs are built, and each is warmed.
    detached_end_within((unsigned)CLAMPED(4 * params->build.timeout_ns / NS_PER_SECOND, 60, 86400));
    params->build.is_ahead = true;
    params->retest = false;
    params->cpu_threads = 1;
    params->announce = ignore_activity;
    DeviceList devices = {0};
    Error error;
    device_list_here(&devices, params->build.timeout_ns, &(Notifier){0}, &(bool){false}, &error);
    bool ok = device_take_handles(&params->device, &devices, &error) && build(&order, &error);
    free(devices.items);
    return ok ? BUILDER_DONE : BUILDER_FAILED;
}
