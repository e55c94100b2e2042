#include "base/index_map.h"

#include <string.h>
#define XXH_INLINE_ALL // For keys this short, a call takes longer than the hash.
#include <xxhash.h>

#include "base/clock.h"

static size_t home_of(const IndexMap *map, const uint32_t key[3])
{
    return XXH3_64bits_withSeed(key, sizeof map->slots->key, map->salt) & (map->capacity - 1);
}

static IndexSlot *find_slot(const IndexMap *map, const uint32_t key[3])
{
    size_t at = home_of(map, key);
    while (map->slots[at].index_plus_one &&
           memcmp(map->slots[at].key, key, sizeof map->slots->key) != 0)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

bool index_map_reserve(IndexMap *map, size_t count)
{
    size_t capacity = MAX_OF(map->capacity, 64);
    while (4 * count > 3 * capacity)
        capacity *= 2;
    if (capacity == map->capacity)
        return true;
    // The salt keeps a file from being made to collide. It changes no result.
    IndexMap larger = *map;
    larger.slots = NEW_ARRAY(IndexSlot, capacity);
    larger.capacity = capacity;
    larger.salt = map->salt ? map->salt : (uint64_t)clock_now_ns();
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].index_plus_one)
            *find_slot(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

bool index_map_find_or_add(IndexMap *map, const uint32_t key[3], uint32_t *index)
{
    while (map->dense && map->firsts.count <= key[0])
        if (!LIST_PUSH(map->firsts, (IndexSlot){0}))
            return false;
    IndexSlot *slot = map->dense ? &map->firsts.items[key[0]] : NULL;
    if (!slot || (slot->index_plus_one && memcmp(slot->key, key, sizeof slot->key) != 0)) {
        if (!index_map_reserve(map, map->count + 1))
            return false;
        slot = find_slot(map, key);
        map->count += !slot->index_plus_one;
    }
    if (!slot->index_plus_one)
        *slot = (IndexSlot){.key = {key[0], key[1], key[2]}, .index_plus_one = *index + 1};
    *index = slot->index_plus_one - 1;
    return true;
}

void index_map_prefetch(const IndexMap *map, const uint32_t key[3])
{
    if (map->capacity)
        __builtin_prefetch(&map->slots[home_of(map, key)]);
}

void index_map_free(IndexMap *map)
{
    free(map->slots);
    free(map->firsts.items);
}
