#include "base/pages.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/thread.h"

#define POPULATED_AT_ONCE (4 * MEBIBYTE)

void pages_prefer_huge(void *memory, size_t bytes)
{
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)memory % page_bytes;
    if (bytes > skipped)
        madvise((char *)memory + skipped, (bytes - skipped) / page_bytes * page_bytes,
                MADV_HUGEPAGE);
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
    size_t bytes;
} Stretch;

static void populate_part(void *context, size_t index)
{
    const Stretch *all = context;
    size_t first = index * POPULATED_AT_ONCE;
    memset(all->memory + first, 0, MIN_OF(POPULATED_AT_ONCE, all->bytes - first));
}

void pages_populate(void *memory, size_t bytes)
{
    if (bytes >= POPULATED_AT_ONCE)
        pages_prefer_huge(memory, bytes);
    parallel_for(divide_up(bytes, POPULATED_AT_ONCE), populate_part, &(Stretch){memory, bytes});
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
