#include <math.h>

#include "device/program.h"
#include "lab/lab.h"

// Rusticl ends a work-item's loops after 65,535 rounds in all.
#define SHORT_LOOP_ROUNDS 20000

void lab_check(Lab *lab, cl_int code, const char *call)
{
    Error error;
    if (!opencl_check(code, call, &error))
        lab_fail(lab, &error);
}

static bool cuts_loops_short(const DeviceInfo *info)
{
    return strcmp(info->platform, "rusticl") == 0;
}

void lab_open(Lab *lab, LabDevice *device, const DeviceInfo *info)
{
    *device = (LabDevice){.lab = lab,
                          .is_simulator = info->type == DEVICE_SIMULATOR,
                          .group_size = info->type == DEVICE_SIMULATOR ? 16 : 256};
    while (device->group_size > MAX_OF(info->max_group_size, 1))
        device->group_size /= 2;
    // Some tens of milliseconds, which outlasts a CPU thread's turn off its core.
    device->spin_limit = device->is_simulator                                 ? 200
                         : device_is_discrete(info) || cuts_loops_short(info) ? SHORT_LOOP_ROUNDS
                                                                              : 20000000;
    Error error;
    if (!device_open(&device->base, info, &error)) {
        lab_blame(device);
        lab_fail(lab, &error);
    }
}

void lab_build(LabDevice *device, const char *text, const char *options)
{
    const char *own = device->lab->request.source;
    Error error;
    device->program =
        program_build(&device->base, own ? own : text, options, &(BuildPolicy){0}, &error);
    if (!device->program) {
        lab_blame(device);
        lab_fail(device->lab, &error);
    }
}

void *lab_memory(Lab *lab, size_t words)
{
    void *memory = NEW_ARRAY(uint32_t, words);
    if (!memory)
        lab_fail(lab, &(Error){STATUS_MEMORY, "out of memory"});
    return memory;
}

cl_command_queue lab_queue(LabDevice *device, bool out_of_order)
{
    cl_int code;
    cl_command_queue_properties offered,
        wanted = out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
    LAB_CALL(device->lab, clGetDeviceInfo, device->base.info.handle, CL_DEVICE_QUEUE_PROPERTIES,
             sizeof offered, &offered, NULL);
    if (wanted & ~offered)
        return NULL;
    cl_command_queue queue = clCreateCommandQueue(device->base.context, device->base.info.handle,
                                                  wanted | CL_QUEUE_PROFILING_ENABLE, &code);
    lab_check(device->lab, code, "clCreateCommandQueue");
    return queue;
}

void lab_clear(LabDevice *device, cl_mem buffer, size_t words)
{
    LAB_CALL(device->lab, clEnqueueFillBuffer, device->base.queue, buffer, &(cl_uint){0}, 4, 0,
             4 * words, 0, NULL, NULL);
    LAB_CALL(device->lab, clFinish, device->base.queue);
}

cl_mem lab_buffer(LabDevice *device, size_t words)
{
    Error error;
    cl_mem buffer = device_create_buffer(&device->base, CL_MEM_READ_WRITE, 4 * words, &error);
    if (!buffer)
        lab_fail(device->lab, &error);
    lab_clear(device, buffer, words);
    return buffer;
}

uint32_t *lab_pinned(LabDevice *device, size_t words)
{
    Staging staging;
    Error error;
    if (!staging_create(&staging, &device->base, 4 * words, NULL, &error))
        lab_fail(device->lab, &error);
    return memset(staging.memory, 0, 4 * words);
}

uint32_t *lab_read(LabDevice *device, cl_mem buffer, size_t words)
{
    uint32_t *memory = lab_memory(device->lab, words);
    LAB_CALL(device->lab, clEnqueueReadBuffer, device->base.queue, buffer, CL_TRUE, 0, 4 * words,
             memory, 0, NULL, NULL);
    return memory;
}

uint64_t lab_count_other(const uint32_t *words, size_t count, uint32_t expected)
{
    uint64_t others = 0;
    for (size_t i = 0; i < count; i++)
        others += words[i] != expected;
    return others;
}

uint64_t lab_count_wrong(LabDevice *device, cl_mem buffer, size_t words, uint32_t expected)
{
    uint32_t *memory = lab_read(device, buffer, words);
    uint64_t wrong = lab_count_other(memory, words, expected);
    free(memory);
    return wrong;
}

static cl_kernel create_kernel(LabDevice *device, const char *name)
{
    if (!device->program)
        lab_build(device, experiment_kernels(device->lab->experiment), "");
    cl_int code;
    cl_kernel kernel = clCreateKernel(device->program, name, &code);
    if (code == CL_INVALID_KERNEL_NAME)
        lab_say(device->lab, "The source needs a kernel named %s.", name);
    lab_check(device->lab, code, "clCreateKernel");
    return kernel;
}

