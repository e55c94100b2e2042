// A packed scene in a device's memory.
#pragma once

#include "device/context.h"
#include "pack/pack.h"

// SCENE_PARAMETERS in the kernels: the pages and the header.
#define SCENE_ARGUMENT_COUNT (SCENE_MAX_PAGES + 1)

typedef struct {
    SceneHeader header;
    uint64_t bytes;
    uint64_t page_bytes; // Zero where one buffer holds it all.
    cl_mem pages[SCENE_MAX_PAGES];
    uint64_t capacity_bytes;
    PackedScene *held; // What is on the device, while it can be updated in place.
} DeviceScene;

// Works out the sizes. Fails with STATUS_UNSUITABLE, naming them, unless the device can hold the
// scene with `working_bytes` to spare.
bool device_scene_plan(DeviceScene *scene, const DeviceInfo *device, const PackedScene *packed,
                       Layout layout, uint64_t working_bytes, Error *error);

bool device_scene_upload(DeviceScene *scene, const DeviceContext *device, const PackedScene *packed,
                         Layout layout, Error *error);

// Sets a kernel's first SCENE_ARGUMENT_COUNT arguments.
bool device_scene_bind(const DeviceScene *scene, cl_kernel kernel, Error *error);

void device_scene_free(DeviceScene *scene);

// The build options that cl/lib/scene.cl needs.
typedef struct {
    char text[64];
} SceneDefines;

SceneDefines scene_defines(uint32_t features, uint64_t page_bytes);

// Whether this is another pose of the scene that it holds, and fits its buffer. Uploading then
// sends only what differs.
bool device_scene_can_update(const DeviceScene *scene, const PackedScene *packed, Layout layout);
