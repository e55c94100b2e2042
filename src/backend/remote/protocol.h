// A device of another process: its driver's own, or an MPI rank. To the renderer it is one more
// backend, so it is given work, raced against and dropped like any other. Both processes are of one
// release on one kind of processor, so structs travel as they are.
#pragma once

#include "backend/backend.h"

typedef enum {
    ORDER_OPEN, // Afresh, whatever came before.
    ORDER_PREPARE,
    ORDER_LOAD,   // To a local process, the scene's outline follows. A rank has its own copy.
    ORDER_DATA,   // With the bytes that REPLY_FETCH asked for.
    ORDER_SUBMIT, // With the unit's tiles.
    ORDER_FINISH
} OrderKind;

typedef struct {
    OrderKind kind;
    int64_t attempt;      // Tells the replies to this opening from those to an earlier one.
    BackendParams params; // As exported.
    Pose pose;
    uint32_t features;
    unsigned slot;
    UnitOrder unit;
} Order;

typedef enum {
    REPLY_ALIVE,
    REPLY_FETCH,
    REPLY_DONE,
    REPLY_RESULT, // With the unit's sums.
    REPLY_FAILED
} ReplyKind;

typedef struct {
    ReplyKind kind;
    int64_t attempt;
    Arithmetic arithmetic;
    Pace pace;
    UnitResult result; // A rank's times count back from the moment of sending.
    int section;
    size_t offset, bytes; // Of what is to be fetched; or the bytes of the sums.
    char activity[32];
    int64_t allowance_ns;
    Error error;
} Reply;

// What goes with a message lies in shared memory if there is any, and else follows the message.
// Each slot has an area there. A scene uses the first, as no unit is out while it is loaded.
enum { AREA_SCENE = 0 };

// Has the device read its results straight into the areas, if there are any.
void protocol_offer_areas(const Transport *transport, BackendParams *params);

// Has the system provide the areas' pages for payloads of this size, which is slow.
void protocol_populate_areas(const Transport *transport, size_t bytes);

typedef struct {
    unsigned area;
    const void *data;
    size_t bytes;
} Payload;

bool protocol_send(const Transport *transport, const void *message, size_t message_bytes,
                   Payload payload);

// After the message. `room` is used if need be. NULL on failure.
const void *protocol_receive_payload(const Transport *transport, unsigned area, size_t bytes,
                                     Buffer *room);

// Where to make a payload so that it need not be copied. NULL without memory.
void *protocol_payload_room(const Transport *transport, unsigned area, size_t bytes, Buffer *room);

// An outline is all of a packed scene but the bytes of its chunks, in one layout.
bool outline_send(const Transport *transport, const PackedScene *packed, Layout layout);

// Free it even on failure.
bool outline_receive(const Transport *transport, PackedScene *outline, Layout layout);
void outline_free(PackedScene *outline, Layout layout);

static inline UnitTimes unit_times_shifted(UnitTimes times, int64_t shift_ns)
{
    times.start_ns += shift_ns;
    times.kernels_end_ns += shift_ns;
    times.transfer_start_ns += shift_ns;
    times.end_ns += shift_ns;
    return times;
}
