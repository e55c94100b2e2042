// The machine's OpenCL devices.
#pragma once

#include "base/memory.h"
#include "base/transport.h"
#include "device/opencl.h"

typedef enum { DEVICE_GPU, DEVICE_CPU, DEVICE_ACCELERATOR, DEVICE_SIMULATOR } DeviceType;

typedef struct {
    uint32_t index;
    char id[64];       // Stable from run to run, and different for every device of the list.
    char hardware[64]; // Equal for one piece of hardware under several platforms.
    char name[160], platform[128], driver[256];
    DeviceType type;
    uint32_t platform_index, place; // The place is among its platform's devices.
    char library[512];              // Its driver's file; empty if only the ICD loader knows it.
    uint32_t compute_units, vector_width, max_group_size;
    uint32_t processors; // The compute units, counted in about the size of NVIDIA's and AMD's.
    uint64_t memory_bytes, max_buffer_bytes;
    bool is_isolated; // Its driver runs in a process of its own.
    bool takes_register_limit;
    bool places_buffers; // It has cl_nv_create_buffer.
    bool exact_divide;   // The driver has a quick, correctly rounded division and square root.
    bool has_fma;        // In hardware.
    bool is_too_old;     // Its OpenCL C is before 1.2.
    bool lacks_pci_domain;
    cl_platform_id platform_handle; // These two are NULL if it was listed in another process.
    cl_device_id handle;
    double simulated_speed;  // Samples a second; nonzero for a stand-in that only takes time.
    const Transport *remote; // For one of another process: the way to reach it.
} DeviceInfo;

typedef LIST(DeviceInfo) DeviceList;

// Whether it has processors of its own, apart from the host's cores.
static inline bool device_is_discrete(const DeviceInfo *device)
{
    return device->type == DEVICE_GPU || device->type == DEVICE_ACCELERATOR;
}

const char *device_type_name(DeviceType type);

// Lists the devices of all platforms, loading their drivers into this process. One that fails, or
// is silent for `timeout_ns`, gets a warning and does not hide the others; its thread is then left
// behind, and `*left_thread` set.
bool device_list_here(DeviceList *list, int64_t timeout_ns, const Notifier *notifier,
                      bool *left_thread, Error *error);

// The same for a device in every process that lists it.
uint32_t device_key(const DeviceInfo *device);

// Gives the device its handles in this process, unless it has them.
bool device_find_here(DeviceInfo *device, Error *error);

// The same from a list that this process has made.
bool device_take_handles(DeviceInfo *device, const DeviceList *here, Error *error);

// Fills `id` and `hardware` where the device tells its UUID or PCI address.
void device_identify(DeviceInfo *device, const char *extensions);

// Gives ids to the rest, and makes all of them distinct. It is for the whole machine's list.
void device_list_complete_ids(DeviceList *list);
