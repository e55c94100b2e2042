// Memory straight from the system.
#pragma once

#include "base/error.h"
#include "base/memory.h"

// Advice for memory that has not been touched yet. It may have no effect.
void pages_prefer_huge(void *memory, size_t bytes);

// Zeroed, on huge pages where there are any, and taken only when touched. NULL on failure.
void *pages_take(size_t bytes);

// Fills any memory with zeroes, on all cores, so that the system provides its pages now.
void pages_populate(void *memory, size_t bytes);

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
