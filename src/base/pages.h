// Memory straight from the system.
#pragma once

#include "base/error.h"
#include "base/memory.h"

#define LEAST_HUGE_BYTES (4 * MEBIBYTE)

// Advice for memory that has not been touched yet: small pages cost several times as much to take
// and to give back. It does nothing for less than LEAST_HUGE_BYTES, nor where the system has none.
void pages_prefer_huge(void *memory, size_t bytes);

// Zeroed, on huge pages where there are any, and taken only when touched. NULL on failure.
void *pages_take(size_t bytes);

// Touches zeroed memory on all cores, so that the system provides its pages now.
void pages_populate(void *memory, size_t bytes);

// Has the system provide the pages of shared memory now, without changing it. It may have no
// effect.
void pages_populate_shared(void *memory, size_t bytes);

void pages_give_back(void *memory, size_t bytes);

// Memory that a child process can map by opening `path`.
typedef struct {
    uint8_t *memory;
    size_t bytes;
    int descriptor;
    char path[64];
} SharedPages;

// Free it even on failure.
bool shared_pages_create(SharedPages *pages, size_t bytes, Error *error);

void shared_pages_free(SharedPages *pages);
