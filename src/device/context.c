#include "device/context.h"

#include "base/pages.h"
#include "base/text.h"

bool device_open(DeviceContext *device, const DeviceInfo *info, Error *error)
{
    *device = (DeviceContext){.info = *info};
    if (!device_find_here(&device->info, error))
        return false;
    info = &device->info;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)info->platform_handle, 0};
    cl_int code;
    device->context = clCreateContext(properties, 1, &info->handle, NULL, NULL, &code);
    if (!opencl_check(code, "clCreateContext", error))
        return false;
    device->queue =
        clCreateCommandQueue(device->context, info->handle, CL_QUEUE_PROFILING_ENABLE, &code);
    return opencl_check(code, "clCreateCommandQueue", error);
}

void device_close(DeviceContext *device)
{
    if (device->queue)
        clReleaseCommandQueue(device->queue);
    if (device->context)
        clReleaseContext(device->context);
    device->queue = NULL;
    device->context = NULL;
}

static bool check_allocation(cl_int code, size_t bytes, Error *error)
{
    if (opencl_check(code, "clCreateBuffer", error))
        return true;
    error_locate(error, "allocating %s", text_bytes(bytes).text);
    return false;
}

cl_mem device_create_buffer(const DeviceContext *device, cl_mem_flags flags, size_t bytes,
                            Error *error)
{
    cl_int code;
    cl_mem buffer = clCreateBuffer(device->context, flags, bytes, NULL, &code);
    return check_allocation(code, bytes, error) ? buffer : NULL;
}

// NVIDIA's driver would move one with CL_MEM_ALLOC_HOST_PTR to the device for each kernel.
cl_mem device_create_host_buffer(const DeviceContext *device, size_t bytes, Error *error)
{
    if (!device->info.places_buffers)
        return device_create_buffer(device, CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, bytes, error);
    const cl_bitfield location_host = 1;
    cl_mem (*create)(cl_context, cl_mem_flags, cl_bitfield, size_t, void *, cl_int *);
    void *address =
        clGetExtensionFunctionAddressForPlatform(device->info.platform_handle, "clCreateBufferNV");
    memcpy(&create, &address, sizeof create);
    cl_int code = CL_INVALID_OPERATION;
    cl_mem buffer =
        create ? create(device->context, CL_MEM_READ_ONLY, location_host, bytes, NULL, &code)
               : NULL;
    if (opencl_check(code, "clCreateBufferNV", error))
        return buffer;
    error_locate(error, "allocating %s on the host", text_bytes(bytes).text);
    return NULL;
}

bool device_prefer_huge_pages(const DeviceContext *device, cl_mem buffer, size_t bytes,
                              Error *error)
{
    if (device->info.type != DEVICE_CPU)
        return true;
    cl_int code;
    void *memory =
        clEnqueueMapBuffer(device->queue, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes,
                           0, NULL, NULL, &code);
    if (!opencl_check(code, "clEnqueueMapBuffer", error))
        return false;
    pages_prefer_huge(memory, bytes);
    return OPENCL_CALL(error, clEnqueueUnmapMemObject, device->queue, buffer, memory, 0, NULL,
                       NULL);
}

cl_kernel device_create_kernel(cl_program program, const char *name, Error *error)
{
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, name, &code);
    return opencl_check(code, "clCreateKernel", error) ? kernel : NULL;
}

void device_release_buffer(cl_mem *buffer)
{
    if (*buffer)
        clReleaseMemObject(*buffer);
    *buffer = NULL;
}

void device_release_kernel(cl_kernel *kernel)
{
    if (*kernel)
        clReleaseKernel(*kernel);
    *kernel = NULL;
}

void device_release_program(cl_program *program)
{
    if (*program)
        clReleaseProgram(*program);
    *program = NULL;
}

void device_release_event(cl_event *event)
{
    if (*event)
        clReleaseEvent(*event);
    *event = NULL;
}

bool staging_create(Staging *staging, const DeviceContext *device, size_t bytes, void *memory,
                    Error *error)
{
    cl_int code;
    cl_mem_flags source = memory ? CL_MEM_USE_HOST_PTR : CL_MEM_ALLOC_HOST_PTR;
    *staging = (Staging){.buffer = clCreateBuffer(device->context, source, bytes, memory, &code)};
    if (!check_allocation(code, bytes, error))
        return false;
    staging->memory =
        clEnqueueMapBuffer(device->queue, staging->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           bytes, 0, NULL, NULL, &code);
    staging->bytes = code == CL_SUCCESS ? bytes : 0;
    return opencl_check(code, "clEnqueueMapBuffer", error);
}

void staging_free(Staging *staging, const DeviceContext *device)
{
    if (staging->bytes)
        clEnqueueUnmapMemObject(device->queue, staging->buffer, staging->memory, 0, NULL, NULL);
    device_release_buffer(&staging->buffer);
    *staging = (Staging){0};
}

bool event_poll(cl_event event, bool *complete, Error *error)
{
    cl_int status;
    if (!OPENCL_CALL(error, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                     &status, NULL))
        return false;
    *complete = status == CL_COMPLETE;
    return status >= 0 || opencl_check(status, "a command", error);
}

bool event_times(cl_event event, EventTimes *times)
{
    const cl_profiling_info names[] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
                                       CL_PROFILING_COMMAND_END};
    cl_ulong values[3];
    for (int i = 0; i < 3; i++)
        if (clGetEventProfilingInfo(event, names[i], sizeof values[i], &values[i], NULL) !=
                CL_SUCCESS ||
            values[i] > INT64_MAX / 2)
            return false;
    *times = (EventTimes){(int64_t)values[0], (int64_t)values[1], (int64_t)values[2]};
    return true;
}
