// One device's context and command queue, for use by one thread.
#pragma once

#include "device/catalog.h"

typedef struct {
    DeviceInfo info;
    cl_context context;
    cl_command_queue queue; // In order, with profiling.
} DeviceContext;

// Close it even on failure.
bool device_open(DeviceContext *device, const DeviceInfo *info, Error *error);
void device_close(DeviceContext *device);

// These return NULL on failure.
cl_mem device_create_buffer(const DeviceContext *device, cl_mem_flags flags, size_t bytes,
                            Error *error);
// A read-only one that stays in the host's memory, where kernels read it over the bus.
cl_mem device_create_host_buffer(const DeviceContext *device, size_t bytes, Error *error);
cl_kernel device_create_kernel(cl_program program, const char *name, Error *error);

// For a new buffer that is read at random. A CPU's is host memory, where small pages cost TLB
// misses.
bool device_prefer_huge_pages(const DeviceContext *device, cl_mem buffer, size_t bytes,
                              Error *error);

// These take NULL, and leave NULL behind. A release that fails changes nothing for the caller.
void device_release_buffer(cl_mem *buffer);
void device_release_kernel(cl_kernel *kernel);
void device_release_program(cl_program *program);
void device_release_event(cl_event *event);

#define SET_KERNEL_ARGUMENT(kernel, index, value, error)                                           \
    OPENCL_CALL(error, clSetKernelArg, kernel, index, sizeof(value), &(value))

static inline bool set_buffer_argument(cl_kernel kernel, cl_uint index, cl_mem buffer, Error *error)
{
    return OPENCL_CALL(error, clSetKernelArg, kernel, index, sizeof(cl_mem), &buffer);
}

// Page-locked host memory, which a transfer reaches without blocking or an extra copy.
typedef struct {
    cl_mem buffer;
    void *memory;
    size_t bytes;
} Staging;

// Pins the optional `memory`, or else memory that the driver provides.
bool staging_create(Staging *staging, const DeviceContext *device, size_t bytes, void *memory,
                    Error *error);

// No transfer may still be using it.
void staging_free(Staging *staging, const DeviceContext *device);

// Looks at an event without waiting. Fails if its command did.
bool event_poll(cl_event event, bool *complete, Error *error);

// Times on the device's own clock.
typedef struct {
    int64_t queued_ns, start_ns, end_ns;
} EventTimes;

// False where the driver does not tell.
bool event_times(cl_event event, EventTimes *times);
