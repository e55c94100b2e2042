// An array with cheap snapshots. They share its chunks, and a chunk is copied when it is first
// written after a snapshot. One thread at a time may change an array. A snapshot never changes, so
// any threads may read it, and it may outlive the array.
#pragma once

#include "base/memory.h"

#define CHUNK_BYTES_LOG2 15 // A chunk has at most this many, and a power of two of items.

typedef struct ChunkBlock ChunkBlock;

typedef struct {
    uint8_t *data;
    ChunkBlock *block; // The allocation that it lies in.
    // Never zero. In any two snapshots, chunks at one index with one serial have the same bytes.
    uint64_t serial;
} Chunk;

// Starts as CHUNKED_ARRAY_OF(type).
typedef struct {
    size_t item_bytes, count, bytes;
    // All items in one piece, or NULL. chunked_replace leaves it set, and other changes may not.
    void *data;
    LIST(Chunk) chunks;
    uint64_t draft_serial; // Of the chunks written since the last snapshot. Zero: no change.
    size_t snapshot_count; // The items from here on are new since then.
} ChunkedArray;

#define CHUNKED_ARRAY_OF(type) ((ChunkedArray){.item_bytes = sizeof(type)})

static inline unsigned chunk_items_log2(size_t item_bytes)
{
    return CHUNK_BYTES_LOG2 - (unsigned)(64 - __builtin_clzll(item_bytes - 1));
}

// `item_bytes` is the array's, given as a constant for speed.
static inline const void *chunked_item(const ChunkedArray *array, size_t index, size_t item_bytes)
{
    unsigned shift = chunk_items_log2(item_bytes);
    return array->chunks.items[index >> shift].data + (index & ((1U << shift) - 1)) * item_bytes;
}
#define CHUNKED_ITEM(array, type, index) ((const type *)chunked_item(array, index, sizeof(type)))

// Where a chunk starts among the array's bytes; for the one after the last, their end.
static inline size_t chunked_offset(const ChunkedArray *array, size_t chunk)
{
    return MIN_OF(chunk * array->item_bytes << chunk_items_log2(array->item_bytes), array->bytes);
}

static inline bool chunked_has_changed(const ChunkedArray *array)
{
    return array->draft_serial != 0;
}

// Items from such a place on have chunks of their own, so several threads may write them at once.
static inline bool chunked_is_new_from(const ChunkedArray *array, size_t first)
{
    return first >= array->snapshot_count;
}

// Copies out bytes that the array has, on all cores if they are many.
void chunked_read(const ChunkedArray *array, size_t offset, size_t bytes, uint8_t *destination);

// Without memory, the functions below give false or NULL, and leave the array fit to be freed.

// New items are zero.
bool chunked_resize(ChunkedArray *array, size_t count);

// One item, to be changed until the next snapshot or change of size.
void *chunked_edit(ChunkedArray *array, size_t index);

// Overwrites items, and leaves alone the chunks that already hold them. Sets the optional `differs`
// if there are others.
bool chunked_write(ChunkedArray *array, size_t first, const void *items, size_t count,
                   bool *differs);

// These take over `items`, which come from malloc, also when they fail.
bool chunked_append(ChunkedArray *array, void *items, size_t count);
// Chunks whose bytes stay the same keep their serials. Fails for NULL.
bool chunked_replace(ChunkedArray *array, void *items, size_t count);

bool chunked_snapshot(ChunkedArray *snapshot, ChunkedArray *array);

// Leaves it empty.
void chunked_free(ChunkedArray *array);
