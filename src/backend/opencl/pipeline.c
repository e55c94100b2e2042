#include "backend/opencl/pipeline.h"

#include "shared/checksum.h"

#define COUNTER_BYTES(rounds) (((size_t)(rounds) + 2) * WAVEFRONT_COUNTERS * sizeof(cl_uint))
// Each stage ends with a few long rays on an otherwise idle device; this many paths hide that.
#define PATHS_PER_COMPUTE_UNIT 262144
#define ITEMS_PER_COMPUTE_UNIT 16384
// About what a GPU runs at once, as each takes ray after ray.
#define SHADOW_ITEMS_PER_COMPUTE_UNIT 2048
// Working memory grows by this factor when a batch needs more.
#define ROOM_GROWTH 4
#define LEAST_ROOM_PATHS 65536
// A group holds its place until its longest ray ends.
#define GROUP_SIZE 64

enum {
    ARGUMENT_FRAME,
    ARGUMENT_BATCH,
    ARGUMENT_TILES,
    ARGUMENT_RESULT,
    ARGUMENT_MERGED,
    ARGUMENT_COUNTERS,
    ARGUMENT_ARRAYS, // From here on, the wavefront's only.
    ARGUMENT_CAPACITY,
    ARGUMENT_BOUNCE,
};

static int kernel_count(const Pipeline *pipeline)
{
    return pipeline->is_loop ? 1 : STAGE_COUNT;
}

static void release_program(Pipeline *pipeline)
{
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        device_release_kernel(&pipeline->kernels[stage]);
    device_release_kernel(&pipeline->checksum_kernel);
    device_release_program(&pipeline->program);
}

static bool create_kernel(const Pipeline *pipeline, const DeviceContext *device, const char *name,
                          cl_kernel *kernel, size_t *group_size, Error *error)
{
    *kernel = device_create_kernel(pipeline->program, name, error);
    size_t most, required[3] = {0};
    if (!*kernel ||
        !OPENCL_CALL(error, clGetKernelWorkGroupInfo, *kernel, device->info.handle,
                     CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL) ||
        !OPENCL_CALL(error, clGetKernelWorkGroupInfo, *kernel, device->info.handle,
                     CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL))
        return false;
    *group_size = pipeline->is_loop ? 1 : required[0] ? required[0] : CLAMPED(most, 1, GROUP_SIZE);
    return true;
}

static bool create_kernels(Pipeline *pipeline, const DeviceContext *device, Error *error)
{
    static const char *const names[STAGE_COUNT] = {
        [STAGE_START] = "start_paths", [STAGE_TRACE] = "trace_rays",
        [STAGE_SHADE] = "shade_hits",  [STAGE_SHADOW] = "trace_shadows",
        [STAGE_SUM] = "sum_samples",
    };
    for (int stage = 0; stage < kernel_count(pipeline); stage++)
        if (!create_kernel(pipeline, device, pipeline->is_loop ? "render_pixels" : names[stage],
                           &pipeline->kernels[stage], &pipeline->group_sizes[stage], error))
            return false;
    return create_kernel(pipeline, device, "sum_result", &pipeline->checksum_kernel,
                         &pipeline->checksum_group_size, error);
}

// The path state depends on the features that the kernels were built with, so they are asked.
static bool read_path_bytes(Pipeline *pipeline, const DeviceContext *device, Error *error)
{
    cl_kernel kernel = device_create_kernel(pipeline->program, "count_arrays", error);
    if (!kernel)
        return false;
    size_t sizes[3] = {0};
    bool ok = OPENCL_CALL(error, clGetKernelWorkGroupInfo, kernel, device->info.handle,
                          CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof sizes, sizes, NULL);
    device_release_kernel(&kernel);
    if (!ok)
        return false;
    if (!sizes[0])
        return FAIL(error, STATUS_DEVICE,
                    "its driver does not report a kernel's required work-group size");
    pipeline->path_bytes = sizes[0] * WAVEFRONT_ELEMENT_BYTES;
    return true;
}

static const char *source_of(const Pipeline *pipeline)
{
    return pipeline->is_loop ? "#include \"kernels/loop.cl\"" : "#include \"kernels/wavefront.cl\"";
}

bool pipeline_is_cached(const Pipeline *pipeline, const DeviceContext *device, SceneDefines defines)
{
    return program_is_cached(device, source_of(pipeline), defines.text);
}

