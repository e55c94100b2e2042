#include "backend/opencl/traversal_bench.h"

#include <stdio.h>

#include "backend/opencl/device_scene.h"
#include "base/clock.h"

#define MOST_RUNS 9
#define ENOUGH_NS (NS_PER_SECOND / 2) // A slow device stops repeating after this.
#define GROUP_SIZE 128
#define HIT_BYTES 16

typedef struct {
    float origin[4], direction[3], exists;
} StoredRay;

enum { KERNEL_AIM, KERNEL_FIND, KERNEL_BOUNCE, KERNEL_COUNT };

enum {
    ARGUMENT_CAMERA = SCENE_ARGUMENT_COUNT,
    ARGUMENT_WIDTH,
    ARGUMENT_COUNT,
    ARGUMENT_RAYS,
    ARGUMENT_HITS,
    ARGUMENT_CURSOR,
};

typedef struct {
    DeviceContext device;
    DeviceScene scene;
    bool is_wide;
    cl_program program;
    cl_kernel kernels[KERNEL_COUNT];
    cl_mem rays, hits, cursor;
    StoredRay *host_rays;
    uint32_t count;
} Bench;

static bool bind_kernels(Bench *bench, const TraversalJob *job, Error *error)
{
    static const char *const names[KERNEL_COUNT] = {"aim_rays", "find_hits", "bounce_rays"};
    for (int i = 0; i < KERNEL_COUNT; i++) {
        cl_kernel kernel = device_create_kernel(bench->program, names[i], error);
        bench->kernels[i] = kernel;
        if (!kernel || !device_scene_bind(&bench->scene, kernel, error) ||
            !SET_KERNEL_ARGUMENT(kernel, ARGUMENT_CAMERA, job->camera, error) ||
            !SET_KERNEL_ARGUMENT(kernel, ARGUMENT_WIDTH, job->width, error) ||
            !set_buffer_argument(kernel, ARGUMENT_RAYS, bench->rays, error) ||
            !set_buffer_argument(kernel, ARGUMENT_HITS, bench->hits, error) ||
            !set_buffer_argument(kernel, ARGUMENT_CURSOR, bench->cursor, error))
            return false;
    }
    return true;
}

static bool create_buffers(Bench *bench, Error *error)
{
    const DeviceContext *device = &bench->device;
    size_t count = bench->count;
    bench->host_rays = NEW_ARRAY(StoredRay, count);
    if (!bench->host_rays)
        return FAIL_MEMORY(error);
    bench->rays = device_create_buffer(device, CL_MEM_READ_WRITE, count * sizeof(StoredRay), error);
    if (!bench->rays)
        return false;
    bench->hits = device_create_buffer(device, CL_MEM_READ_WRITE, count * HIT_BYTES, error);
    if (!bench->hits)
        return false;
    bench->cursor = device_create_buffer(device, CL_MEM_READ_WRITE, sizeof(cl_uint), error);
    return bench->cursor != NULL;
}

static bool set_up(Bench *bench, const TraversalJob *job, Error *error)
{
    const DeviceContext *device = &bench->device;
    Layout layout = layout_for(job->device, job->kernel);
    size_t count = bench->count;
    if (!device_open(&bench->device, job->device, error) ||
        !device_scene_plan(&bench->scene, job->device, job->scene, layout,
                           count * (sizeof(StoredRay) + HIT_BYTES), error))
        return false;
    if (bench->scene.texels.bytes)
        return FAIL(error, STATUS_UNSUITABLE, "it cannot hold the whole scene");
    char defines[sizeof(SceneDefines) + 8];
    snprintf(defines, sizeof defines, "%s%s",
             scene_defines(job->scene->features & FEATURE_INSTANCES, bench->scene.page_bytes).text,
             bench->is_wide ? " -DWIDE" : "");
    bench->program = program_build(device, "#include \"kernels/traversal_bench.cl\"", defines,
                                   &job->build, error);
    if (!bench->program)
        return false;
    if (!device_scene_upload(&bench->scene, device, job->scene, layout, (SceneFetcher){0}, error))
        return false;
    if (!create_buffers(bench, error))
        return false;
    return bind_kernels(bench, job, error);
}

