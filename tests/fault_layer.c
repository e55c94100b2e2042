// An OpenCL layer that makes drivers misbehave. The ICD loader finds it through OPENCL_LAYERS.
//
//   FAULT          fail, hang, delay, crash, abort or exit: at a call.
//                  event: a command reports failure.   skip: a kernel is not run.
//                  corrupt, nudge: the start of a read-back has wrong bits, high or low.
//                  flip: its last word has one.
//                  spoil: the device's copy of the scene is changed, before a read-back.
//                  slow-read: a read-back takes FAULT_MS.   no-times: profiling gives zeroes.
//                  no-barriers: they, fences and seq_cst are cut from kernels.
//                  no-waits: kernels ignore their events.
//   FAULT_CALL     The function to strike at; any by default.
//   FAULT_NTH      Strike at this matching call, counted from 1 in each process.
//   FAULT_LASTING  Strike at all later ones too.
//   FAULT_DEVICE   Only count calls from the thread that opened this device. Other devices then
//                  wait a while for the first strike, so that they cannot finish without it.
//   FAULT_MS       The length of a delay.
//   FAULT_LOG      A file that gets a line for each strike, so that a test knows it happened. With
//                  one there, a lasting fault strikes at once in a new process, and others never.
//   FAULT_AGAIN    Each process counts for itself, whatever the log holds.
//   FAULT_MEMORY, FAULT_MAX_BUFFER   Sizes in bytes that the first device reports.
//   FAULT_GPU      Devices pose as GPUs, each at the PCI bus of its place in its platform.
//   FAULT_VENDOR   They answer as those of rocm, arc or clover do, and have no fma.
//   FAULT_RECORD   A file that gets the size of each buffer, and the options of each build.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_DEVICES 16
#define PATIENCE_MS 1500

static struct _cl_icd_dispatch own;
static const struct _cl_icd_dispatch *driver;
static struct {
    cl_device_id handle;
    cl_uint place; // In its platform.
} devices[MOST_DEVICES];
static atomic_int device_count, matching_calls, strikes;
static struct {
    cl_mem buffer;
    size_t bytes;
} scene;
static _Thread_local long thread_device = -1;
static _Thread_local cl_ulong read_delay_ns;
static _Thread_local cl_event slowed_read;

static long setting(const char *name, long fallback)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : fallback;
}

static int device_number(cl_device_id handle)
{
    for (int i = 0; i < device_count; i++)
        if (devices[i].handle == handle)
            return i;
    return -1;
}

__attribute__((format(printf, 2, 3))) static void add_line(const char *variable, const char *format,
                                                           ...)
{
    const char *path = getenv(variable);
    FILE *file = path ? fopen(path, "a") : NULL;
    va_list arguments;
    va_start(arguments, format);
    if (file) {
        vfprintf(file, format, arguments);
        fclose(file);
    }
    va_end(arguments);
}

static bool has_struck_anywhere(void)
{
    struct stat status;
    const char *path = getenv("FAULT_LOG");
    return strikes || (path && stat(path, &status) == 0 && status.st_size > 0);
}

static bool poses_as(const char *vendor)
{
    const char *wanted = getenv("FAULT_VENDOR");
    return wanted && strcmp(wanted, vendor) == 0;
}

// Counts the call if it matches, and tells whether this kind of fault strikes now.
static bool strikes_at(const char *fault, const char *call)
{
    const char *wanted_fault = getenv("FAULT"), *wanted_call = getenv("FAULT_CALL");
    if (!wanted_fault || strcmp(wanted_fault, fault) != 0 ||
        (wanted_call && strcmp(wanted_call, call) != 0) ||
        setting("FAULT_DEVICE", thread_device) != thread_device)
        return false;
    long count = ++matching_calls, nth = setting("FAULT_NTH", 1);
    bool has_struck = setting("FAULT_AGAIN", 0) ? strikes > 0 : has_struck_anywhere();
    if (has_struck ? !setting("FAULT_LASTING", 0) : count < nth)
        return false;
    add_line("FAULT_LOG", "%s\n", call);
    strikes++;
    return true;
}

static void sleep_for_delay(void)
{
    usleep((useconds_t)(1000 * setting("FAULT_MS", 20)));
}

