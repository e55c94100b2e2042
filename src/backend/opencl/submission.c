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
    return staging_create(staging, device, bytes, error);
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

static bool reserve_events(Submission *submission, size_t count, Error *error)
{
    release_events(submission);
    while (submission->events.count < count)
        if (!LIST_PUSH(submission->events, NULL))
            return FAIL_MEMORY(error);
    return true;
}

bool submission_launch(Submission *submission, UnitBuffers *buffers, const DeviceContext *device,
                       Pipeline *pipeline, const UnitOrder *order, Error *error)
{
    WorkRange range = order->unit.range;
    uint32_t pixels = range.tile_count * order->tiling.tile_width * order->tiling.tile_height;
    // A unit is one batch, unless a single tile is too much for a launch.
    uint64_t launch_paths = (uint64_t)MIN_OF(1.5 * order->unit.launch_paths, pipeline->capacity);
    uint32_t batch_count = (uint32_t)divide_up(
        pixels, MAX_OF(launch_paths / MAX_OF((uint64_t)range.sample_count, 1), 1));
    size_t sums = unit_sum_count(order);
    if (!submission_reserve(submission, buffers, device, sums, range.tile_count, error) ||
        !reserve_events(submission, 3 + 2 * (size_t)batch_count, error))
        return false;
    Tile *tiles = submission->tiles.memory;
    for (uint32_t i = 0; i < range.tile_count; i++)
        tiles[i] = tiling_tile(&order->tiling, range.first_tile + i);
    submission->expected_samples =
        tiling_pixel_count(&order->tiling, range.first_tile, range.tile_count) * range.sample_count;
    // So that a read that never happens cannot pass an older unit's result off as this one's.
    *(UnitTally *)submission->result.memory = (UnitTally){.samples = UINT32_MAX};

    const cl_uint zero = 0;
    cl_event *event = submission->events.items;
    submission->batches_seen_done = 0;
    submission->submitted_ns = submission->seen_running_ns = clock_now_ns();
    if (!OPENCL_CALL(error, clEnqueueWriteBuffer, device->queue, buffers->tiles, CL_FALSE, 0,
                     range.tile_count * sizeof(Tile), tiles, 0, NULL, event) ||
        !OPENCL_CALL(error, clEnqueueFillBuffer, device->queue, buffers->result, &zero, sizeof zero,
                     0, sizeof(UnitTally), 0, NULL, NULL))
        return false;
    BatchOrder batch = {
        .constants = &order->constants,
        .batch = {.first_sample = range.first_sample, .sample_count = range.sample_count},
        .tiles = buffers->tiles,
        .result = buffers->result};
    for (uint32_t left = batch_count; left; left--, event += 2) {
        batch.batch.first_pixel += batch.batch.pixel_count;
        // The static analyser loses track of the loop's condition.
        batch.batch.pixel_count = (pixels - batch.batch.first_pixel) / MAX_OF(left, 1);
        if (!pipeline_enqueue(pipeline, device, &batch, event[0], &event[1], &event[2], error))
            return false;
        // Some drivers run a kernel within the call that enqueues it.
        if (batch_count > 1)
            submission->heartbeat(submission->context);
    }
    if (!pipeline_enqueue_checksum(pipeline, device, order, buffers->tiles, buffers->result,
                                   event[0], &event[1], error))
        return false;
    event++;
    return OPENCL_CALL(error, clEnqueueReadBuffer, device->queue, buffers->result, CL_FALSE, 0,
                       result_bytes(sums), submission->result.memory, 1, event, event + 1) &&
           OPENCL_CALL(error, clFlush, device->queue);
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
    *submission = (Submission){0};
}

void unit_buffers_free(UnitBuffers *buffers)
{
    device_release_buffer(&buffers->tiles);
    device_release_buffer(&buffers->result);
    *buffers = (UnitBuffers){0};
}
