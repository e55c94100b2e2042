// A real device: its start-up, and its units.
#include "backend/opencl/background_build.h"
#include "backend/opencl/submission.h"
#include "device/select.h"

// Some drivers finish compiling at a kernel's first launch, which takes longer than the build.
#define FIRST_LAUNCH_FACTOR 10
#define UPLOAD_BYTES_PER_SECOND 50e6

typedef struct {
    Backend base;
    BackendParams params;
    DeviceContext device;
    DeviceScene scene;
    uint64_t series;  // Of that scene.
    bool is_attached; // The kernels have their working memory, and are warm.
    Pipeline pipeline;
    SceneDefines own_defines; // Those of the pipeline, unless it has general kernels.
    BackgroundBuild own_build;
    bool ran_general[SCHED_UNITS_PER_DEVICE];
    PhotonStage photons;
    UnitBuffers buffers;
    Submission submissions[SCHED_UNITS_PER_DEVICE];
    int64_t build_ns, last_end_ns;
} OpenclBackend;

static void announce(const OpenclBackend *self, const char *activity, int64_t allowance_ns)
{
    self->params.announce(self->params.context, activity, allowance_ns);
}

static void heartbeat(void *backend)
{
    announce(backend, NULL, 0);
}

static bool opencl_open(Backend *backend, Arithmetic *arithmetic, Error *error)
{
    OpenclBackend *self = (OpenclBackend *)backend;
    if (self->params.device.is_too_old)
        return FAIL(error, STATUS_UNSUITABLE, "%s", TOO_OLD_ADVICE);
    announce(self, "starting", 0);
    if (!device_open(&self->device, &self->params.device, error))
        return false;
    if (!self->params.retest && self_test_recall(&self->device.info, arithmetic))
        return true;
    announce(self, "building the self-test", self->params.build.timeout_ns);
    int64_t start_ns = clock_now_ns();
    cl_program program = self_test_build(&self->device, &self->params.build, error);
    if (!program)
        return false;
    announce(self, "running the self-test", FIRST_LAUNCH_FACTOR * (clock_now_ns() - start_ns));
    bool ok = self_test_run(&self->device, program, arithmetic, error);
    device_release_program(&program);
    return ok;
}

static bool build_kernels(OpenclBackend *self, SceneDefines defines, Error *error)
{
    if (self->pipeline.program && strcmp(defines.text, self->pipeline.defines.text) == 0)
        return true;
    self->is_attached = false;
    photon_stage_free(&self->photons);
    announce(self, "building kernels", self->params.build.timeout_ns);
    int64_t start_ns = clock_now_ns();
    bool ok = pipeline_build(&self->pipeline, &self->device, defines, &self->params.build, error);
    self->build_ns = clock_now_ns() - start_ns;
    return ok;
}

static bool has_general_kernels(const OpenclBackend *self)
{
    return strcmp(self->own_defines.text, self->pipeline.defines.text) != 0;
}

// Kernels with more features give the same bits, more slowly. Where they are in the cache and the
// scene's own are not, they spare it the wait.
static bool choose_kernels(OpenclBackend *self, uint32_t features, SceneDefines own, Error *error)
{
    static const uint32_t general[] = {FEATURE_COMMON, FEATURE_ALL};
    if (self->pipeline.program && strcmp(own.text, self->own_defines.text) == 0)
        return true;
    self->own_defines = own;
    self->own_build.is_wanted = false;
    const BuildPolicy *policy = &self->params.build;
    bool may_defer = policy->fills_cache && !policy->skips_cache && !policy->is_ahead &&
                     !own.is_paged && features != FEATURE_COMMON &&
                     !getenv("TESSERA_ALL_FEATURES") && !getenv("TESSERA_WAIT_FOR_KERNELS") &&
                     !pipeline_is_cached(&self->pipeline, &self->device, own);
    for (size_t i = 0; may_defer && i < COUNT_OF(general); i++) {
        SceneDefines defines = scene_defines(general[i], 0);
        if (!(features & ~general[i]) &&
            pipeline_is_cached(&self->pipeline, &self->device, defines)) {
            background_build_start(&self->own_build, &self->params, features);
            return build_kernels(self, defines, error);
        }
    }
    return build_kernels(self, own, error);
}

static bool opencl_prepare(Backend *backend, uint32_t features, Error *error)
{
    return choose_kernels((OpenclBackend *)backend, features, scene_defines(features, 0), error);
}

// Half of what the scene leaves stays free, for the display and other programs.
static uint64_t spare_memory_bytes(const OpenclBackend *self)
{
    return (self->device.info.memory_bytes - self->scene.bytes -
            self->scene.texels.resident_bytes) /
           2;
}

static bool attach_kernels(OpenclBackend *self, Error *error)
{
    pipeline_detach(&self->pipeline);
    photon_stage_reset(&self->photons, &self->device.info, spare_memory_bytes(self) / 4);
    self->is_attached =
        pipeline_attach(&self->pipeline, &self->device, &self->scene, spare_memory_bytes(self) / 2,
                        self->params.cpu_threads, error);
    return self->is_attached;
}

