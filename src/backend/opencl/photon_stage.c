#include "backend/opencl/photon_stage.h"

#include "pack/parts.h"

#define PATH_PHOTON_BYTES ((size_t)PHOTONS_PER_PATH * PHOTON_BYTES)
// A GPU needs this many to be busy. A CPU's map should stay in its cache.
#define GPU_PATHS_PER_PROCESSOR 32768
#define CPU_PATHS_PER_PROCESSOR 8192
#define GROUP_SIZE 64

enum {
    ARGUMENT_FRAME,
    ARGUMENT_BATCH,
    ARGUMENT_FIRST_BUFFER,
};

static void release_maps(PhotonStage *stage)
{
    device_release_buffer(&stage->photons);
    device_release_buffer(&stage->buckets);
    stage->room = 0;
    photon_stage_forget(stage);
}

void photon_stage_forget(PhotonStage *stage)
{
    stage->samples = (SampleSpan){0};
}

void photon_stage_reset(PhotonStage *stage, const DeviceInfo *device, uint64_t spare_bytes)
{
    release_maps(stage);
    uint64_t wanted =
        (uint64_t)device->processors *
        (device_is_discrete(device) ? GPU_PATHS_PER_PROCESSOR : CPU_PATHS_PER_PROCESSOR);
    uint64_t fitting =
        MIN_OF(spare_bytes, device->max_buffer_bytes) / (PATH_PHOTON_BYTES + PHOTON_BUCKET_BYTES);
    stage->capacity = (uint32_t)MIN_OF(MIN_OF(wanted, fitting), 1 << 24);
}

void photon_stage_free(PhotonStage *stage)
{
    release_maps(stage);
    for (int kernel = 0; kernel < PHOTON_KERNELS; kernel++)
        device_release_kernel(&stage->kernels[kernel]);
    device_release_program(&stage->program);
}

bool photon_stage_build(PhotonStage *stage, const DeviceContext *device, const Pipeline *pipeline,
                        const BuildPolicy *policy, Error *error)
{
    static const char *const names[PHOTON_KERNELS] = {
        [PHOTON_TRACE] = "trace_photons", [PHOTON_MERGE] = "merge_photons"};
    const char *text = pipeline->is_loop ? "#include \"kernels/loop_photons.cl\""
                                         : "#include \"kernels/wavefront_photons.cl\"";
    stage->program = program_build(device, text, pipeline->defines.text, policy, error);
    if (!stage->program)
        return false;
    for (int kernel = 0; kernel < PHOTON_KERNELS; kernel++) {
        stage->kernels[kernel] = device_create_kernel(stage->program, names[kernel], error);
        size_t most;
        if (!stage->kernels[kernel] ||
            !OPENCL_CALL(error, clGetKernelWorkGroupInfo, stage->kernels[kernel],
                         device->info.handle, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL))
            return false;
        stage->group_sizes[kernel] = pipeline->is_loop ? 1 : CLAMPED(most, 1, GROUP_SIZE);
    }
    return true;
}

typedef struct {
    PhotonStage *stage;
    const DeviceContext *device;
    const Pipeline *pipeline;
    const PhotonOrder *order;
} Launcher;

// `event` is optional.
static bool launch(const Launcher *self, int which, PhotonBatch batch, cl_event *event,
                   Error *error)
{
    const PhotonOrder *order = self->order;
    cl_kernel kernel = self->stage->kernels[which];
    cl_mem cursor = self->pipeline->counters;
    const cl_mem buffers[] = {order->tiles, order->result,        order->merged,
                              cursor,       self->stage->photons, self->stage->buckets};
    if (!device_scene_bind(order->scene, kernel, error) ||
        !SET_KERNEL_ARGUMENT(kernel, pipeline_argument(self->pipeline, ARGUMENT_FRAME),
                             order->unit->constants, error) ||
        !SET_KERNEL_ARGUMENT(kernel, pipeline_argument(self->pipeline, ARGUMENT_BATCH), batch,
                             error))
        return false;
    for (cl_uint i = 0; i < COUNT_OF(buffers); i++)
        if (!set_buffer_argument(kernel,
                                 pipeline_argument(self->pipeline, ARGUMENT_FIRST_BUFFER) + i,
                                 buffers[i], error))
            return false;
    const cl_uint zero = 0;
    cl_command_queue queue = self->device->queue;
    size_t group = self->stage->group_sizes[which];
    size_t grid = round_up(MAX_OF(batch.item_count, 1), group);
    if (self->pipeline->is_loop) {
        grid = self->pipeline->grid_size;
        if (!OPENCL_CALL(error, clEnqueueFillBuffer, queue, cursor, &zero, sizeof zero, 0,
                         sizeof zero, 0, NULL, NULL))
            return false;
    }
    return OPENCL_CALL(error, clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &grid, &group, 0,
                       NULL, event);
}

