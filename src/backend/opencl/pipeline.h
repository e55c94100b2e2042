// The kernels that render a batch of pixels, in either structure, and their working memory.
// A pipeline belongs to the thread of its device, and must be freed before that device is closed.
#pragma once

#include "backend/opencl/device_scene.h"
#include "device/program.h"

enum {
    STAGE_START,
    STAGE_TRACE,

    STAGE_SHADE,
    STAGE_SHADOW,

    STAGE_SUM,
    STAGE_COUNT
};

// All zeroes is an empty wavefront.
typedef struct {
    bool is_loop; // Then there is only the first kernel.
    SceneDefines defines;
    cl_program program;
    cl_kernel kernels[STAGE_COUNT];
    size_t group_sizes[STAGE_COUNT];
    cl_kernel checksum_kernel;
    size_t checksum_group_size;
    size_t grid_size;  // The most work-items of a launch.
    size_t path_bytes; // Of the wavefront's working memory.
    uint32_t capacity; // The most paths of a batch.
    uint32_t room;     // Those that `arrays` holds so far.
    cl_mem counters, arrays;
} Pipeline;

// The place of a kernel's argument, counted from the first after the scene's.
static inline cl_uint pipeline_argument(const Pipeline *pipeline, cl_uint index)
{
    return SCENE_ARGUMENT_COUNT + pipeline->defines.texel_pages + index;
}

// The least memory with which either structure works.
#define PIPELINE_LEAST_BYTES (2 * MEBIBYTE)

bool pipeline_is_cached(const Pipeline *pipeline, const DeviceContext *device,
                        SceneDefines defines);

// Does nothing if the kernels are already built with these defines.
bool pipeline_build(Pipeline *pipeline, const DeviceContext *device, SceneDefines defines,
                    const BuildPolicy *policy, Error *error);

// Takes up to `spare_bytes` of working memory, and points the kernels at the scene.
bool pipeline_attach(Pipeline *pipeline, const DeviceContext *device, const DeviceScene *scene,
                     uint64_t spare_bytes, uint32_t cpu_threads, Error *error);

typedef struct {
    const FrameConstants *constants;
    Batch batch;
    cl_mem tiles, result;
    cl_mem merged; // A PhotonPlan, and what the photon stage has left behind it.
} BatchOrder;

// Sets `first` and `last` to events of the batch's first and last kernel. `after` is optional.
bool pipeline_enqueue(Pipeline *pipeline, const DeviceContext *device, const BatchOrder *order,
                      cl_event after, cl_event *first, cl_event *last, Error *error);

// Sets `event` to that of the kernel that makes the checksum of a unit's result.
bool pipeline_enqueue_checksum(const Pipeline *pipeline, const DeviceContext *device,
                               const UnitOrder *order, cl_mem tiles, cl_mem result, cl_event after,
                               cl_event *event, Error *error);

// Releases the working memory only.
void pipeline_detach(Pipeline *pipeline);
void pipeline_free(Pipeline *pipeline);

// For a scene that has been updated in place.
bool pipeline_bind_scene(const Pipeline *pipeline, const DeviceScene *scene, Error *error);
