#include "device/catalog.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"

#define MAX_PLATFORMS 32
#define MAX_DEVICES_PER_PLATFORM 128
#define VENDOR_INTEL 0x8086
#define QUERY_BOARD_NAME_AMD 0x4038
#define NO_PLATFORMS (-1001) // CL_PLATFORM_NOT_FOUND_KHR

// A question to the drivers, asked on a thread of its own because it may never be answered.
typedef struct {
    cl_platform_id platform; // NULL asks for the platforms.
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count;
    DeviceList devices;
    Error problem; // The last thing that went wrong.
} Inquiry;

const char *device_type_name(DeviceType type)
{
    static const char *const names[] = {"gpu", "cpu", "accelerator", "simulator"};
    return names[type];
}

// The caller frees it.
static char *device_string(cl_device_id device, cl_device_info what, Error *error)
{
    size_t size = 0;
    if (!OPENCL_CALL(error, clGetDeviceInfo, device, what, 0, NULL, &size))
        return NULL;
    char *text = NEW_ARRAY(char, size + 1);
    if (text ? OPENCL_CALL(error, clGetDeviceInfo, device, what, size, text, NULL)
             : FAIL_MEMORY(error))
        return text;
    free(text);
    return NULL;
}

static bool append_device_string(cl_device_id device, cl_device_info what, char *destination,
                                 size_t capacity, Error *error)
{
    char *text = device_string(device, what, error);
    if (!text)
        return false;
    size_t used = strlen(destination);
    snprintf(destination + used, capacity - used, "%s%s", used ? ", " : "",
             text + strspn(text, " "));
    free(text);
    return true;
}

#define DEVICE_VALUE(device, what, value, error)                                                   \
    OPENCL_CALL(error, clGetDeviceInfo, (device)->handle, what, sizeof(value), &(value), NULL)

static DeviceType classify(cl_device_type type)
{
    // Only a simulator, such as Oclgrind, claims to be both.
    if ((type & CL_DEVICE_TYPE_GPU) && (type & CL_DEVICE_TYPE_CPU))
        return DEVICE_SIMULATOR;
    return type & CL_DEVICE_TYPE_GPU   ? DEVICE_GPU
           : type & CL_DEVICE_TYPE_CPU ? DEVICE_CPU
                                       : DEVICE_ACCELERATOR;
}

// ROCm names a card by its compiler target, such as gfx1030.
static void add_product_name(DeviceInfo *device)
{
    char target[sizeof device->name];
    char *product = device_string(device->handle, QUERY_BOARD_NAME_AMD, &(Error){0});
    text_copy(target, sizeof target, device->name);
    if (product && product[0] && !strstr(target, product))
        snprintf(device->name, sizeof device->name, "%s (%s)", product, target);
    free(product);
}

static bool read_language_version(DeviceInfo *device, Error *error)
{
    char *version = device_string(device->handle, CL_DEVICE_OPENCL_C_VERSION, error);
    device->is_too_old =
        version && (strstr(version, "OpenCL C 1.0") || strstr(version, "OpenCL C 1.1"));
    free(version);
    return version != NULL;
}

static bool describe_device(DeviceInfo *device, Error *error)
{
    cl_device_type type;
    cl_device_fp_config floats;
    size_t group_size;
    cl_uint vendor;
    if (!append_device_string(device->handle, CL_DEVICE_NAME, device->name, sizeof device->name,
                              error) ||
        !append_device_string(device->handle, CL_DRIVER_VERSION, device->driver,
                              sizeof device->driver, error) ||
        !append_device_string(device->handle, CL_DEVICE_VERSION, device->driver,
                              sizeof device->driver, error) ||
        !DEVICE_VALUE(device, CL_DEVICE_TYPE, type, error) ||
        !DEVICE_VALUE(device, CL_DEVICE_VENDOR_ID, vendor, error) ||
        !read_language_version(device, error) ||
        !DEVICE_VALUE(device, CL_DEVICE_SINGLE_FP_CONFIG, floats, error) ||
        !DEVICE_VALUE(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, group_size, error) ||
        !DEVICE_VALUE(device, CL_DEVICE_MAX_COMPUTE_UNITS, device->compute_units, error) ||
        !DEVICE_VALUE(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, device->vector_width, error) ||
        !DEVICE_VALUE(device, CL_DEVICE_GLOBAL_MEM_SIZE, device->memory_bytes, error) ||
        !DEVICE_VALUE(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, device->max_buffer_bytes, error))
        return false;
    device->type = classify(type);
    bool is_intel_gpu = vendor == VENDOR_INTEL && device->type == DEVICE_GPU;
    // Arc emulates it, in more instructions than our own routine takes.
    device->exact_divide = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) && !is_intel_gpu;
    device->has_fma = floats & CL_FP_FMA;
    device->max_group_size = (uint32_t)CLAMPED(group_size, 1, 1 << 20);
    device->compute_units = MAX_OF(device->compute_units, 1);
    // Intel counts execution units, of which 16 make up the like of another's compute unit.
    device->processors = (uint32_t)divide_up(device->compute_units, is_intel_gpu ? 16 : 1);
    char *extensions = device_string(device->handle, CL_DEVICE_EXTENSIONS, error);
    if (!extensions)
        return false;
    device->takes_register_limit = strstr(extensions, "cl_nv_compiler_options") != NULL;
    device->places_buffers = strstr(extensions, "cl_nv_create_buffer") != NULL;
    if (strstr(extensions, "cl_amd_device_attribute_query"))
        add_product_name(device);
    device_identify(device, extensions);
    free(extensions);
    return true;
}