static bool should_fail(const char *call)
{
    while (strikes_at("hang", call))
        for (;;)
            pause();
    if (strikes_at("crash", call))
        raise(SIGKILL);
    if (strikes_at("abort", call))
        abort();
    if (strikes_at("exit", call))
        _exit(0);
    if (strikes_at("delay", call))
        sleep_for_delay();
    return strikes_at("fail", call);
}

// clang-format off
#define RETURNS_STATUS(name, parameters, arguments) \
    static cl_int CL_API_CALL wrap_##name parameters \
    { \
        return should_fail(#name) ? CL_OUT_OF_RESOURCES : driver->name arguments; \
    }
#define RETURNS_OBJECT(type, name, parameters, arguments) \
    static type CL_API_CALL wrap_##name parameters \
    { \
        if (!should_fail(#name)) \
            return driver->name arguments; \
        *code = CL_OUT_OF_RESOURCES; \
        return NULL; \
    }
#define RELEASES(name, type) \
    static cl_int CL_API_CALL wrap_##name(type object) \
    { \
        cl_int code = driver->name(object); \
        return should_fail(#name) ? CL_OUT_OF_RESOURCES : code; \
    }
#define INFO size_t size, void *value, size_t *needed
#define PASS_INFO size, value, needed
#define EVENTS cl_uint waits, const cl_event *list, cl_event *event
#define PASS_EVENTS waits, list, event

RETURNS_STATUS(clGetPlatformIDs, (cl_uint n, cl_platform_id *out, cl_uint *count), (n, out, count))
RETURNS_STATUS(clGetPlatformInfo, (cl_platform_id p, cl_platform_info what, INFO), (p, what, PASS_INFO))
RETURNS_STATUS(clGetProgramInfo, (cl_program p, cl_program_info what, INFO), (p, what, PASS_INFO))
RETURNS_STATUS(clGetProgramBuildInfo, (cl_program p, cl_device_id d, cl_program_build_info what, INFO),
               (p, d, what, PASS_INFO))
RETURNS_STATUS(clGetKernelWorkGroupInfo, (cl_kernel k, cl_device_id d, cl_kernel_work_group_info what, INFO),
               (k, d, what, PASS_INFO))
RETURNS_STATUS(clSetKernelArg, (cl_kernel k, cl_uint i, size_t size, const void *value), (k, i, size, value))
RETURNS_STATUS(clEnqueueWriteBuffer, (cl_command_queue q, cl_mem m, cl_bool block, size_t at, size_t size,
               const void *from, EVENTS), (q, m, block, at, size, from, PASS_EVENTS))
RETURNS_STATUS(clEnqueueFillBuffer, (cl_command_queue q, cl_mem m, const void *pattern, size_t step,
               size_t at, size_t size, EVENTS), (q, m, pattern, step, at, size, PASS_EVENTS))
RETURNS_STATUS(clEnqueueUnmapMemObject, (cl_command_queue q, cl_mem m, void *at, EVENTS), (q, m, at, PASS_EVENTS))
RETURNS_STATUS(clWaitForEvents, (cl_uint n, const cl_event *list), (n, list))
RETURNS_STATUS(clRetainEvent, (cl_event e), (e))
RETURNS_STATUS(clFlush, (cl_command_queue q), (q))
RETURNS_STATUS(clFinish, (cl_command_queue q), (q))
RETURNS_OBJECT(cl_command_queue, clCreateCommandQueue, (cl_context c, cl_device_id d,
               cl_command_queue_properties flags, cl_int *code), (c, d, flags, code))
RETURNS_OBJECT(cl_program, clCreateProgramWithBinary, (cl_context c, cl_uint n, const cl_device_id *d,
               const size_t *sizes, const unsigned char **data, cl_int *status, cl_int *code),
               (c, n, d, sizes, data, status, code))
RETURNS_OBJECT(cl_kernel, clCreateKernel, (cl_program p, const char *name, cl_int *code), (p, name, code))
RETURNS_OBJECT(void *, clEnqueueMapBuffer, (cl_command_queue q, cl_mem m, cl_bool block, cl_map_flags flags,
               size_t at, size_t size, EVENTS, cl_int *code), (q, m, block, flags, at, size, PASS_EVENTS, code))
RELEASES(clReleaseEvent, cl_event)
RELEASES(clReleaseMemObject, cl_mem)
RELEASES(clReleaseKernel, cl_kernel)
RELEASES(clReleaseProgram, cl_program)
RELEASES(clReleaseCommandQueue, cl_command_queue)
RELEASES(clReleaseContext, cl_context)
// clang-format on

static cl_int CL_API_CALL wrap_clGetDeviceIDs(cl_platform_id platform, cl_device_type type,
                                              cl_uint room, cl_device_id *found, cl_uint *count)
{
    cl_int code = should_fail("clGetDeviceIDs")
                      ? CL_OUT_OF_RESOURCES
                      : driver->clGetDeviceIDs(platform, type, room, found, count);
    for (cl_uint i = 0;
         code == CL_SUCCESS && found && count && i < *count && device_count < MOST_DEVICES; i++) {
        if (device_number(found[i]) < 0) {
            devices[device_count].handle = found[i];
            devices[device_count++].place = i;
        }
    }
    return code;
}

static cl_int CL_API_CALL wrap_clBuildProgram(cl_program program, cl_uint count,
                                              const cl_device_id *list, const char *options,
                                              void(CL_CALLBACK *notify)(cl_program, void *),
                                              void *data)
{
    add_line("FAULT_RECORD", "options %s\n", options);
    return should_fail("clBuildProgram")
               ? CL_OUT_OF_RESOURCES
               : driver->clBuildProgram(program, count, list, options, notify, data);
}

static cl_mem CL_API_CALL wrap_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size,
                                              void *host, cl_int *code)
{
    add_line("FAULT_RECORD", "buffer %zu\n", size);
    if (should_fail("clCreateBuffer")) {
        *code = CL_OUT_OF_RESOURCES;
        return NULL;
    }
    cl_mem buffer = driver->clCreateBuffer(context, flags, size, host, code);
    if (flags & CL_MEM_READ_ONLY) {
        scene.buffer = buffer;
        scene.bytes = size;
    }
    return buffer;
}

// Halves each float that is 0.9, which test scenes use for colours.
static void spoil_scene(cl_command_queue queue)
{
    float *values = malloc(scene.bytes);
    if (!values || driver->clEnqueueReadBuffer(queue, scene.buffer, CL_TRUE, 0, scene.bytes, values,
                                               0, NULL, NULL))
        abort();
    for (size_t i = 0; i < scene.bytes / sizeof *values; i++)
        if (values[i] == 0.9f)
            values[i] /= 2;
    driver->clEnqueueWriteBuffer(queue, scene.buffer, CL_TRUE, 0, scene.bytes, values, 0, NULL,
                                 NULL);
    free(values);
}

static cl_int answer(const void *bytes, size_t length, INFO)
{
    if (needed)
        *needed = length;
    if (value && size >= length)
        memcpy(value, bytes, length);
    return !value || size >= length ? CL_SUCCESS : CL_INVALID_VALUE;
}

#define ANSWER(type, ...) answer(&(type){__VA_ARGS__}, sizeof(type), PASS_INFO)
#define ANSWER_TEXT(text) answer(text, sizeof(text), PASS_INFO)

static cl_int answer_as_vendor(cl_device_id device, cl_device_info what, INFO)
{
    enum { TOPOLOGY_AMD = 0x4037, BOARD_NAME_AMD };
    typedef unsigned char Topology[24];
    if (what == CL_DEVICE_TYPE)
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    if (what == CL_DEVICE_SINGLE_FP_CONFIG)
        return ANSWER(cl_device_fp_config,
                      CL_FP_ROUND_TO_NEAREST | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    if (poses_as("arc") && what == CL_DEVICE_VENDOR_ID)
        return ANSWER(cl_uint, 0x8086);
    if (poses_as("arc") && what == CL_DEVICE_MAX_COMPUTE_UNITS)
        return ANSWER(cl_uint, 512);
    if (poses_as("clover") && what == CL_DEVICE_OPENCL_C_VERSION)
        return ANSWER_TEXT("OpenCL C 1.1 ");
    if (poses_as("rocm") && what == CL_DEVICE_EXTENSIONS)
        return ANSWER_TEXT("cl_amd_device_attribute_query");
    if (poses_as("rocm") && what == CL_DEVICE_NAME)
        return ANSWER_TEXT("gfx1030");
    if (poses_as("rocm") && what == BOARD_NAME_AMD)
        return ANSWER_TEXT("AMD Radeon RX 6800");
    if (poses_as("rocm") && what == TOPOLOGY_AMD)
        return ANSWER(Topology, [0] = 1, [21] = 3);
    return driver->clGetDeviceInfo(device, what, PASS_INFO);
}

static cl_int CL_API_CALL wrap_clGetDeviceInfo(cl_device_id device, cl_device_info what, INFO)
{
    if (should_fail("clGetDeviceInfo"))
        return CL_OUT_OF_RESOURCES;
    int number = device_number(device);
    cl_ulong bytes =
        (cl_ulong)(what == CL_DEVICE_GLOBAL_MEM_SIZE      ? setting("FAULT_MEMORY", 0)
                   : what == CL_DEVICE_MAX_MEM_ALLOC_SIZE ? setting("FAULT_MAX_BUFFER", 0)
                                                          : 0);
    if (bytes && number == 0)
        return answer(&bytes, sizeof bytes, PASS_INFO);
    if (getenv("FAULT_VENDOR"))
        return answer_as_vendor(device, what, PASS_INFO);
    if (setting("FAULT_GPU", 0) && number >= 0) {
        if (what == CL_DEVICE_TYPE)
            return answer(&(cl_device_type){CL_DEVICE_TYPE_GPU}, sizeof(cl_device_type), PASS_INFO);
        if (what == CL_DEVICE_EXTENSIONS)
            return answer("cl_khr_pci_bus_info", sizeof "cl_khr_pci_bus_info", PASS_INFO);
        if (what == CL_DEVICE_PCI_BUS_INFO_KHR)
            return answer((cl_uint[]){0, 0x3b + devices[number].place, 0, 0}, 4 * sizeof(cl_uint),
                          PASS_INFO);
    }
    return driver->clGetDeviceInfo(device, what, PASS_INFO);
}

static cl_context CL_API_CALL wrap_clCreateContext(
    const cl_context_properties *properties, cl_uint count, const cl_device_id *list,
    void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *data, cl_int *code)
{
    thread_device = device_number(list[0]);
    for (int ms = 0; ms < PATIENCE_MS && !has_struck_anywhere() &&
                     setting("FAULT_DEVICE", thread_device) != thread_device;
         ms++)
        usleep(1000);
    if (!should_fail("clCreateContext"))
        return driver->clCreateContext(properties, count, list, notify, data, code);
    *code = CL_OUT_OF_RESOURCES;
    return NULL;
}

static cl_int CL_API_CALL wrap_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                                                      cl_uint dimensions, const size_t *offset,
                                                      const size_t *grid, const size_t *group,
                                                      EVENTS)
{
    if (should_fail("clEnqueueNDRangeKernel"))
        return CL_OUT_OF_RESOURCES;
    if (strikes_at("skip", "clEnqueueNDRangeKernel"))
        return driver->clEnqueueMarkerWithWaitList(queue, PASS_EVENTS);
    if (strikes_at("no-waits", "clEnqueueNDRangeKernel")) {
        waits = 0;
        list = NULL;
    }
    return driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group,
                                          PASS_EVENTS);
}

static cl_program CL_API_CALL wrap_clCreateProgramWithSource(cl_context context, cl_uint count,
                                                             const char **texts,
                                                             const size_t *sizes, cl_int *code)
{
    const char *call = "clCreateProgramWithSource";
    if (should_fail(call)) {
        *code = CL_OUT_OF_RESOURCES;
        return NULL;
    }
    char *cut = strikes_at("no-barriers", call) ? strdup(texts[0]) : NULL;
    const char *const cuts[][2] = {{" barrier(", " (void) ("},
                                   {" __sync_synchronize(", " (void)(           0"},
                                   {", memory_order_seq_cst", ", memory_order_relaxed"}};
    for (size_t i = 0; i < 3; i++)
        for (char *at = cut; at && (at = strstr(at, cuts[i][0]));)
            for (const char *nothing = cuts[i][1]; *nothing;)
                *at++ = *nothing++;
    cl_program program = driver->clCreateProgramWithSource(
        context, count, cut ? (const char **)&cut : texts, sizes, code);
    free(cut);
    return program;
}

static cl_int CL_API_CALL wrap_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer,
                                                   cl_bool block, size_t at, size_t size, void *to,
                                                   EVENTS)
{
    const char *call = "clEnqueueReadBuffer";
    if (should_fail(call))
        return CL_OUT_OF_RESOURCES;
    if (scene.buffer && strikes_at("spoil", call))
        spoil_scene(queue);
    bool flips_last = strikes_at("flip", call);
    unsigned flip = strikes_at("corrupt", call) ? 1U << 26 : strikes_at("nudge", call) ? 1 : 0;
    cl_int code = driver->clEnqueueReadBuffer(queue, buffer, block || flip || flips_last, at, size,
                                              to, PASS_EVENTS);
    if (flip)
        ((unsigned *)to)[1] ^= flip;
    if (flips_last)
        ((unsigned char *)to)[size - 1] ^= 4;
    if (event && strikes_at("slow-read", call)) {
        sleep_for_delay();
        slowed_read = *event;
        read_delay_ns = 1000000 * (cl_ulong)setting("FAULT_MS", 20);
    }
    return code;
}

static cl_int CL_API_CALL wrap_clGetEventInfo(cl_event event, cl_event_info what, INFO)
{
    if (should_fail("clGetEventInfo"))
        return CL_OUT_OF_RESOURCES;
    if (what == CL_EVENT_COMMAND_EXECUTION_STATUS && strikes_at("event", "clGetEventInfo"))
        return answer(&(cl_int){CL_OUT_OF_RESOURCES}, sizeof(cl_int), PASS_INFO);
    return driver->clGetEventInfo(event, what, PASS_INFO);
}

static cl_int CL_API_CALL wrap_clGetEventProfilingInfo(cl_event event, cl_profiling_info what, INFO)
{
    const char *call = "clGetEventProfilingInfo";
    if (should_fail(call))
        return CL_OUT_OF_RESOURCES;
    if (strikes_at("no-times", call))
        return answer(&(cl_ulong){0}, sizeof(cl_ulong), PASS_INFO);
    cl_int code = driver->clGetEventProfilingInfo(event, what, PASS_INFO);
    if (event == slowed_read && what == CL_PROFILING_COMMAND_END)
        *(cl_ulong *)value += read_delay_ns;
    return code;
}

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info what, INFO)
{
    if (what != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return answer(&(cl_layer_api_version){CL_LAYER_API_VERSION_100}, sizeof(cl_layer_api_version),
                  PASS_INFO);
}

#define WRAP(name) own.name = wrap_##name

cl_int CL_API_CALL clInitLayer(cl_uint entries, const struct _cl_icd_dispatch *target,
                               cl_uint *own_entries, const struct _cl_icd_dispatch **own_table)
{
    (void)entries;
    driver = target;
    WRAP(clGetPlatformIDs), WRAP(clGetPlatformInfo), WRAP(clGetDeviceIDs), WRAP(clGetDeviceInfo);
    WRAP(clCreateContext), WRAP(clCreateCommandQueue), WRAP(clCreateBuffer), WRAP(clCreateKernel);
    WRAP(clCreateProgramWithSource), WRAP(clCreateProgramWithBinary), WRAP(clBuildProgram);
    WRAP(clGetProgramInfo), WRAP(clGetProgramBuildInfo), WRAP(clGetKernelWorkGroupInfo);
    WRAP(clSetKernelArg), WRAP(clEnqueueNDRangeKernel), WRAP(clEnqueueFillBuffer);
    WRAP(clEnqueueWriteBuffer), WRAP(clEnqueueReadBuffer), WRAP(clEnqueueMapBuffer);
    WRAP(clEnqueueUnmapMemObject), WRAP(clFlush), WRAP(clFinish), WRAP(clWaitForEvents);
    WRAP(clGetEventInfo), WRAP(clGetEventProfilingInfo), WRAP(clRetainEvent), WRAP(clReleaseEvent);
    WRAP(clReleaseMemObject), WRAP(clReleaseKernel), WRAP(clReleaseProgram);
    WRAP(clReleaseCommandQueue), WRAP(clReleaseContext);
    *own_entries = sizeof own / sizeof own.clFinish;
    *own_table = &own;
    return CL_SUCCESS;
}
