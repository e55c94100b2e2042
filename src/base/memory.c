#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/pages.h"

void *memory_zeroed(size_t count, size_t item_bytes)
{
    void *memory = calloc(count ? count : 1, item_bytes);
    if (memory)
        pages_prefer_huge(memory, count * item_bytes);
    return memory;
}

void *memory_populated(size_t count, size_t item_bytes)
{
    void *memory = memory_zeroed(count, item_bytes);
    if (memory && count * item_bytes >= LEAST_HUGE_BYTES)
        pages_populate(memory, count * item_bytes);
    return memory;
}

void *memory_copy(const void *items, size_t count, size_t item_bytes)
{
    void *copy = memory_zeroed(count, item_bytes);
    if (copy && count)
        memcpy(copy, items, count * item_bytes);
    return copy;
}

bool memory_reserve(void *items_address, size_t *capacity, size_t needed, size_t item_bytes)
{
    if (needed <= *capacity)
        return true;
    size_t grown = MAX_OF(needed, *capacity + *capacity / 2 + 8);
    size_t bytes;
    if (__builtin_mul_overflow(grown, item_bytes, &bytes))
        return false;
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = realloc(items, bytes);
    if (!items)
        return false;
    pages_prefer_huge(items, bytes);
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}

static bool buffer_make_room(Buffer *buffer, size_t more)
{
    if (more >= SIZE_MAX - buffer->size ||
        !memory_reserve(&buffer->data, &buffer->capacity, buffer->size + more + 1, 1))
        buffer->failed = true;
    return !buffer->failed;
}

void buffer_append(Buffer *buffer, const void *bytes, size_t size)
{
    if (!buffer_make_room(buffer, size))
        return;
    if (size)
        memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    buffer->data[buffer->size] = 0;
}

void buffer_append_text(Buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        buffer->failed = true;
        return;
    }
    buffer_append(buffer, text, (size_t)length);
    free(text);
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}

static int compare_doubles(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

void sort_doubles(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
}
