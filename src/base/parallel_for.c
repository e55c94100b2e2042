// Loops on all cores. The caller always works on its own loop, so none depends on a helper.
#include <stdatomic.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"

#define MOST_HELPERS 63
#define LEAST_SLICE_ITEMS 32768
// Starting threads costs as much as a short loop, so helpers stay for the next one.
#define LINGERING_NS (100 * NS_PER_MS)

typedef struct Loop Loop;
struct Loop {
    void (*body)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
    size_t helpers, most_helpers; // The first are in it now.
    bool gives_way;
    pthread_cond_t deserted;
    Loop *older;
};

static struct {
    Monitor monitor;
    Loop *newest;
    size_t helpers, idle;
    atomic_size_t pressing; // Loops so far that do not give way.
} pool;

static _Thread_local unsigned core_limit;

// Also in a forked child, which has none of the threads.
static void empty_pool(void)
{
    monitor_init(&pool.monitor);
    pool.newest = NULL;
    pool.helpers = pool.idle = 0;
}

static void create_pool(void)
{
    empty_pool();
    pthread_atfork(NULL, NULL, empty_pool);
}

static void work_on(Loop *loop)
{
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->body(loop->context, index);
}

static void help_with(Loop *loop, size_t pressing)
{
    while (!loop->gives_way || atomic_load(&pool.pressing) == pressing) {
        size_t index = atomic_fetch_add(&loop->next, 1);
        if (index >= loop->count)
            return;
        loop->body(loop->context, index);
    }
}

// The newest first: a short loop that a device waits for should not queue behind a long one.
static Loop *unfinished_loop(void)
{
    Loop *best = NULL;
    for (Loop *loop = pool.newest; loop; loop = loop->older)
        if (atomic_load(&loop->next) < loop->count && loop->helpers < loop->most_helpers &&
            (!best || (best->gives_way && !loop->gives_way)))
            best = loop;
    return best;
}

static void *help(void *unused)
{
    monitor_lock(&pool.monitor);
    for (int64_t leaving_ns = clock_now_ns() + LINGERING_NS;;) {
        Loop *loop = unfinished_loop();
        if (!loop && clock_now_ns() >= leaving_ns)
            break;
        if (!loop) {
            monitor_wait_until(&pool.monitor, leaving_ns);
            continue;
        }
        pool.idle--;
        loop->helpers++;
        size_t pressing = pool.pressing;
        monitor_unlock(&pool.monitor);
        help_with(loop, pressing);
        monitor_lock(&pool.monitor);
        pool.idle++;
        if (!--loop->helpers)
            pthread_cond_signal(&loop->deserted);
        leaving_ns = clock_now_ns() + LINGERING_NS;
    }
    pool.idle--;
    pool.helpers--;
    monitor_unlock(&pool.monitor);
    return unused;
}

static void call_helpers(Loop *loop, size_t cores)
{
    size_t wanted = loop->most_helpers, most = MIN_OF(2 * cores, MOST_HELPERS);
    monitor_lock(&pool.monitor);
    loop->older = pool.newest;
    pool.newest = loop;
    pool.pressing += !loop->gives_way;
    if (wanted >= pool.idle)
        monitor_notify(&pool.monitor);
    for (size_t i = 0; i < wanted && wanted < pool.idle; i++)
        pthread_cond_signal(&pool.monitor.changed);
    pthread_t thread;
    while (pool.idle < wanted && pool.helpers < most && thread_start(&thread, help, NULL)) {
        pthread_detach(thread);
        pool.helpers++;
        pool.idle++;
    }
    monitor_unlock(&pool.monitor);
}

static void await_helpers(Loop *loop)
{
    monitor_lock(&pool.monitor);
    Loop **link = &pool.newest;
    while (*link != loop)
        link = &(*link)->older;
    *link = loop->older;
    while (loop->helpers)
        pthread_cond_wait(&loop->deserted, &pool.monitor.mutex);
    monitor_unlock(&pool.monitor);
    pthread_cond_destroy(&loop->deserted);
}

void parallel_limit(unsigned cores)
{
    core_limit = cores;
}

void parallel_for(size_t count, void (*body)(void *context, size_t index), void *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    Loop loop = {.body = body,
                 .context = context,
                 .count = count,
                 .gives_way = core_limit != 0,
                 .deserted = PTHREAD_COND_INITIALIZER};
    size_t cores = count > 1 ? thread_core_count() : 1;
    loop.most_helpers =
        MIN_OF(core_limit ? MIN_OF(core_limit, cores) : cores, MAX_OF(count, 1)) - 1;
    if (!loop.most_helpers) {
        work_on(&loop);
        return;
    }
    pthread_once(&once, create_pool);
    call_helpers(&loop, cores);
    work_on(&loop);
    await_helpers(&loop);
}

typedef struct {
    void (*body)(void *context, Slice slice);
    void *context;
    size_t items, slices;
} Slicing;

static void run_slice(void *context, size_t index)
{
    const Slicing *all = context;
    all->body(all->context, (Slice){.index = index,
                                    .first = all->items * index / all->slices,
                                    .end = all->items * (index + 1) / all->slices});
}

size_t parallel_slices(size_t count, void (*body)(void *context, Slice slice), void *context)
{
    Slicing all = {.body = body,
                   .context = context,
                   .items = count,
                   .slices = CLAMPED(count / LEAST_SLICE_ITEMS, 1, MOST_SLICES)};
    parallel_for(all.slices, run_slice, &all);
    return all.slices;
}