bool pipeline_build(Pipeline *pipeline, const DeviceContext *device, SceneDefines defines,
                    const BuildPolicy *policy, Error *error)
{
    if (pipeline->program && strcmp(defines.text, pipeline->defines.text) == 0)
        return true;
    release_program(pipeline);
    pipeline->defines = defines;
    pipeline->program = program_build(device, source_of(pipeline), defines.text, policy, error);
    if (!pipeline->program)
        return false;
    bool ok = create_kernels(pipeline, device, error);
    if (ok && !pipeline->is_loop)
        ok = read_path_bytes(pipeline, device, error);
    if (!ok)
        release_program(pipeline);
    return ok;
}

bool pipeline_bind_scene(const Pipeline *pipeline, const DeviceScene *scene, Error *error)
{
    for (int stage = 0; stage < kernel_count(pipeline); stage++)
        if (!device_scene_bind(scene, pipeline->kernels[stage], error))
            return false;
    return true;
}

bool pipeline_attach(Pipeline *pipeline, const DeviceContext *device, const DeviceScene *scene,
                     uint64_t spare_bytes, uint32_t cpu_threads, Error *error)
{
    const DeviceInfo *info = &device->info;
    pipeline->counters =
        device_create_buffer(device, CL_MEM_READ_WRITE, COUNTER_BYTES(MAX_BOUNCES), error);
    if (!pipeline->counters)
        return false;
    pipeline->capacity = 1 << 24;
    pipeline->grid_size = MIN_OF(info->compute_units, cpu_threads);
    if (!pipeline->is_loop) {
        uint64_t fitting = MIN_OF(spare_bytes, info->max_buffer_bytes) / pipeline->path_bytes;
        uint64_t wanted = MIN_OF((uint64_t)info->processors * PATHS_PER_COMPUTE_UNIT, 1 << 25);
        // A simulator's race detector pays for every byte of memory at every launch.
        wanted = info->type == DEVICE_SIMULATOR ? SCHED_MAX_PASS_DEPTH : wanted;
        pipeline->capacity = (uint32_t)CLAMPED(fitting / 64 * 64, SCHED_MAX_PASS_DEPTH, wanted);
        pipeline->grid_size = (size_t)info->processors * ITEMS_PER_COMPUTE_UNIT;
    }
    for (int stage = 0; stage < kernel_count(pipeline); stage++)
        if (!set_buffer_argument(pipeline->kernels[stage],
                                 pipeline_argument(pipeline, ARGUMENT_COUNTERS), pipeline->counters,
                                 error))
            return false;
    return pipeline_bind_scene(pipeline, scene, error);
}

// A buffer that queued kernels still use lives on until they are done.
static bool make_room(Pipeline *pipeline, const DeviceContext *device, size_t paths, Error *error)
{
    if (pipeline->is_loop || (pipeline->arrays && paths <= pipeline->room))
        return true;
    device_release_buffer(&pipeline->arrays);
    size_t room = pipeline->capacity;
    while (room / ROOM_GROWTH >= MAX_OF(paths, LEAST_ROOM_PATHS))
        room = round_up(room / ROOM_GROWTH, 64);
    pipeline->room = (uint32_t)room;
    pipeline->arrays = device_create_buffer(device, CL_MEM_READ_WRITE,
                                            pipeline->room * pipeline->path_bytes, error);
    if (!pipeline->arrays)
        return false;
    const cl_uint first_bounce = 0;
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        cl_kernel kernel = pipeline->kernels[stage];
        if (!set_buffer_argument(kernel, pipeline_argument(pipeline, ARGUMENT_ARRAYS),
                                 pipeline->arrays, error) ||
            !SET_KERNEL_ARGUMENT(kernel, pipeline_argument(pipeline, ARGUMENT_CAPACITY),
                                 pipeline->room, error) ||
            !SET_KERNEL_ARGUMENT(kernel, pipeline_argument(pipeline, ARGUMENT_BOUNCE), first_bounce,
                                 error))
            return false;
    }
    return true;
}

static size_t most_items(const Pipeline *pipeline, const DeviceInfo *device, int stage)
{
    if (stage != STAGE_SHADOW)
        return pipeline->grid_size;
    // On a CPU the first few would take all rays, and some drivers cut long loops short.
    return device_is_discrete(device) ? (size_t)device->processors * SHADOW_ITEMS_PER_COMPUTE_UNIT
                                      : SIZE_MAX;
}

