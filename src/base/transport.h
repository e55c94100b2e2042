// An ordered, reliable stream of messages to another process. One thread at a time may use each.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Transport Transport;

struct Transport {
    // Both return when the memory may be used again. A message has just the size that is asked for.
    void (*send)(const Transport *transport, const void *bytes, size_t size);
    void (*receive)(const Transport *transport, void *bytes, size_t size);
    // Never waits.
    bool (*has_message)(const Transport *transport);
};
