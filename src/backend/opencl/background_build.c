#include "backend/opencl/background_build.h"

#include "base/detached.h"

#define POLL_NS (250 * NS_PER_MS)
#define RETRY_NS (2 * NS_PER_SECOND)

// If it cannot, the general kernels simply stay.
static void spawn(BackgroundBuild *build)
{
    build->process = detached_start(
        BUILDER_COMMAND, (ByteView){(const uint8_t *)&build->order, sizeof build->order});
    build->is_wanted = build->process != 0;
    build->is_stale = false;
}

void background_build_start(BackgroundBuild *build, const BackendParams *params, uint32_t features)
{
    build->order = (BuildOrder){.params = backend_params_exported(params), .features = features};
    build->is_wanted = build->is_stale = true;
    if (!build->process)
        spawn(build);
}

BuildNews background_build_poll(BackgroundBuild *build)
{
    if (!build->is_wanted || clock_now_ns() < build->due_ns)
        return BUILD_NO_NEWS;
    build->due_ns = clock_now_ns() + POLL_NS;
    if (!build->process)
        spawn(build);
    int code;
    if (!build->process || !detached_has_ended(build->process, &code))
        return BUILD_GOES_ON;
    build->process = 0;
    build->is_wanted = build->is_stale || code == BUILDER_BUSY;
    build->due_ns += code == BUILDER_BUSY ? RETRY_NS : 0;
    return !build->is_wanted && code == BUILDER_DONE ? BUILD_DONE : BUILD_NO_NEWS;
}
