// The kernels that run ahead of a unit's path tracing in a frame with photons, and the maps that
// the device holds. It belongs to the thread of its device. All zeroes has neither.
#pragma once

#include "backend/opencl/pipeline.h"

enum { PHOTON_TRACE, PHOTON_MERGE, PHOTON_KERNELS };

typedef struct {
    cl_program program;
    cl_kernel kernels[PHOTON_KERNELS];
    size_t group_sizes[PHOTON_KERNELS];
    uint32_t capacity; // The most light paths to hold, unless a single sample has more.
    uint32_t room;     // Those that the buffers hold so far.
    cl_mem photons, buckets;

    // What the maps are of, once the queue has run.
    FrameConstants constants;
    PhotonPlan plan;
    SampleSpan samples;
    uint32_t traced; // Of those samples' light paths.
} PhotonStage;

// To go with a pipeline that is built.
bool photon_stage_build(PhotonStage *stage, const DeviceContext *device, const Pipeline *pipeline,
                        const BuildPolicy *policy, Error *error);

// Launches each kernel without work and waits, as some drivers only compile then.
bool photon_stage_warm_up(PhotonStage *stage, const DeviceContext *device, const Pipeline *pipeline,
                          const DeviceScene *scene, Error *error);

// Releases the maps, and lets later ones take up to `spare_bytes`.
void photon_stage_reset(PhotonStage *stage, const DeviceInfo *device, uint64_t spare_bytes);

// For a scene that has changed.
void photon_stage_forget(PhotonStage *stage);

typedef struct {
    const UnitOrder *unit;
    const DeviceScene *scene;
    cl_mem tiles, result;
    cl_mem merged; // The plan, and room for the unit's merged radiance.
    // Called with each launch's event, which it takes over, and the number of its items.
    bool (*note_launch)(void *context, cl_event event, uint32_t items, Error *error);
    void *context;
} PhotonOrder;

bool photon_stage_enqueue(PhotonStage *stage, const DeviceContext *device, const Pipeline *pipeline,
                          const PhotonOrder *order, Error *error);

// Releases the kernels and the maps, and keeps the capacity.
void photon_stage_free(PhotonStage *stage);
