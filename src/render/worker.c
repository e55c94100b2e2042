// A device's host thread: it starts the device, gives it scenes, and starts it again after a fault.
#include "render/worker_state.h"

// Before the first restart. Each further pause is longer, as a GPU takes seconds to reset.
#define FIRST_PAUSE_NS (20 * NS_PER_MS)
#define PAUSE_FACTOR 5

static void set_activity(WorkerState *self, const char *activity)
{
    int64_t now_ns = clock_now_ns();
    if (self->worker->is_stopped)
        return;
    if (self->worker->status.activity && self->activity_start_ns)
        worker_add_span(self, SPAN_SETUP, self->activity_start_ns, now_ns, NULL);
    self->worker->status.activity = activity;
    self->activity_start_ns = now_ns;
}

// The backend calls this, so it takes the lock itself.
static void announce(void *context, const char *activity, int64_t allowance_ns)
{
    WorkerState *self = context;
    lock(self);
    if (self->worker->status.health == HEALTH_OK && !self->worker->is_stopped) {
        set_activity(self, activity);
        worker_expect_progress(self, allowance_ns);
    }
    unlock(self);
}

// Needs no lock.
static bool is_stopped(void *context)
{
    const WorkerState *self = context;
    return self->worker->is_stopped || self->renderer->quitting;
}

static bool open_device(WorkerState *self)
{
    const RendererOptions *options = &self->renderer->options;
    BackendParams params = {.device = self->worker->status.info,
                            .kernel = options->kernel,
                            .cpu_threads = self->renderer->cpu_threads,
                            .build = {.skips_cache = self->worker->failed_in_build,
                                      .timeout_ns = options->build_timeout_ns},
                            .cancellation = {.is_set = is_stopped, .context = self},
                            .retest = options->retest,
                            .has_gpu = self->renderer->has_gpu,
                            .announce = announce,
                            .context = self};
    self->backend = backend_create(&params);
    if (!self->backend)
        return FAIL_MEMORY(&self->error);
    Arithmetic arithmetic = ARITHMETIC_EXACT;
    unlock(self);
    bool ok = self->backend->open(self->backend, &arithmetic, &self->error);
    lock(self);
    if (!ok)
        return false;
    set_activity(self, NULL);
    if (arithmetic == ARITHMETIC_EXACT || self->worker->status.inexact)
        return true;
    if (options->exact)
        return FAIL(&self->error, STATUS_UNSUITABLE,
                    "its arithmetic is not bit-exact, and --exact is given");
    self->worker->status.inexact = true;
    notifier_warn(&options->notifier,
                  "device %u (%s) is right but not bit-exact, so the image may differ in its "
                  "last digits; --exact leaves it out",
                  params.device.index, params.device.name);
    return true;
}

static bool prepare_kernels(WorkerState *self)
{
    self->prepared = true;
    self->prepared_features = self->renderer->features;
    unlock(self);
    bool ok = self->backend->prepare(self->backend, self->prepared_features, &self->error);
    lock(self);
    if (ok)
        set_activity(self, NULL);
    return ok;
}

static bool load_scene(WorkerState *self)
{
    Renderer *renderer = self->renderer;
    Worker *worker = self->worker;
    uint64_t number = renderer->scene_number;
    SceneOrder scene = renderer->scene;
    packed_scene_retain(scene.packed);
    self->prepared = true;
    self->prepared_features = renderer->features;
    worker->status.health = HEALTH_OK; // It may have been skipped for the scene before.
    Pace pace = renderer->paces[worker->place];
    unlock(self);
    bool ok = self->backend->load(self->backend, &scene, &pace, &self->error);
    packed_scene_release(scene.packed);
    lock(self);
    if (!ok && self->error.status != STATUS_UNSUITABLE)
        return false;
    set_activity(self, NULL);
    if (!ok)
        worker_drop(worker, HEALTH_SKIPPED, self->error.message);
    worker->loaded_scene = number;
    if (!worker->status.ready_ns)
        worker->status.ready_ns = clock_now_ns();
    renderer->paces[worker->place] = pace;
    worker->status.host_texel_bytes = pace.host_texel_bytes;
    pool_update_members(renderer);
    return true;
}

static bool take_step(WorkerState *self)
{
    Renderer *renderer = self->renderer;
    Worker *worker = self->worker;
    if (worker->units_in_flight)
        return worker_do_units(self);
    if (renderer->scene.packed && worker->loaded_scene != renderer->scene_number)
        return load_scene(self);
    if (!renderer->scene.packed && renderer->features_known &&
        !(self->prepared && self->prepared_features == renderer->features))
        return prepare_kernels(self);
    return worker_do_units(self);
}

// Until the device fails, is stopped or is no longer needed.
static void run_backend(Worker *worker)
{
    WorkerState self = {.worker = worker, .renderer = worker->renderer};
    bool ok = open_device(&self);
    while (ok && !is_stopped(&self))
        ok = take_step(&self);
    Status cause = self.error.status;
    if (!is_stopped(&self) && cause == STATUS_UNSUITABLE)
        worker_drop(worker, HEALTH_SKIPPED, self.error.message);
    else if (!is_stopped(&self))
        worker_fail(worker, cause == STATUS_TIMED_OUT ? HEALTH_HUNG : HEALTH_FAILED,
                    self.error.message);
    unlock(&self);
    if (self.backend)
        self.backend->destroy(self.backend);
    lock(&self);
    for (unsigned i = 0; i < worker->units_in_flight; i++)
        tile_list_release(
            self.pending[(self.oldest + i) % SCHED_UNITS_PER_DEVICE].order.tiling.chosen);
    worker->units_in_flight = 0;
    worker->loaded_scene = 0;
    worker->working_since_ns = worker->deadline_ns = 0;
}

// Tells whether the device is then to be started.
static bool pause_before_restart(Worker *worker)
{
    Renderer *renderer = worker->renderer;
    int64_t pause_ns = worker->faults ? FIRST_PAUSE_NS : 0;
    for (uint32_t fault = 1; fault < worker->faults; fault++)
        pause_ns *= PAUSE_FACTOR;
    for (int64_t end_ns = clock_now_ns() + pause_ns;
         !renderer->quitting && worker->status.health == HEALTH_OK;) {
        if (clock_now_ns() >= end_ns)
            return true;
        monitor_wait_until(&renderer->monitor, end_ns);
    }
    return false;
}

void *worker_run(void *argument)
{
    Worker *worker = argument;
    monitor_lock(&worker->renderer->monitor);
    do {
        worker->is_stopped = false;
        run_backend(worker);
    } while (pause_before_restart(worker));
    worker->ended = true;
    pool_release_and_unlock(worker->renderer);
    return NULL;
}
