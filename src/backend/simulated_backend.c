// A stand-in for a device, which takes time but no CPU and renders nothing. It lets the real
// workers and scheduler be measured with more devices than the machine has.
#include "backend/backend.h"
#include "base/clock.h"

#define LAUNCH_NS (50 * NS_PER_US)

typedef struct {
    Backend base;
    double samples_per_second;
    int64_t idle_from_ns;
    UnitResult results[SCHED_UNITS_PER_DEVICE];
} SimulatedBackend;

static bool simulated_open(Backend *backend, Arithmetic *arithmetic, Error *error)
{
    (void)backend, (void)error;
    *arithmetic = ARITHMETIC_EXACT;
    return true;
}

static bool simulated_prepare(Backend *backend, uint32_t features, Error *error)
{
    (void)backend, (void)features, (void)error;
    return true;
}

static bool simulated_load(Backend *backend, const SceneOrder *scene, Pace *pace, Error *error)
{
    (void)backend, (void)scene, (void)error;
    *pace = (Pace){.first_paths = 1024, .most_paths = 1 << 26, .most_pixels = 1 << 20};
    return true;
}

static bool simulated_submit(Backend *backend, unsigned slot, const UnitOrder *order, Error *error)
{
    (void)error;
    SimulatedBackend *self = (SimulatedBackend *)backend;
    WorkRange range = order->unit.range;
    uint32_t samples =
        (uint32_t)tiling_pixel_count(&order->tiling, range.first_tile, range.tile_count) *
        range.sample_count;
    int64_t now_ns = clock_now_ns(), start_ns = MAX_OF(now_ns, self->idle_from_ns);
    int64_t end_ns = start_ns + LAUNCH_NS + ns_from_seconds(samples / self->samples_per_second);
    self->idle_from_ns = end_ns;
    self->results[slot] =
        (UnitResult){.tally = {.samples = samples},
                     .times = {start_ns, end_ns, end_ns, end_ns, end_ns - start_ns}};
    return true;
}

static bool simulated_poll(Backend *backend, unsigned slot, bool *done, UnitResult *result,
                           Error *error)
{
    (void)error;
    *result = ((SimulatedBackend *)backend)->results[slot];
    *done = clock_now_ns() >= result->times.end_ns;
    return true;
}

static bool simulated_finish(Backend *backend, Error *error)
{
    (void)error;
    clock_sleep_ns(((SimulatedBackend *)backend)->idle_from_ns - clock_now_ns());
    return true;
}

static void simulated_destroy(Backend *backend)
{
    free(backend);
}

Backend *simulated_backend_create(const BackendParams *params)
{
    SimulatedBackend backend = {.base = {.open = simulated_open,
                                         .prepare = simulated_prepare,
                                         .load = simulated_load,
                                         .submit = simulated_submit,
                                         .poll = simulated_poll,
                                         .finish = simulated_finish,
                                         .destroy = simulated_destroy},
                                .samples_per_second = params->device.simulated_speed};
    return memory_copy(&backend, 1, sizeof backend);
}
