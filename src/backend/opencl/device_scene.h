// A packed scene in a device's memory. It keeps no reference to the scene: it remembers which
// chunks it holds, so any other version, earlier or later, costs only those that differ. One thread
// at a time may use it. All zeroes holds nothing.
#pragma once

#include "backend/backend.h"
#include "backend/opencl/texel_pages.h"

// SCENE_PARAMETERS in the kernels: the pages and the header. Any texel pages follow.
#define SCENE_ARGUMENT_COUNT (SCENE_MAX_PAGES + 1)

// The room that a section has.
typedef struct {
    uint64_t first_byte, bytes;
    LIST(uint64_t) serials; // Of the chunks that are there.
} SectionSlot;

typedef struct {
    SceneHeader header;
    uint64_t bytes;          // That the scene needs, without texel pages.
    uint64_t capacity_bytes; // With the room to grow.
    uint64_t free_from_byte; // No slot lies behind this.
    uint64_t page_bytes;     // Zero where one buffer holds it all.
    cl_mem pages[SCENE_MAX_PAGES];
    TexelPages texels;
    SectionSlot slots[SECTION_COUNT];
    uint64_t uploaded_bytes; // By the last upload.
} DeviceScene;

// Works out the sizes for a `scene` that holds nothing. Fails with STATUS_UNSUITABLE, naming them,
// unless the device can hold the scene with `working_bytes` to spare.
bool device_scene_plan(DeviceScene *scene, const DeviceInfo *device, const PackedScene *packed,
                       Layout layout, uint64_t working_bytes, Error *error);

// Between that and the upload: takes more spare room, as far as the device has it.
void device_scene_expect_growth(DeviceScene *scene, const DeviceInfo *device,
                                const PackedScene *packed, Layout layout, uint64_t working_bytes);

// Finds room for another version in the buffers that there are. If it cannot, free the scene.
bool device_scene_make_room(DeviceScene *scene, const PackedScene *packed, Layout layout);

// Sends what the device lacks of the version that was planned or given room, and waits for that.
// Kernels must then be bound again. After a failure, free the scene.
bool device_scene_upload(DeviceScene *scene, const DeviceContext *device, const PackedScene *packed,
                         Layout layout, SceneFetcher fetcher, Error *error);

// Sets a kernel's SCENE_PARAMETERS.
bool device_scene_bind(const DeviceScene *scene, cl_kernel kernel, Error *error);

void device_scene_free(DeviceScene *scene);

// The build options that cl/lib/scene.cl needs.
typedef struct {
    char text[96];
    bool is_paged;       // The scene is in more than one buffer.
    cl_uint texel_pages; // The arguments that kernels have after SCENE_ARGUMENT_COUNT.
} SceneDefines;

SceneDefines scene_defines(uint32_t features, uint64_t page_bytes);

// The same for a scene that has been planned.
SceneDefines device_scene_defines(const DeviceScene *scene, uint32_t features);
