// A count of the owners of memory that no longer changes. Safe from any thread.
#pragma once

#include <stdatomic.h>

#include "base/memory.h"

typedef struct {
    atomic_uint references;
    uint64_t serial;       // Never zero, and never used twice in a process.
    _Atomic uint64_t hash; // Of the content, kept here by whoever first needs it; else zero.
} Shared;

// With one reference. NULL without memory.
Shared *shared_create(void);

// Takes NULL.
void shared_retain(Shared *shared);

// Tells whether the caller was the last owner, and must free the content. NULL has only one.
bool shared_release(Shared *shared);
