#include "backend/backend.h"

#include "base/thread.h"
#include "shared/checksum.h"

// Few enough for all cores to share a GPU's result.
#define SUMS_PER_SLICE (MEBIBYTE / sizeof(uint64_t))
// A result comes from memory, and a processor's own prefetching stops at the end of each page.
#define PREFETCHED_SUMS 1024
#define SUMS_PER_LINE 8

Backend *backend_create(const BackendParams *params)
{
    if (params->device.remote || params->device.is_isolated)
        return remote_backend_create(params);
    return params->device.simulated_speed > 0 ? simulated_backend_create(params)
                                              : opencl_backend_create(params);
}

void backend_wait(Backend *backend, int64_t timeout_ns)
{
    if (backend->wait)
        backend->wait(backend, timeout_ns);
    else
        clock_sleep_ns(timeout_ns);
}

typedef struct {
    const uint64_t *sums;
    size_t count;
    _Atomic uint32_t low, high;
} Verification;

static void verify_slice(void *context, size_t slice)
{
    Verification *all = context;
    Checksum sum = {0};
    size_t end = MIN_OF((slice + 1) * SUMS_PER_SLICE, all->count);
    for (size_t i = slice * SUMS_PER_SLICE; i < end; i++) {
        if (i % SUMS_PER_LINE == 0)
            __builtin_prefetch(&all->sums[MIN_OF(i + PREFETCHED_SUMS, end - 1)], 0, 1);
        checksum_add(&sum, all->sums[i], i);
    }
    all->low += sum.low;
    all->high += sum.high;
}

bool unit_result_verify(const UnitOrder *order, const UnitResult *result, Error *error)
{
    if (!result->sums)
        return true;
    WorkRange range = order->unit.range;
    Checksum sum = {0};
    CHECKSUM_ADD_COUNTS(&sum, &result->tally, range.first_sample);
    for (uint32_t i = 0; i < range.tile_count; i++) {
        Tile tile = tiling_tile(&order->tiling, range.first_tile + i);
        CHECKSUM_ADD_TILE(&sum, &tile, i);
    }
    Verification all = {
        .sums = result->sums, .count = unit_sum_count(order), .low = sum.low, .high = sum.high};
    parallel_for(divide_up(all.count, SUMS_PER_SLICE), verify_slice, &all);
    return (all.low == result->tally.checksum[0] && all.high == result->tally.checksum[1]) ||
           FAIL(error, STATUS_DEVICE,
                "a result was damaged on its way: its checksum does not match");
}
