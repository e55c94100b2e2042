// A device of another rank. To the first rank's renderer it is one more backend, so it is given
// work, raced against and dropped like any other. All ranks run the same program on one kind of
// processor, so structs travel as they are.
#pragma once

#include "backend/backend.h"
#include "cluster/link.h"

typedef enum { ORDER_LOAD, ORDER_SUBMIT, ORDER_FINISH } OrderKind;

// A unit's tiles follow it.
typedef struct {
    OrderKind kind;
    bool is_posed;
    double pose_seconds;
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

// For a device whose `remote` is a Link that outlives it.
Backend *remote_backend_create(const BackendParams *params);

typedef struct {
    Link link;
    BackendParams params;
    uint32_t features;
    // Gives a reference to the scene in this pose, or NULL.
    PackedScene *(*get_scene)(void *context, bool is_posed, double pose_seconds, Error *error);
    void *context;
} Server;

// A thread's function; the argument is its Server. It ends only if its device fails.
void *remote_serve(void *argument);
