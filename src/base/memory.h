// Overflow-checked allocation, growing arrays and byte buffers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define CLAMPED(value, low, high) MIN_OF(MAX_OF(value, low), high)
#define MEBIBYTE ((uint64_t)1 << 20)

// Zeroed memory for `count` items; NULL only on failure, also when `count` is 0.
void *memory_zeroed(size_t count, size_t item_bytes);
// The same with its pages already provided, for memory that all cores are about to fill together.
void *memory_populated(size_t count, size_t item_bytes);
#define NEW_ARRAY(type, count) ((type *)memory_zeroed(count, sizeof(type)))
#define NEW(type) NEW_ARRAY(type, 1)

// A copy of `count` items, or NULL on failure.
void *memory_copy(const void *items, size_t count, size_t item_bytes);

// Makes room for `needed` items behind the pointer at `items_address`; it is kept on failure.
bool memory_reserve(void *items_address, size_t *capacity, size_t needed, size_t item_bytes);

// A growing array. All zeroes is an empty one; free `items` to release it.
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }
#define LIST_RESERVE(list, needed)                                                                 \
    memory_reserve(&(list).items, &(list).capacity, needed, sizeof(__typeof__(*(list).items)))
// Makes it a copy of another, and tells whether there was memory for that.
#define LIST_ASSIGN(list, source)                                                                  \
    (LIST_RESERVE(list, (source).count) &&                                                         \
     (((list).count = (source).count) == 0 ||                                                      \
      memcpy((list).items, (source).items, (source).count * sizeof(__typeof__(*(list).items)))))
// Appends a value and tells whether there was memory for it.
#define LIST_PUSH(list, ...)                                                                       \
    (LIST_RESERVE(list, (list).count + 1) && ((list).items[(list).count++] = (__VA_ARGS__), true))

typedef struct {
    const uint8_t *data;
    size_t size;
} ByteView;

// Owned bytes, always followed by a zero so that text can be used as a string. After a failed
// append `failed` stays set, so a writer checks once at the end.
typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} Buffer;

void buffer_append(Buffer *buffer, const void *bytes, size_t size);
void buffer_append_text(Buffer *buffer, const char *text);
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_free(Buffer *buffer);

static inline ByteView buffer_view(const Buffer *buffer)
{
    return (ByteView){buffer->data, buffer->size};
}

static inline const char *buffer_text(const Buffer *buffer)
{
    return buffer->data ? (const char *)buffer->data : "";
}

// Stricter than equality of floats, which does no harm in telling what has changed.
static inline bool is_same_bytes(const void *first, const void *second, size_t bytes)
{
    return bytes == 0 || memcmp(first, second, bytes) == 0;
}
#define IS_SAME(first, second) is_same_bytes(&(first), &(second), sizeof(first))

// Ascending. None may be NaN.
void sort_doubles(double *values, size_t count);

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return divide_up(value, multiple) * multiple;
}
