// A hash table from three numbers to an index. All zeroes is an empty one.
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
    // Set this where keys start with small numbers. The first key for each then has a place of its
    // own, which spares a large table its cache misses.
    bool dense;
    LIST(IndexSlot) firsts;
} IndexMap;

// Gives the key's index. For a new key it stores the one that `*index` holds. False without memory.
bool index_map_find_or_add(IndexMap *map, const uint32_t key[3], uint32_t *index);

// Makes room for so many keys in all. False without memory.
bool index_map_reserve(IndexMap *map, size_t count);

// For a key that will soon be looked for: in a large table, that would wait for memory.
void index_map_prefetch(const IndexMap *map, const uint32_t key[3]);

void index_map_free(IndexMap *map);