static bool are_own_kernels_ready(OpenclBackend *self, const UnitOrder *order)
{
    // Photons that the device holds for later units would be lost in a change of kernels.
    bool has_photons = order->constants.photon_use != PHOTONS_OFF;
    if (has_photons && order->unit.range.first_sample < self->photons.samples.end)
        return false;
    BuildNews news = background_build_poll(&self->own_build);
    // The builder goes on to the photons' kernels. Before those, a CPU's driver may compile again
    // at the first launch, and a GPU's does not.
    if (news == BUILD_GOES_ON && !has_photons && device_is_discrete(&self->device.info))
        return pipeline_is_cached(&self->pipeline, &self->device, self->own_defines);
    return news == BUILD_DONE;
}

// The queue is drained first, so that two sets of working memory need not fit at once.
static bool change_to_own_kernels(OpenclBackend *self, Error *error)
{
    self->own_build.is_wanted = false;
    if (!OPENCL_CALL(error, clFinish, self->device.queue) ||
        !build_kernels(self, self->own_defines, error))
        return false;
    heartbeat(self);
    return attach_kernels(self, error);
}

// Few views need these kernels, so they are built when the first unit does.
static bool prepare_photons(OpenclBackend *self, Error *error)
{
    announce(self, "building kernels", self->params.build.timeout_ns);
    int64_t start_ns = clock_now_ns();
    if (!photon_stage_build(&self->photons, &self->device, &self->pipeline, &self->params.build,
                            error))
        return false;
    announce(self, "warming up", FIRST_LAUNCH_FACTOR * (clock_now_ns() - start_ns));
    if (!photon_stage_warm_up(&self->photons, &self->device, &self->pipeline, &self->scene, error))
        return false;
    heartbeat(self);
    return true;
}

static bool opencl_submit(Backend *backend, unsigned slot, const UnitOrder *order, Error *error)
{
    OpenclBackend *self = (OpenclBackend *)backend;
    self->submissions[slot].heartbeat = heartbeat;
    self->submissions[slot].context = self;
    if (are_own_kernels_ready(self, order) && !change_to_own_kernels(self, error))
        return false;
    self->ran_general[slot] = has_general_kernels(self);
    bool lacks_kernels = order->constants.photon_use != PHOTONS_OFF && !self->photons.program;
    if (lacks_kernels && !prepare_photons(self, error))
        return false;
    UnitKernels kernels = {.device = &self->device,
                           .scene = &self->scene,
                           .pipeline = &self->pipeline,
                           .photons = &self->photons,
                           .buffers = &self->buffers};
    return submission_launch(&self->submissions[slot], &kernels, order, error);
}

static bool opencl_poll(Backend *backend, unsigned slot, bool *done, UnitResult *result,
                        Error *error)
{
    OpenclBackend *self = (OpenclBackend *)backend;
    if (!submission_poll(&self->submissions[slot], self->last_end_ns, done, result, error))
        return false;
    result->ran_general_kernels = self->ran_general[slot];
    self->last_end_ns = *done ? result->times.end_ns : self->last_end_ns;
    return true;
}

static bool opencl_finish(Backend *backend, Error *error)
{
    return OPENCL_CALL(error, clFinish, ((OpenclBackend *)backend)->device.queue);
}

// Renders one sample and discards it. Drivers compile and allocate lazily, and that should
// neither count as the device's speed nor fail in the middle of a frame.
static bool warm_up(OpenclBackend *self, Error *error)
{
    announce(self, "warming up", FIRST_LAUNCH_FACTOR * self->build_ns);
    UnitOrder order = {.constants = {.camera = {.forward = {0, 0, 1}},
                                     .bounces = 1,
                                     .rounds = 1,
                                     .tile_width = 1,
                                     .tile_height = 1,
                                     .two = 2},
                       .tiling = tiling_create((FilmShape){.width = 1, .height = 1, .eyes = 1}, 1),
                       .unit = {.range = {.tile_count = 1, .sample_count = 1}, .launch_paths = 1}};
    bool done = false, ok = opencl_submit(&self->base, 0, &order, error);
    UnitResult result;
    while (ok && (ok = opencl_poll(&self->base, 0, &done, &result, error)) && !done)
        clock_sleep_ns(100 * NS_PER_US);
    return ok;
}

static uint32_t fitting_unit_pixels(const OpenclBackend *self)
{
    const DeviceInfo *info = &self->device.info;
    uint64_t bytes = MIN_OF(spare_memory_bytes(self) / 8, info->max_buffer_bytes / 2);
    return (uint32_t)MIN_OF(most_unit_pixels(info), bytes / (PLAIN_CHANNELS * sizeof(uint64_t)));
}