// Kernels are kept, as making one takes some drivers longer than running it.
static cl_kernel find_kernel(LabDevice *device, const char *name)
{
    size_t place = 0;
    while (place + 1 < COUNT_OF(device->kernels) && device->kernels[place].name &&
           strcmp(device->kernels[place].name, name) != 0)
        place++;
    if (!device->kernels[place].name || strcmp(device->kernels[place].name, name) != 0) {
        device->kernels[place].name = name;
        device->kernels[place].handle = create_kernel(device, name);
    }
    return device->kernels[place].handle;
}

cl_event lab_launch(LabDevice *device, Launch launch)
{
    Lab *lab = device->lab;
    cl_kernel kernel = find_kernel(device, launch.kernel);
    size_t group = launch.group_size ? launch.group_size : device->group_size,
           grid = group * launch.groups;
    LAB_CALL(lab, clSetKernelArg, kernel, 0, sizeof(cl_mem), &launch.first);
    LAB_CALL(lab, clSetKernelArg, kernel, 1, sizeof(cl_mem),
             launch.second ? &launch.second : &launch.first);
    LAB_CALL(lab, clSetKernelArg, kernel, 2, sizeof launch.count, &launch.count);
    LAB_CALL(lab, clSetKernelArg, kernel, 3, sizeof launch.mode, &launch.mode);
    cl_event event;
    LAB_CALL(lab, clEnqueueNDRangeKernel, launch.queue ? launch.queue : device->base.queue, kernel,
             1, NULL, &grid, &group, launch.after ? 1 : 0, launch.after ? &launch.after : NULL,
             &event);
    return event;
}

void lab_wait(Lab *lab, cl_event event)
{
    LAB_CALL(lab, clWaitForEvents, 1, &event);
}

cl_int lab_poll(Lab *lab, cl_event event, int64_t patience_ns)
{
    cl_int status;
    for (int64_t deadline_ns = clock_now_ns() + patience_ns;; clock_sleep_ns(100 * NS_PER_US)) {
        LAB_CALL(lab, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                 &status, NULL);
        if (status <= CL_COMPLETE || clock_now_ns() >= deadline_ns)
            return status;
    }
}

int64_t lab_time(LabDevice *device, Launch launch)
{
    int64_t least_ns = INT64_MAX;
    for (int trial = 0; trial < 2; trial++) {
        int64_t start_ns = clock_now_ns();
        lab_wait(device->lab, lab_launch(device, launch));
        least_ns = MIN_OF(least_ns, clock_now_ns() - start_ns);
    }
    return MAX_OF(least_ns, 1);
}

double lab_throughput(LabDevice *device, Launch launch, int64_t end_ns)
{
    int64_t start_ns = clock_now_ns();
    double launches = 0;
    do {
        cl_event event = lab_launch(device, launch);
        lab_wait(device->lab, event);
        device_release_event(&event);
        launches++;
    } while (clock_now_ns() < end_ns);
    return launches / seconds_from_ns(clock_now_ns() - start_ns);
}

uint32_t lab_most_rounds(const LabDevice *device)
{
    return cuts_loops_short(&device->base.info) ? SHORT_LOOP_ROUNDS : 2000000000;
}

// It takes one group where it can, which leaves the rest of the device free for other commands.
Launch lab_slow_launch(LabDevice *device, int64_t duration_ns)
{
    Launch launch = {"slow_write", lab_buffer(device, LAB_STAMP_WORDS), .count = 64, .groups = 1,
                     .group_size = 1};
    double most_rounds = lab_most_rounds(device), rounds = launch.count;
    for (double factor = 16; factor > 4 && rounds < 1e10;) {
        factor = fmin((double)duration_ns / (double)lab_time(device, launch), 16);
        rounds *= factor;
        launch.count = (uint32_t)CLAMPED(rounds, 1, most_rounds);
        launch.groups = (size_t)ceil(rounds / most_rounds);
    }
    return launch;
}

typedef struct {
    void (*body)(void *context, size_t index);
    void *context;
    size_t index;
    pthread_barrier_t *start;
    pthread_t thread;
} Runner;

static void *run_on_signal(void *argument)
{
    Runner *runner = argument;
    pthread_barrier_wait(runner->start);
    runner->body(runner->context, runner->index);
    return NULL;
}

void lab_at_once(Lab *lab, size_t count, void (*body)(void *context, size_t index), void *context)
{
    pthread_barrier_t start;
    Runner *runners = NEW_ARRAY(Runner, count);
    bool ok = runners && pthread_barrier_init(&start, NULL, (unsigned)count) == 0;
    for (size_t i = 0; ok && i < count; i++) {
        runners[i] = (Runner){.body = body, .context = context, .index = i, .start = &start};
        ok = thread_start(&runners[i].thread, run_on_signal, &runners[i]);
    }
    if (!ok)
        lab_fail(lab, &(Error){STATUS_SYSTEM, "cannot start its threads"});
    for (size_t i = 0; i < count; i++)
        pthread_join(runners[i].thread, NULL);
    pthread_barrier_destroy(&start);
    free(runners);
}
