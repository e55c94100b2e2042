// An ordered, reliable stream of messages to another process. One thread at a time may use each.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Asked during waits, to end them early. All zeroes never does.
typedef struct {
    bool (*is_set)(void *context);
    void *context;
} Cancellation;

static inline bool is_cancelled(Cancellation cancellation)
{
    return cancellation.is_set && cancellation.is_set(cancellation.context);
}

typedef struct Transport Transport;

struct Transport {
    // Both return when the memory may be used again. A message has just the size that is asked for.
    // After a failure the stream is of no more use.
    bool (*send)(const Transport *transport, const void *bytes, size_t size);
    bool (*receive)(const Transport *transport, void *bytes, size_t size);
    // Waits at most this long, and tells whether `receive` has something to say.
    bool (*await)(const Transport *transport, int64_t timeout_ns);
    bool is_local;   // The other process is on this machine, and has the same clock.
    uint8_t *shared; // Memory that both processes have, or NULL.
};