// A buffer that queued kernels still use lives on until they are done.
static bool make_room(PhotonStage *stage, const DeviceContext *device, uint32_t paths, Error *error)
{
    if (paths <= stage->room)
        return true;
    uint32_t room = MAX_OF(paths, MIN_OF(4 * (uint64_t)paths, stage->capacity));
    size_t photon_bytes = room * PATH_PHOTON_BYTES,
           bucket_bytes = room * (size_t)PHOTON_BUCKET_BYTES;
    release_maps(stage);
    if (photon_bytes > device->info.max_buffer_bytes)
        return FAIL(error, STATUS_UNSUITABLE,
                    "it has no room for a photon map of %zu MiB; --caustics off needs none",
                    (photon_bytes + bucket_bytes) / MEBIBYTE);
    stage->photons = device_create_buffer(device, CL_MEM_READ_WRITE, photon_bytes, error);
    if (!stage->photons || !device_prefer_huge_pages(device, stage->photons, photon_bytes, error))
        return false;
    stage->buckets = device_create_buffer(device, CL_MEM_READ_WRITE, bucket_bytes, error);
    if (!stage->buckets || !device_prefer_huge_pages(device, stage->buckets, bucket_bytes, error))
        return false;
    stage->room = room;
    return true;
}

bool photon_stage_warm_up(PhotonStage *stage, const DeviceContext *device, const Pipeline *pipeline,
                          const DeviceScene *scene, Error *error)
{
    // Without items the kernels touch only the cursor and the tally, so one buffer does for all.
    cl_mem scratch = pipeline->counters;
    UnitOrder unit = {.constants = {.two = 2}};
    PhotonOrder order = {
        .unit = &unit, .scene = scene, .tiles = scratch, .result = scratch, .merged = scratch};
    Launcher launcher = {.stage = stage, .device = device, .pipeline = pipeline, .order = &order};
    bool ok = make_room(stage, device, 1, error);
    for (int kernel = 0; ok && kernel < PHOTON_KERNELS; kernel++)
        ok = launch(&launcher, kernel, (PhotonBatch){0}, NULL, error);
    return ok && OPENCL_CALL(error, clFinish, device->queue);
}

// Does the items from the batch's first to before `end`, in launches of equal size.
static bool launch_items(const Launcher *self, int kernel, PhotonBatch batch, uint32_t end,
                         Error *error)
{
    const PhotonOrder *order = self->order;
    while (batch.first_item < end) {
        uint32_t left = end - batch.first_item;
        uint64_t launches = divide_up(left, (uint64_t)MAX_OF(order->unit->unit.launch_paths, 1));
        batch.item_count = (uint32_t)divide_up(left, launches);
        cl_event event;
        if (!launch(self, kernel, batch, &event, error) ||
            !order->note_launch(order->context, event, batch.item_count, error))
            return false;
        batch.first_item += batch.item_count;
    }
    return true;
}

// Leaves out what light paths do not depend on.
static FrameConstants constants_of_maps(FrameConstants constants)
{
    constants.tile_width = constants.tile_height = constants.layers = 0;
    constants.origin[0] = constants.origin[1] = 0;
    constants.photon_use = PHOTONS_ON;
    return constants;
}

// Starts empty maps for these samples, unless the stage holds them.
static bool hold_samples(const Launcher *self, SampleSpan samples, Error *error)
{
    PhotonStage *stage = self->stage;
    const UnitOrder *unit = self->order->unit;
    FrameConstants constants = constants_of_maps(unit->constants);
    if (span_holds(stage->samples, samples) && IS_SAME(constants, stage->constants) &&
        IS_SAME(unit->photon_plan, stage->plan))
        return true;
    uint32_t paths = (samples.end - samples.first) * unit->photon_plan.path_count;
    if (!make_room(stage, self->device, paths, error))
        return false;
    stage->constants = constants;
    stage->plan = unit->photon_plan;
    stage->samples = samples;
    stage->traced = 0;
    const cl_uint zeroes[PHOTON_BUCKET_BYTES / sizeof(cl_uint)] = {0};
    return OPENCL_CALL(error, clEnqueueFillBuffer, self->device->queue, stage->buckets, zeroes,
                       sizeof zeroes, 0, paths * sizeof zeroes, 0, NULL, NULL);
}

static bool enqueue_samples(const Launcher *self, SampleSpan samples, Error *error)
{
    PhotonStage *stage = self->stage;
    const UnitOrder *unit = self->order->unit;
    WorkRange range = unit->unit.range;
    if (!hold_samples(self, samples, error))
        return false;
    uint32_t end = (stage->samples.end - stage->samples.first) * stage->plan.path_count;
    end = range.tile_count ? end : MIN_OF(end, unit->unit.light_path_end);
    PhotonBatch batch = {.first_item = stage->traced,
                         .first_sample = stage->samples.first,
                         .first_held = stage->samples.first,
                         .unit_first_sample = range.first_sample,
                         .unit_sample_count = range.sample_count,
                         .pixel_count = unit_pixel_count(unit)};
    stage->traced = MAX_OF(stage->traced, end);
    if (!launch_items(self, PHOTON_TRACE, batch, end, error))
        return false;
    batch.first_item = 0;
    batch.first_sample = samples.first;
    return launch_items(self, PHOTON_MERGE, batch,
                        batch.pixel_count * (samples.end - samples.first), error);
}

bool photon_stage_enqueue(PhotonStage *stage, const DeviceContext *device, const Pipeline *pipeline,
                          const PhotonOrder *order, Error *error)
{
    Launcher launcher = {.stage = stage, .device = device, .pipeline = pipeline, .order = order};
    SampleSpan all = work_samples(order->unit->unit.range);
    // A unit that was cut for a larger device is done in parts.
    uint32_t depth = MAX_OF(stage->capacity / order->unit->photon_plan.path_count, 1);
    for (uint32_t first = all.first; first < all.end; first += depth)
        if (!enqueue_samples(&launcher, (SampleSpan){first, MIN_OF(first + depth, all.end)}, error))
            return false;
    return true;
}
