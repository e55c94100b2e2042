#include "base/pages.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/thread.h"

#define HUGE_PAGE_BYTES (2 * MEBIBYTE)

// Whole pages of the allocation are advised, as a part of a mapping would keep realloc from moving
// it.
void pages_prefer_huge(void *memory, size_t bytes)
{
    if (bytes < LEAST_HUGE_BYTES)
        return;
    size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - before, before + bytes, MADV_HUGEPAGE);
}

void *pages_take(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    pages_prefer_huge(memory, bytes);
    return memory;
}

typedef struct {
    char *memory;
    size_t before, bytes; // The first is how much of its first huge page lies before it.
} Stretch;

// Threads that meet in one huge page would each clear one.
static void populate_part(void *context, size_t index)
{
    const Stretch *all = context;
    size_t first = MAX_OF(index * HUGE_PAGE_BYTES, all->before) - all->before;
    size_t end = MIN_OF((index + 1) * HUGE_PAGE_BYTES - all->before, all->bytes);
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    for (volatile char *byte = all->memory + first; byte < all->memory + end; byte += page_bytes)
        *byte = 0;
}

void pages_populate(void *memory, size_t bytes)
{
    Stretch all = {.memory = memory, .before = (uintptr_t)memory % HUGE_PAGE_BYTES, .bytes = bytes};
    parallel_for(divide_up(all.before + bytes, HUGE_PAGE_BYTES), populate_part, &all);
}

void pages_populate_shared(void *memory, size_t bytes)
{
    madvise(memory, bytes, MADV_POPULATE_WRITE);
}

void pages_give_back(void *memory, size_t bytes)
{
    munmap(memory, bytes);
}

bool shared_pages_create(SharedPages *pages, size_t bytes, Error *error)
{
    *pages = (SharedPages){.bytes = bytes, .descriptor = memfd_create("tessera", MFD_CLOEXEC)};
    void *memory = pages->descriptor >= 0 && ftruncate(pages->descriptor, (off_t)bytes) == 0
                       ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, pages->descriptor, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED)
        return FAIL_SYSTEM(error, errno, "cannot share memory with another process");
    pages->memory = memory;
    snprintf(pages->path, sizeof pages->path, "/proc/%d/fd/%d", (int)getpid(), pages->descriptor);
    return true;
}

void shared_pages_free(SharedPages *pages)
{
    if (pages->memory)
        munmap(pages->memory, pages->bytes);
    if (pages->descriptor >= 0)
        close(pages->descriptor);
}