static void set_limits(const OpenclBackend *self, Pace *pace)
{
    const DeviceInfo *info = &self->device.info;
    bool is_gpu = device_is_discrete(info);
    const TexelPages *texels = &self->scene.texels;
    *pace = (Pace){.host_texel_bytes = texels->bytes - texels->resident_bytes,
                   .is_host = info->type == DEVICE_CPU,
                   .channels = PLAIN_CHANNELS,
                   .first_paths = info->processors * (is_gpu ? 1024.0 : 256.0),
                   .useful_paths = info->processors * (is_gpu ? 4096.0 : 256.0),
                   .most_paths = self->pipeline.capacity,
                   .most_light_paths = self->photons.capacity,
                   .most_pixels = fitting_unit_pixels(self)};
}

// Finds room for the scene. What the device holds of an earlier version stays, if there is enough.
static bool place_scene(OpenclBackend *self, const PackedScene *packed, Layout layout, Error *error)
{
    const DeviceInfo *info = &self->device.info;
    const uint64_t working_bytes = 2 * PIPELINE_LEAST_BYTES;
    bool is_version = packed->series == self->series;
    self->series = packed->series;
    if (is_version && device_scene_make_room(&self->scene, packed, layout))
        return true;
    device_scene_free(&self->scene);
    // Large new buffers must not have to fit beside the working memory.
    self->is_attached = false;
    pipeline_detach(&self->pipeline);
    photon_stage_reset(&self->photons, info, 0);
    if (!device_scene_plan(&self->scene, info, packed, layout, working_bytes, error))
        return false;
    if (is_version)
        device_scene_expect_growth(&self->scene, info, packed, layout, working_bytes);
    return true;
}

// A scene from another process comes through the same memory, and is uploaded many times faster
// once that is pinned.
static bool pin_result_rooms(OpenclBackend *self, Error *error)
{
    for (int slot = 0; slot < SCHED_UNITS_PER_DEVICE; slot++)
        if (!submission_use_room(&self->submissions[slot], &self->device,
                                 (size_t)fitting_unit_pixels(self) * PLAIN_CHANNELS,
                                 self->params.result_rooms[slot], self->params.result_room_bytes,
                                 error))
            return false;
    return true;
}

static bool start_pipeline(OpenclBackend *self, Pace *pace, Error *error)
{
    if (!attach_kernels(self, error))
        return false;
    set_limits(self, pace);
    size_t tile_count =
        divide_up(pace->most_pixels, (uint64_t)DEFAULT_TILE_EDGE * DEFAULT_TILE_EDGE);
    for (int slot = 0; slot < SCHED_UNITS_PER_DEVICE; slot++)
        if (!submission_reserve(&self->submissions[slot], &self->buffers, &self->device,
                                (size_t)pace->most_pixels * PLAIN_CHANNELS, tile_count, error))
            return false;
    return warm_up(self, error) && (!self->params.build.is_ahead || prepare_photons(self, error));
}

static bool opencl_load(Backend *backend, const SceneOrder *order, Pace *pace, Error *error)
{
    OpenclBackend *self = (OpenclBackend *)backend;
    const PackedScene *packed = order->packed;
    uint32_t features = packed->features | order->job_features;
    Layout layout = layout_for(&self->device.info, self->params.kernel);
    photon_stage_forget(&self->photons);
    if (!place_scene(self, packed, layout, error))
        return false;
    if (!choose_kernels(self, features, device_scene_defines(&self->scene, features), error))
        return false;
    announce(self, "uploading the scene",
             ns_from_seconds((double)(self->scene.bytes + self->scene.texels.bytes) /
                             UPLOAD_BYTES_PER_SECOND));
    if (!pin_result_rooms(self, error) ||
        !device_scene_upload(&self->scene, &self->device, packed, layout, order->fetcher, error))
        return false;
    if (self->is_attached)
        return pipeline_bind_scene(&self->pipeline, &self->scene, error);
    return start_pipeline(self, pace, error);
}

static void opencl_destroy(Backend *backend)
{
    OpenclBackend *self = (OpenclBackend *)backend;
    // A queue that cannot be drained may still write to the staging memory, so that is then kept.
    if (!self->device.queue || clFinish(self->device.queue) == CL_SUCCESS) {
        for (int slot = 0; slot < SCHED_UNITS_PER_DEVICE; slot++)
            submission_free(&self->submissions[slot], &self->device);
        if (self->device.queue)
            clFinish(self->device.queue);
        unit_buffers_free(&self->buffers);
        photon_stage_free(&self->photons);
        pipeline_free(&self->pipeline);
        device_scene_free(&self->scene);
        device_close(&self->device);
    }
    for (int slot = 0; slot < SCHED_UNITS_PER_DEVICE; slot++)
        free(self->submissions[slot].events.items);
    free(self);
}

Backend *opencl_backend_create(const BackendParams *params)
{
    OpenclBackend backend = {
        .base = {.open = opencl_open,
                 .prepare = opencl_prepare,
                 .load = opencl_load,
                 .submit = opencl_submit,
                 .poll = opencl_poll,
                 .finish = opencl_finish,
                 .destroy = opencl_destroy},
        .params = *params,
        .pipeline = {.is_loop = uses_loop_kernel(&params->device, params->kernel)}};
    return memory_copy(&backend, 1, sizeof backend);
}
