#include "backend/opencl/submission.h"

#include "base/clock.h"

static size_t result_bytes(size_t sums)
{
    return sizeof(UnitTally) + sums * sizeof(uint64_t);
}

static bool reserve_staging(Staging *staging, const DeviceContext *device, size_t bytes,
                            Error *error)
{
    if (staging->bytes >= bytes)
        return true;
    staging_free(staging, device);
    return staging_create(staging, device, bytes, NULL, error);
}

bool submission_use_room(Submission *submission, const DeviceContext *device, size_t sums,
                         uint8_t *room, size_t room_bytes, Error *error)
{
    // A transfer must not reach beyond what is pinned, and a scene's pieces come through here too.
    size_t bytes = result_bytes(MAX_OF(sums, MOST_FETCHED_BYTES / sizeof(uint64_t)));
    if (!room || submission->result.buffer ||
        bytes > MIN_OF(room_bytes, device->info.max_buffer_bytes))
        return true;
    return staging_create(&submission->result, device, bytes, room, error);
}

// A buffer that a queued command still uses lives on until that is done.
static bool replace_buffer(cl_mem *buffer, const DeviceContext *device, size_t bytes, Error *error)
{
    device_release_buffer(buffer);
    *buffer = device_create_buffer(device, CL_MEM_READ_WRITE, bytes, error);
    return *buffer != NULL;
}

bool submission_reserve(Submission *submission, UnitBuffers *buffers, const DeviceContext *device,
                        size_t sums, size_t tile_count, Error *error)
{
    if (sums > buffers->sums) {
        buffers->sums = sums;
        if (!replace_buffer(&buffers->result, device, result_bytes(sums), error))
            return false;
    }
    if (!buffers->merged) {
        buffers->merged_bytes = sizeof(PhotonPlan);
        if (!replace_buffer(&buffers->merged, device, buffers->merged_bytes, error))
            return false;
    }
    if (tile_count > buffers->tile_count) {
        buffers->tile_count = 2 * tile_count;
        if (!replace_buffer(&buffers->tiles, device, buffers->tile_count * sizeof(Tile), error))
            return false;
    }
    return reserve_staging(&submission->result, device, result_bytes(buffers->sums), error) &&
           reserve_staging(&submission->tiles, device, buffers->tile_count * sizeof(Tile), error);
}

static void release_events(Submission *submission)
{
    while (submission->events.count)
        device_release_event(&submission->events.items[--submission->events.count]);
}

// Appends places for events, and returns the first. It is valid until the next call.
static cl_event *add_events(Submission *submission, size_t count, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (!LIST_PUSH(submission->events, NULL)) {
            error_set(error, STATUS_MEMORY, "out of memory");
            return NULL;
        }
    }
    return &submission->events.items[submission->events.count - count];
}

static bool write_tiles(Submission *submission, const UnitKernels *kernels, const UnitOrder *order,
                        Error *error)
{
    WorkRange range = order->unit.range;
    Tile *tiles = submission->tiles.memory;
    for (uint32_t i = 0; i < range.tile_count; i++)
        tiles[i] = tiling_tile(&order->tiling, range.first_tile + i);
    const cl_uint zero = 0;
    cl_command_queue queue = kernels->device->queue;
    cl_event *event = add_events(submission, 1, error);
    return event &&
           OPENCL_CALL(error, clEnqueueWriteBuffer, queue, kernels->buffers->tiles, CL_FALSE, 0,
                       MAX_OF(range.tile_count, 1) * sizeof(Tile), tiles, 0, NULL, event) &&
           OPENCL_CALL(error, clEnqueueFillBuffer, queue, kernels->buffers->result, &zero,
                       sizeof zero, 0, sizeof(UnitTally), 0, NULL, NULL);
}

static bool note_photon_launch(void *context, cl_event event, uint32_t items, Error *error)
{
    Submission *submission = context;
    cl_event *pair = add_events(submission, 2, error);
    if (!pair) {
        device_release_event(&event);
        return false;
    }
    pair[0] = event;
    if (!OPENCL_CALL(error, clRetainEvent, event))
        return false;
    pair[1] = event;
    submission->expected_photon_items += items;
    submission->heartbeat(submission->context);
    return true;
}