static void list_platform(Inquiry *inquiry)
{
    Error *problem = &inquiry->problem;
    char name[1024] = "";
    cl_device_id handles[MAX_DEVICES_PER_PLATFORM];
    cl_uint count = 0;
    if (!OPENCL_CALL(problem, clGetPlatformInfo, inquiry->platform, CL_PLATFORM_NAME,
                     sizeof name - 1, name, NULL))
        return;
    cl_int code = clGetDeviceIDs(inquiry->platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES_PER_PLATFORM,
                                 handles, &count);
    if (code == CL_DEVICE_NOT_FOUND || !opencl_check(code, "clGetDeviceIDs", problem))
        count = 0;
    for (cl_uint i = 0; i < MIN_OF(count, MAX_DEVICES_PER_PLATFORM); i++) {
        DeviceInfo device = {
            .platform_handle = inquiry->platform, .handle = handles[i], .place = i};
        text_copy(device.platform, sizeof device.platform, name);
        if (describe_device(&device, problem) && !LIST_PUSH(inquiry->devices, device))
            error_set(problem, STATUS_MEMORY, "out of memory");
    }
    if (problem->status)
        error_locate(problem, "%s", name);
}

// Khronos's ICD loader cuts these lists apart in place, which would hide all but the first driver
// from child processes.
static cl_int get_platforms_keeping_environment(Inquiry *inquiry)
{
    char *lists[] = {getenv("OCL_ICD_FILENAMES"), getenv("OPENCL_LAYERS")};
    size_t lengths[COUNT_OF(lists)];
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        lengths[i] = lists[i] ? strlen(lists[i]) : 0;
    cl_int code = clGetPlatformIDs(MAX_PLATFORMS, inquiry->platforms, &inquiry->platform_count);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t at = 0; at < lengths[i]; at++)
            if (!lists[i][at])
                lists[i][at] = ':';
    return code;
}

static void *answer(void *argument)
{
    Inquiry *inquiry = argument;
    if (inquiry->platform) {
        list_platform(inquiry);
        return NULL;
    }
    cl_int code = get_platforms_keeping_environment(inquiry);
    if (code == NO_PLATFORMS || !opencl_check(code, "clGetPlatformIDs", &inquiry->problem))
        inquiry->platform_count = 0;
    return NULL;
}

// `result->problem` tells what went wrong, if anything.
static void inquire(cl_platform_id platform, int64_t timeout_ns, bool *left_thread, Inquiry *result)
{
    *result = (Inquiry){.platform = platform};
    Inquiry *shared = memory_copy(result, 1, sizeof *result);
    pthread_t thread;
    if (!shared || !thread_start(&thread, answer, shared)) {
        error_set(&result->problem, STATUS_MEMORY, "cannot start a thread");
    } else if (thread_join_until(thread, clock_now_ns() + timeout_ns)) {
        *result = *shared;
    } else {
        *left_thread = true;
        error_set(&result->problem, STATUS_DEVICE, "the driver did not answer within %s",
                  text_duration(seconds_from_ns(timeout_ns)).text);
        return; // The thread may still write to `shared`.
    }
    free(shared);
}

bool device_list_here(DeviceList *list, int64_t timeout_ns, const Notifier *notifier,
                      bool *left_thread, Error *error)
{
    *list = (DeviceList){0};
    Inquiry all, one;
    inquire(NULL, timeout_ns, left_thread, &all);
    if (all.problem.status) {
        *error = all.problem;
        return FAIL_AT(error, "cannot list the OpenCL platforms");
    }
    bool ok = true;
    // In turn, as drivers that share a compiler library may not start up side by side.
    for (uint32_t platform = 0; ok && platform < MIN_OF(all.platform_count, MAX_PLATFORMS);
         platform++) {
        inquire(all.platforms[platform], timeout_ns, left_thread, &one);
        if (one.problem.status)
            notifier_warn(notifier, "cannot list all devices of OpenCL platform %u: %s", platform,
                          one.problem.message);
        for (size_t i = 0; ok && i < one.devices.count; i++) {
            one.devices.items[i].index = (uint32_t)list->count;
            one.devices.items[i].platform_index = platform;
            ok = LIST_PUSH(*list, one.devices.items[i]);
        }
        free(one.devices.items);
    }
    return ok || FAIL_MEMORY(error);
}

bool device_find_here(DeviceInfo *device, Error *error)
{
    const int64_t timeout_ns = 60 * NS_PER_SECOND;
    DeviceList list = {0};
    bool ok = device->handle || device_list_here(&list, timeout_ns, NULL, &(bool){false}, error);
    if (ok && !device->handle)
        ok = device_take_handles(device, &list, error);
    free(list.items);
    return ok;
}

bool device_take_handles(DeviceInfo *device, const DeviceList *here, Error *error)
{
    for (const DeviceInfo *own = here->items; own < here->items + here->count; own++) {
        if (device_key(own) == device_key(device)) {
            device->platform_handle = own->platform_handle;
            device->handle = own->handle;
            return true;
        }
    }
    return FAIL(error, STATUS_DEVICE, "its driver no longer lists it");
}