static bool launch(const Pipeline *pipeline, const DeviceContext *device, int stage, size_t items,
                   cl_event after, cl_event *event, Error *error)
{
    size_t group = pipeline->group_sizes[stage];
    size_t grid = round_up(CLAMPED(items, 1, most_items(pipeline, &device->info, stage)), group);
    return OPENCL_CALL(error, clEnqueueNDRangeKernel, device->queue, pipeline->kernels[stage], 1,
                       NULL, &grid, &group, after ? 1 : 0, after ? &after : NULL, event);
}

static bool launch_rounds(const Pipeline *pipeline, const DeviceContext *device,
                          const FrameConstants *frame, size_t paths, Error *error)
{
    for (cl_uint round = 0; round <= frame->bounces; round++) {
        int last_stage = round < frame->bounces ? STAGE_SHADOW : STAGE_SHADE;
        for (int stage = STAGE_TRACE; stage <= last_stage; stage++) {
            if (!SET_KERNEL_ARGUMENT(pipeline->kernels[stage],
                                     pipeline_argument(pipeline, ARGUMENT_BOUNCE), round, error))
                return false;
            if (!launch(pipeline, device, stage, paths, NULL, NULL, error))
                return false;
        }
    }
    return true;
}

bool pipeline_enqueue(Pipeline *pipeline, const DeviceContext *device, const BatchOrder *order,
                      cl_event after, cl_event *first, cl_event *last, Error *error)
{
    for (int stage = 0; stage < kernel_count(pipeline); stage++) {
        cl_kernel kernel = pipeline->kernels[stage];
        if (!SET_KERNEL_ARGUMENT(kernel, pipeline_argument(pipeline, ARGUMENT_FRAME),
                                 *order->constants, error) ||
            !SET_KERNEL_ARGUMENT(kernel, pipeline_argument(pipeline, ARGUMENT_BATCH), order->batch,
                                 error) ||
            !set_buffer_argument(kernel, pipeline_argument(pipeline, ARGUMENT_TILES), order->tiles,
                                 error) ||
            !set_buffer_argument(kernel, pipeline_argument(pipeline, ARGUMENT_RESULT),
                                 order->result, error) ||
            !set_buffer_argument(kernel, pipeline_argument(pipeline, ARGUMENT_MERGED),
                                 order->merged, error))
            return false;
    }
    const cl_uint zero = 0;
    size_t paths = (size_t)order->batch.pixel_count * order->batch.sample_count;
    if (!make_room(pipeline, device, paths, error))
        return false;
    if (!OPENCL_CALL(error, clEnqueueFillBuffer, device->queue, pipeline->counters, &zero,
                     sizeof zero, 0, COUNTER_BYTES(order->constants->bounces), 0, NULL, NULL))
        return false;
    if (!launch(pipeline, device, STAGE_START, paths, after, first, error))
        return false;
    if (!pipeline->is_loop) {
        if (!launch_rounds(pipeline, device, order->constants, paths, error))
            return false;
        return launch(pipeline, device, STAGE_SUM, order->batch.pixel_count, NULL, last, error);
    }
    if (!OPENCL_CALL(error, clRetainEvent, *first))
        return false;
    *last = *first;
    return true;
}

bool pipeline_enqueue_checksum(const Pipeline *pipeline, const DeviceContext *device,
                               const UnitOrder *order, cl_mem tiles, cl_mem result, cl_event after,
                               cl_event *event, Error *error)
{
    cl_kernel kernel = pipeline->checksum_kernel;
    WorkRange range = order->unit.range;
    const cl_uint numbers[] = {(cl_uint)unit_sum_count(order), range.tile_count,
                               range.first_sample};
    if (!set_buffer_argument(kernel, 0, result, error) ||
        !set_buffer_argument(kernel, 1, tiles, error))
        return false;
    for (cl_uint i = 0; i < COUNT_OF(numbers); i++)
        if (!SET_KERNEL_ARGUMENT(kernel, 2 + i, numbers[i], error))
            return false;
    size_t group = pipeline->checksum_group_size;
    size_t items = MAX_OF(divide_up(numbers[0], CHECKSUM_RUN), range.tile_count);
    size_t grid = round_up(MAX_OF(items, 1), group);
    return OPENCL_CALL(error, clEnqueueNDRangeKernel, device->queue, kernel, 1, NULL, &grid, &group,
                       1, &after, event);
}

void pipeline_detach(Pipeline *pipeline)
{
    device_release_buffer(&pipeline->counters);
    device_release_buffer(&pipeline->arrays);
}

void pipeline_free(Pipeline *pipeline)
{
    pipeline_detach(pipeline);
    release_program(pipeline);
}
