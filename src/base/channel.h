// A child process that lives as long as its parent has a use for it, and the transport between
// them.
#pragma once

#include "base/process.h"
#include "base/transport.h"

typedef struct {
    Transport transport;
    Cancellation cancellation; // Fails a transfer that is stuck.
    int socket, process;       // The process at the other end.
    size_t shared_bytes;
} Channel;

// Starts `arguments[0]` with `variables` ("NAME=VALUE", then NULL) set. It shares standard error,
// and memory if the system allows that. NULL on failure.
Channel *channel_spawn(const char *const *arguments, const char *const *variables,
                       size_t shared_bytes, Error *error);

// Gives the child this long to end by itself, and then kills it with all that it has started. Tells
// how it ended: PROCESS_CANCELLED if it was killed here. Takes NULL.
ProcessOutcome channel_close(Channel *channel, int64_t grace_ns);

// Kills the child, and closes the channel without waiting for that.
void channel_abandon(Channel *channel);

// For the child. Requests to stop are then left to the parent, which may have work to finish.
Channel channel_accept(void);

// For the child: waits until the parent has closed the channel or died, and soon after that ends
// this process with all that it has started.
_Noreturn void channel_follow_parent(const Channel *channel);
