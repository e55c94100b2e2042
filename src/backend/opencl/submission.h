// One unit's way through a command queue: write its tiles, run its kernels, read its sums back.
// Each step waits on the event of the one before, and the host waits on none.
#pragma once

#include "backend/backend.h"
#include "backend/opencl/photon_stage.h"

// On the device. The queue is in order, so all units share them.
typedef struct {
    cl_mem tiles, result, merged;
    size_t sums, tile_count, merged_bytes;
} UnitBuffers;

// All zeroes is an idle one.
typedef struct {
    Staging result, tiles, plan;
    // The write, each batch's first and last kernel, the checksum, and the read. A launch of the
    // photon stage is a batch of its own.
    LIST(cl_event) events;
    int64_t submitted_ns, seen_running_ns;
    uint64_t expected_samples;
    uint32_t expected_photon_items;
    size_t batches_seen_done;
    // Called as the batches of a long unit go by, since the device is then not silent.
    void (*heartbeat)(void *context);
    void *context;
} Submission;

// Has results of up to `sums` read into the caller's memory. Does nothing if that is NULL or too
// small, or if they already have a place.
bool submission_use_room(Submission *submission, const DeviceContext *device, size_t sums,
                         uint8_t *room, size_t room_bytes, Error *error);

// Grows what is too small for a unit of this size.
bool submission_reserve(Submission *submission, UnitBuffers *buffers, const DeviceContext *device,
                        size_t sums, size_t tile_count, Error *error);

// What renders a unit.
typedef struct {
    const DeviceContext *device;
    const DeviceScene *scene;
    Pipeline *pipeline;
    PhotonStage *photons; // It must be built if the unit uses photons.
    UnitBuffers *buffers;
} UnitKernels;

bool submission_launch(Submission *submission, const UnitKernels *kernels, const UnitOrder *order,
                       Error *error);

// Never waits. Succeeds with `done` only if every event did and the kernels ran in full.
// The unit cannot have started before `earliest_ns`.
bool submission_poll(Submission *submission, int64_t earliest_ns, bool *done, UnitResult *result,
                     Error *error);

// The queue must have drained.
void submission_free(Submission *submission, const DeviceContext *device);
void unit_buffers_free(UnitBuffers *buffers);
