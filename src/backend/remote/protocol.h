// A device of another process. To the renderer it is one more backend, so it is given
// work, raced against and dropped like any other. Both processes run the same program on one kind
// of processor, so structs travel as they are.
#pragma once

#include "backend/backend.h"

typedef enum { ORDER_LOAD, ORDER_SUBMIT, ORDER_FINISH } OrderKind;

// A unit's tiles follow it.
typedef struct {
    OrderKind kind;
    Pose pose;
    uint32_t job_features;
    unsigned slot;
    UnitOrder unit;
} Order;

typedef enum { REPLY_ALIVE, REPLY_DONE, REPLY_RESULT, REPLY_FAILED } ReplyKind;

// A result's sums follow it. The first reply comes unasked, when the device is open.
typedef struct {
    ReplyKind kind;
    Arithmetic arithmetic;
    Pace pace;
    UnitTally tally;
    UnitTimes times; // Back from the moment of sending.
    size_t sum_count;
    int64_t allowance_ns;
    Error error;
} Reply;

static inline UnitTimes unit_times_shifted(UnitTimes times, int64_t shift_ns)
{
    times.start_ns += shift_ns;
    times.kernels_end_ns += shift_ns;
    times.transfer_start_ns += shift_ns;
    times.end_ns += shift_ns;
    return times;
}
