// A hash table from three numbers to an index. All zeroes is an empty one; free `slots`.
#pragma once

#include "base/memory.h"

typedef struct {
    uint32_t key[3];
    uint32_t index_plus_one;
} IndexSlot;

typedef struct {
    IndexSlot *slots;
    size_t count, capacity;
    uint64_t salt;
} IndexMap;

// Gives the key's index. For a new key it stores the one that `*index` holds. False without memory.
bool index_map_find_or_add(IndexMap *map, const uint32_t key[3], uint32_t *index);
