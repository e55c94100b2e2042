// A child process that reads a stream of bytes from PROCESS_RESULT_DESCRIPTOR.
#pragma once

#include "base/process.h"

// All zeroes has no child.
typedef struct {
    int child, input, errors;
} Feed;

bool feed_start(Feed *feed, const char *const *arguments, Error *error);

// False if the child reads no more; feed_finish tells why.
bool feed_write(const Feed *feed, ByteView bytes);

// Ends the stream, and waits. If the child has failed, the message is the start of its own.
bool feed_finish(Feed *feed, Error *error);
