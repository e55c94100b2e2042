#include "base/chunked_array.h"

#include <stdatomic.h>
#include <string.h>

#include "base/thread.h"

#define READ_SLICE_BYTES (MEBIBYTE / 2)

struct ChunkBlock {
    atomic_size_t references; // One for each chunk of each array.
    uint8_t *memory;
};

// Takes over `memory`, which may be NULL after a failure.
static ChunkBlock *block_create(void *memory, size_t references)
{
    ChunkBlock *block = memory ? NEW(ChunkBlock) : NULL;
    if (!block) {
        free(memory);
        return NULL;
    }
    atomic_init(&block->references, references);
    block->memory = memory;
    return block;
}

// How many of the chunks, from the first on, lie in one block.
static size_t count_in_block(const Chunk *chunks, size_t count)
{
    size_t same = 1;
    while (same < count && chunks[same].block == chunks->block)
        same++;
    return same;
}

static void release_chunks(const Chunk *chunks, size_t first, size_t end)
{
    while (first < end) {
        ChunkBlock *block = chunks[first].block;
        size_t references = count_in_block(&chunks[first], end - first);
        first += references;
        if (atomic_fetch_sub(&block->references, references) == references) {
            free(block->memory); // NOLINT(clang-analyzer-unix.Malloc): the count guards it
            free(block);
        }
    }
}

static uint64_t begin_draft(ChunkedArray *array)
{
    static _Atomic uint64_t last_serial;
    if (!array->draft_serial)
        array->draft_serial = ++last_serial;
    return array->draft_serial;
}

static size_t items_per_chunk(const ChunkedArray *array)
{
    return (size_t)1 << chunk_items_log2(array->item_bytes);
}

static size_t chunk_bytes(const ChunkedArray *array, size_t chunk)
{
    return chunked_offset(array, chunk + 1) - chunked_offset(array, chunk);
}

typedef struct {
    const ChunkedArray *array;
    size_t offset, bytes;
    uint8_t *destination;
} Reading;

static void read_slice(void *context, size_t slice)
{
    const Reading *all = context;
    size_t stride = items_per_chunk(all->array) * all->array->item_bytes;
    size_t end = MIN_OF((slice + 1) * READ_SLICE_BYTES, all->bytes);
    for (size_t done = slice * READ_SLICE_BYTES, taken; done < end; done += taken) {
        size_t within = (all->offset + done) % stride;
        taken = MIN_OF(stride - within, end - done);
        memcpy(all->destination + done,
               all->array->chunks.items[(all->offset + done) / stride].data + within, taken);
    }
}

void chunked_read(const ChunkedArray *array, size_t offset, size_t bytes, uint8_t *destination)
{
    Reading all = {.array = array, .offset = offset, .bytes = bytes, .destination = destination};
    parallel_for(divide_up(bytes, READ_SLICE_BYTES), read_slice, &all);
}

// Gives the array `count` items. Those from the chunk `first` on are in `memory`, which it takes.
static bool set_tail(ChunkedArray *array, size_t first, void *memory, size_t count)
{
    size_t end = divide_up(count, items_per_chunk(array));
    if (!memory || !LIST_RESERVE(array->chunks, end)) {
        free(memory);
        return false;
    }
    ChunkBlock *block = NULL;
    if (first == end) {
        free(memory);
    } else {
        block = block_create(memory, end - first);
        if (!block)
            return false;
    }
    release_chunks(array->chunks.items, first, array->chunks.count);
    uint64_t serial = begin_draft(array);
    size_t stride = items_per_chunk(array) * array->item_bytes;
    for (size_t i = first; block && i < end; i++)
        array->chunks.items[i] =
            (Chunk){.data = block->memory + (i - first) * stride, .block = block, .serial = serial};
    array->chunks.count = end;
    array->count = count;
    array->bytes = count * array->item_bytes;
    array->data = block && first == 0 ? block->memory : NULL;
    array->snapshot_count = MIN_OF(array->snapshot_count, count);
    return true;
}

