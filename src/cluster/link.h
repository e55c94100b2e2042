// Messages between MPI ranks. Safe from any thread. Waits sleep, where MPI's own would spin.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/transport.h"

typedef struct {
    int rank, count;
    int host_rank, host_count; // Among the ranks on this host.
} Ranks;

// One side of a conversation.
typedef struct {
    int rank, channel;
} Link;

bool link_start(Ranks *ranks, Error *error);

// Other threads that still use links stop for good when they next do.
void link_end(void);

// Ends every rank without waiting for it.
void link_abort(int status);

// Both return when the memory may be used again. A message has just the size that is asked for.
void link_send(Link link, const void *bytes, size_t size);
void link_receive(Link link, void *bytes, size_t size);

// False if none comes in time. Time spent suspended does not count.
bool link_await_message(Link link, int64_t timeout_ns);

typedef struct {
    Transport transport;
    Link link;
} LinkTransport;

LinkTransport link_as_transport(Link link);
