// A child process that gets one order, and may outlive its parent.
#pragma once

#include "base/memory.h"

// Runs this very program with one argument. The order must fit into a pipe. Zero on failure.
int detached_start(const char *command, ByteView order);

// Never waits. Once it has ended, sets its exit status, or -1 for a crash.
bool detached_has_ended(int process, int *status);

// For the child.
bool detached_take_order(void *order, size_t bytes);

// Nobody watches the child, so it sets a deadline for itself, and can be interrupted.
void detached_end_within(unsigned seconds);