static bool enqueue_photons(Submission *submission, const UnitKernels *kernels,
                            const UnitOrder *order, Error *error)
{
    const DeviceContext *device = kernels->device;
    UnitBuffers *buffers = kernels->buffers;
    size_t bytes = sizeof(PhotonPlan) + (size_t)unit_pixel_count(order) *
                                            order->unit.range.sample_count * sizeof(cl_float4) *
                                            (1 + pass_count(order->constants.layers));
    if (bytes > buffers->merged_bytes) {
        buffers->merged_bytes = MAX_OF(MIN_OF(2 * bytes, device->info.max_buffer_bytes), bytes);
        if (!replace_buffer(&buffers->merged, device, buffers->merged_bytes, error))
            return false;
    }
    if (!reserve_staging(&submission->plan, device, sizeof(PhotonPlan), error))
        return false;
    *(PhotonPlan *)submission->plan.memory = order->photon_plan;
    PhotonOrder photons = {.unit = order,
                           .scene = kernels->scene,
                           .tiles = buffers->tiles,
                           .result = buffers->result,
                           .merged = buffers->merged,
                           .note_launch = note_photon_launch,
                           .context = submission};
    return OPENCL_CALL(error, clEnqueueWriteBuffer, device->queue, buffers->merged, CL_FALSE, 0,
                       sizeof(PhotonPlan), submission->plan.memory, 0, NULL, NULL) &&
           photon_stage_enqueue(kernels->photons, device, kernels->pipeline, &photons, error);
}

// A unit is one batch, unless a single tile is too much for a launch.
static bool enqueue_batches(Submission *submission, const UnitKernels *kernels,
                            const UnitOrder *order, Error *error)
{
    WorkRange range = order->unit.range;
    uint32_t pixels = unit_pixel_count(order);
    uint64_t launch_paths =
        (uint64_t)MIN_OF(1.5 * order->unit.launch_paths, kernels->pipeline->capacity);
    uint32_t batch_count = (uint32_t)divide_up(
        pixels, MAX_OF(launch_paths / MAX_OF((uint64_t)range.sample_count, 1), 1));
    BatchOrder batch = {
        .constants = &order->constants,
        .batch = {.first_sample = range.first_sample, .sample_count = range.sample_count},
        .tiles = kernels->buffers->tiles,
        .result = kernels->buffers->result,
        .merged = kernels->buffers->merged};
    for (uint32_t left = batch_count; left; left--) {
        batch.batch.first_pixel += batch.batch.pixel_count;
        // The static analyser loses track of the loop's condition.
        batch.batch.pixel_count = (pixels - batch.batch.first_pixel) / MAX_OF(left, 1);
        cl_event *pair = add_events(submission, 2, error);
        if (!pair || !pipeline_enqueue(kernels->pipeline, kernels->device, &batch, pair[-1],
                                       &pair[0], &pair[1], error))
            return false;
        // Some drivers run a kernel within the call that enqueues it.
        if (batch_count > 1)
            submission->heartbeat(submission->context);
    }
    return true;
}

static bool read_result(Submission *submission, const UnitKernels *kernels, const UnitOrder *order,
                        Error *error)
{
    const UnitBuffers *buffers = kernels->buffers;
    cl_command_queue queue = kernels->device->queue;
    cl_event *pair = add_events(submission, 2, error);
    return pair &&
           pipeline_enqueue_checksum(kernels->pipeline, kernels->device, order, buffers->tiles,
                                     buffers->result, pair[-1], &pair[0], error) &&
           OPENCL_CALL(error, clEnqueueReadBuffer, queue, buffers->result, CL_FALSE, 0,
                       result_bytes(unit_sum_count(order)), submission->result.memory, 1, &pair[0],
                       &pair[1]) &&
           OPENCL_CALL(error, clFlush, queue);
}

bool submission_launch(Submission *submission, const UnitKernels *kernels, const UnitOrder *order,
                       Error *error)
{
    WorkRange range = order->unit.range;
    release_events(submission);
    if (!submission_reserve(submission, kernels->buffers, kernels->device, unit_sum_count(order),
                            range.tile_count, error))
        return false;
    submission->expected_samples =
        tiling_pixel_count(&order->tiling, range.first_tile, range.tile_count) * range.sample_count;
    submission->expected_photon_items = 0;
    // So that a read that never happens cannot pass an older unit's result off as this one's.
    *(UnitTally *)submission->result.memory = (UnitTally){.samples = UINT32_MAX};
    submission->batches_seen_done = 0;
    submission->submitted_ns = submission->seen_running_ns = clock_now_ns();
    if (!write_tiles(submission, kernels, order, error))
        return false;
    if (order->constants.photon_use != PHOTONS_OFF &&
        !enqueue_photons(submission, kernels, order, error))
        return false;
    return enqueue_batches(submission, kernels, order, error) &&
           read_result(submission, kernels, order, error);
}