bool chunked_resize(ChunkedArray *array, size_t count)
{
    if (count == array->count)
        return true;
    size_t kept = MIN_OF(count, array->count);
    size_t first = kept / items_per_chunk(array);
    size_t start = first * items_per_chunk(array);
    void *memory = memory_zeroed(count - start, array->item_bytes);
    if (memory && kept > start)
        memcpy(memory, array->chunks.items[first].data, (kept - start) * array->item_bytes);
    return set_tail(array, first, memory, count);
}

void *chunked_edit(ChunkedArray *array, size_t index)
{
    size_t place = index >> chunk_items_log2(array->item_bytes);
    Chunk *chunk = &array->chunks.items[place];
    if (chunk->serial != array->draft_serial) {
        ChunkBlock *block = block_create(memory_copy(chunk->data, chunk_bytes(array, place), 1), 1);
        if (!block)
            return NULL;
        release_chunks(chunk, 0, 1);
        *chunk = (Chunk){.data = block->memory, .block = block, .serial = begin_draft(array)};
        array->data = NULL;
    }
    return chunk->data + (index & (items_per_chunk(array) - 1)) * array->item_bytes;
}

bool chunked_write(ChunkedArray *array, size_t first, const void *items, size_t count,
                   bool *differs)
{
    const uint8_t *source = items;
    for (size_t end = first + count; first < end;) {
        size_t taken = MIN_OF(round_up(first + 1, items_per_chunk(array)), end) - first;
        size_t bytes = taken * array->item_bytes;
        // New items are not compared, since reading untouched memory costs a page fault more.
        if (first + taken > array->snapshot_count ||
            memcmp(chunked_item(array, first, array->item_bytes), source, bytes) != 0) {
            void *destination = chunked_edit(array, first);
            if (!destination)
                return false;
            memcpy(destination, source, bytes);
            if (differs)
                *differs = true;
        }
        first += taken;
        source += bytes;
    }
    return true;
}

bool chunked_append(ChunkedArray *array, void *items, size_t count)
{
    size_t first = array->count;
    if (first == 0 && count > 0)
        return set_tail(array, 0, items, count);
    bool ok = chunked_resize(array, first + count);
    ok = ok && chunked_write(array, first, items, count, NULL);
    free(items);
    return ok;
}

bool chunked_replace(ChunkedArray *array, void *items, size_t count)
{
    ChunkedArray fresh = {.item_bytes = array->item_bytes, .draft_serial = array->draft_serial};
    if (!set_tail(&fresh, 0, items, count)) {
        chunked_free(&fresh);
        return false;
    }
    bool differs = count != array->count;
    for (size_t i = 0; i < MIN_OF(fresh.chunks.count, array->chunks.count); i++) {
        const Chunk *old = &array->chunks.items[i];
        size_t bytes = chunk_bytes(&fresh, i);
        if (bytes == chunk_bytes(array, i) &&
            memcmp(old->data, fresh.chunks.items[i].data, bytes) == 0)
            fresh.chunks.items[i].serial = old->serial;
        else
            differs = true;
    }
    if (!differs)
        fresh.draft_serial = array->draft_serial;
    fresh.snapshot_count = MIN_OF(array->snapshot_count, count);
    chunked_free(array);
    *array = fresh;
    return true;
}

bool chunked_snapshot(ChunkedArray *snapshot, ChunkedArray *array)
{
    size_t count = array->chunks.count;
    Chunk *chunks = memory_copy(array->chunks.items, count, sizeof(Chunk));
    if (!chunks)
        return false;
    for (size_t first = 0; first < count;) {
        size_t references = count_in_block(&chunks[first], count - first);
        atomic_fetch_add(&chunks[first].block->references, references);
        first += references;
    }
    array->draft_serial = 0;
    array->snapshot_count = array->count;
    *snapshot = *array;
    snapshot->chunks.items = chunks;
    snapshot->chunks.capacity = count;
    return true;
}

void chunked_free(ChunkedArray *array)
{
    release_chunks(array->chunks.items, 0, array->chunks.count);
    free(array->chunks.items);
    *array = (ChunkedArray){.item_bytes = array->item_bytes};
}