// Runs a kernel to its end. Where the driver does not time it, the host's clock does.
static bool run(const Bench *bench, int which, int64_t *duration_ns, Error *error)
{
    const DeviceContext *device = &bench->device;
    cl_kernel kernel = bench->kernels[which];
    size_t most = 1;
    if (!OPENCL_CALL(error, clGetKernelWorkGroupInfo, kernel, device->info.handle,
                     CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL))
        return false;
    bool loops = bench->is_wide && which == KERNEL_FIND, complete;
    size_t group = loops ? 1 : CLAMPED(most, 1, GROUP_SIZE);
    size_t grid = loops ? device->info.compute_units : round_up(bench->count, group);
    const cl_uint zero = 0;
    cl_event event = NULL;
    int64_t start_ns = clock_now_ns();
    bool ok = SET_KERNEL_ARGUMENT(kernel, ARGUMENT_COUNT, bench->count, error) &&
              OPENCL_CALL(error, clEnqueueFillBuffer, device->queue, bench->cursor, &zero,
                          sizeof zero, 0, sizeof zero, 0, NULL, NULL) &&
              OPENCL_CALL(error, clEnqueueNDRangeKernel, device->queue, kernel, 1, NULL, &grid,
                          &group, 0, NULL, &event) &&
              OPENCL_CALL(error, clWaitForEvents, 1, &event) && event_poll(event, &complete, error);
    EventTimes times;
    *duration_ns = ok && event_times(event, &times) && times.end_ns > times.start_ns
                       ? times.end_ns - times.start_ns
                       : clock_now_ns() - start_ns;
    device_release_event(&event);
    return ok;
}

static bool time_rays(const Bench *bench, RaySetSpeed *speed, Error *error)
{
    int64_t sorted_ns[MOST_RUNS] = {0}, total_ns = 0, duration_ns;
    size_t runs = 0;
    for (; runs < MOST_RUNS && total_ns < ENOUGH_NS; runs++) {
        if (!run(bench, KERNEL_FIND, &duration_ns, error))
            return false;
        total_ns += duration_ns;
        size_t place = runs;
        for (; place > 0 && sorted_ns[place - 1] > duration_ns; place--)
            sorted_ns[place] = sorted_ns[place - 1];
        sorted_ns[place] = duration_ns;
    }
    double median_seconds = seconds_from_ns(sorted_ns[(runs - 1) / 2]);
    *speed = (RaySetSpeed){.rays = bench->count, .rays_per_second = bench->count / median_seconds};
    return true;
}

// Leaves out the rays that missed.
static bool bounce(Bench *bench, Error *error)
{
    cl_command_queue queue = bench->device.queue;
    int64_t duration_ns;
    if (!run(bench, KERNEL_BOUNCE, &duration_ns, error) ||
        !OPENCL_CALL(error, clEnqueueReadBuffer, queue, bench->rays, CL_TRUE, 0,
                     bench->count * sizeof(StoredRay), bench->host_rays, 0, NULL, NULL))
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < bench->count; i++)
        if (bench->host_rays[i].exists != 0)
            bench->host_rays[kept++] = bench->host_rays[i];
    bench->count = kept;
    return !kept || OPENCL_CALL(error, clEnqueueWriteBuffer, queue, bench->rays, CL_TRUE, 0,
                                kept * sizeof(StoredRay), bench->host_rays, 0, NULL, NULL);
}

bool traversal_measure(const TraversalJob *job, RaySetSpeed speeds[RAY_SET_COUNT], Error *error)
{
    Bench bench = {.is_wide = uses_loop_kernel(job->device, job->kernel),
                   .count = job->width * job->height};
    memset(speeds, 0, RAY_SET_COUNT * sizeof *speeds);
    int64_t duration_ns;
    bool ok = set_up(&bench, job, error) && run(&bench, KERNEL_AIM, &duration_ns, error);
    for (int set = 0; ok && bench.count && set < RAY_SET_COUNT; set++)
        ok = time_rays(&bench, &speeds[set], error) &&
             (set + 1 == RAY_SET_COUNT || bounce(&bench, error));

    for (int i = 0; i < KERNEL_COUNT; i++)
        device_release_kernel(&bench.kernels[i]);
    device_release_program(&bench.program);
    device_release_buffer(&bench.rays);
    device_release_buffer(&bench.hits);
    device_release_buffer(&bench.cursor);
    device_scene_free(&bench.scene);
    device_close(&bench.device);
    free(bench.host_rays);
    return ok;
}