// Device clocks have no common origin, so the write's moment of queueing ties this one to the
// host's. Some drivers report zeroes or wrong units, so the result must fit what the host saw.
static bool read_device_times(const Submission *submission, int64_t now_ns, UnitTimes *times)
{
    const cl_event *events = submission->events.items;
    size_t last = submission->events.count - 1;
    EventTimes write, first = {0}, final = {0}, read;
    if (!event_times(events[0], &write) || !event_times(events[last], &read))
        return false;
    int64_t offset_ns = submission->submitted_ns - write.queued_ns;
    for (size_t i = 1; i + 1 < last; i += 2) {
        if (!event_times(events[i], &first) || !event_times(events[i + 1], &final))
            return false;
        times->start_ns = i == 1 ? first.start_ns + offset_ns : times->start_ns;
        times->longest_launch_ns = MAX_OF(times->longest_launch_ns, final.end_ns - first.start_ns);
    }
    times->kernels_end_ns = final.end_ns + offset_ns;
    times->transfer_start_ns = MAX_OF(read.start_ns, final.end_ns) + offset_ns;
    times->end_ns = MAX_OF(read.end_ns + offset_ns, times->transfer_start_ns);
    int64_t told_ns = times->end_ns - submission->submitted_ns;
    int64_t least_ns = (submission->seen_running_ns - submission->submitted_ns) / 4 - 5 * NS_PER_MS;
    return times->start_ns >= submission->submitted_ns - NS_PER_MS &&
           times->kernels_end_ns > times->start_ns && times->end_ns <= now_ns + NS_PER_MS &&
           told_ns >= least_ns;
}

static bool check_tally(const Submission *submission, const UnitTally *tally, Error *error)
{
    if (tally->cut_short)
        return FAIL(error, STATUS_DEVICE, "its driver cut a kernel's loops short");
    if (tally->photon_items != submission->expected_photon_items)
        return FAIL(error, STATUS_DEVICE, "a kernel was cut short: it did not finish its photons");
    return tally->samples == submission->expected_samples ||
           FAIL(error, STATUS_DEVICE, "a kernel was cut short: it did not finish its %llu samples",
                (unsigned long long)submission->expected_samples);
}

static bool watch_batches(Submission *submission, Error *error)
{
    bool done = false;
    size_t next = 2 + 2 * submission->batches_seen_done;
    if (next + 3 < submission->events.count &&
        !event_poll(submission->events.items[next], &done, error))
        return false;
    submission->batches_seen_done += done;
    if (done)
        submission->heartbeat(submission->context);
    return true;
}

bool submission_poll(Submission *submission, int64_t earliest_ns, bool *done, UnitResult *result,
                     Error *error)
{
    cl_event *read = &submission->events.items[submission->events.count - 1];
    int64_t asked_ns = clock_now_ns();
    if (!event_poll(*read, done, error))
        return false;
    if (!*done) {
        submission->seen_running_ns = asked_ns;
        return watch_batches(submission, error);
    }
    // Polling does not synchronise memory; this does, and returns at once. Some drivers report
    // success behind a failed command, so each event is asked too.
    if (!OPENCL_CALL(error, clWaitForEvents, 1, read))
        return false;
    for (cl_event *event = submission->events.items; event < read; event++)
        if (!event_poll(*event, &(bool){false}, error))
            return false;
    const UnitTally *tally = submission->result.memory;
    *result = (UnitResult){.tally = *tally, .sums = (const uint64_t *)(tally + 1)};
    int64_t now_ns = clock_now_ns(), start_ns = MAX_OF(submission->submitted_ns, earliest_ns);
    if (!read_device_times(submission, now_ns, &result->times))
        result->times =
            (UnitTimes){.start_ns = start_ns,
                        .kernels_end_ns = now_ns,
                        .transfer_start_ns = now_ns,
                        .end_ns = now_ns,
                        .longest_launch_ns = (now_ns - start_ns) /
                                             (int64_t)MAX_OF(submission->events.count / 2 - 1, 1)};
    release_events(submission);
    return check_tally(submission, &result->tally, error);
}

void submission_free(Submission *submission, const DeviceContext *device)
{
    release_events(submission);
    free(submission->events.items);
    staging_free(&submission->result, device);
    staging_free(&submission->tiles, device);
    staging_free(&submission->plan, device);
    *submission = (Submission){0};
}

void unit_buffers_free(UnitBuffers *buffers)
{
    device_release_buffer(&buffers->tiles);
    device_release_buffer(&buffers->result);
    device_release_buffer(&buffers->merged);
    *buffers = (UnitBuffers){0};
}
