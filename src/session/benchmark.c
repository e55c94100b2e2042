#include "session/benchmark.h"

#include "backend/opencl/traversal_bench.h"
#include "base/clock.h"
#include "session/frame_plan.h"
#include "session/session_state.h"

_Static_assert(TRAVERSAL_BOUNCES == RAY_SET_COUNT, "one speed for each set of rays");

static double read_duration(Session *session, const int64_t *duration_ns)
{
    monitor_lock(&session->monitor);
    double seconds = seconds_from_ns(*duration_ns);
    monitor_unlock(&session->monitor);
    return seconds;
}

double session_read_seconds(Session *session)
{
    return read_duration(session, &session->read_ns);
}

double session_pack_seconds(Session *session)
{
    return read_duration(session, &session->pack_ns);
}

bool session_time_traversal(Session *session, const View *view, size_t place,
                            TraversalSpeed speeds[TRAVERSAL_BOUNCES], Error *error)
{
    device_set_stop(&session->devices);
    const Settings *settings = &session->device_settings;
    const PreparedScene *scene = session->source.latest;
    TraversalJob job = {.device = &session_devices(session)->items[place],
                        .kernel = settings->kernel,
                        .scene = scene->packed,
                        .camera = view_camera_frame(view, scene),
                        .width = view->width,
                        .height = view->height};
    RaySetSpeed measured[RAY_SET_COUNT];
    if (!traversal_measure(&job, measured, error))
        return FAIL_AT(error, "device %u", job.device->index);
    for (int set = 0; set < RAY_SET_COUNT; set++)
        speeds[set] = (TraversalSpeed){.rays = measured[set].rays,
                                       .rays_per_second = measured[set].rays_per_second};
    return true;
}
