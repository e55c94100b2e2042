// The thread that stops devices which have been silent for too long.
#include <stdio.h>

#include "base/text.h"
#include "render/worker_pool.h"

static void stop_silent_workers(Renderer *renderer)
{
    int64_t now_ns = pool_awake_ns(renderer);
    for (uint32_t place = 0; place < renderer->worker_count; place++) {
        Worker *worker = &renderer->workers[place];
        if (!worker->deadline_ns || now_ns < worker->deadline_ns)
            continue;
        char reason[128];
        snprintf(reason, sizeof reason, "it gave no sign for %s while %s",
                 text_duration(seconds_from_ns(worker->patience_ns)).text,
                 worker->status.activity ? worker->status.activity : "rendering");
        worker_fail(worker, HEALTH_HUNG, reason);
    }
}

static void *watchdog_run(void *argument)
{
    Renderer *renderer = argument;
    Watchdog *watchdog = &renderer->watchdog;
    monitor_lock(&watchdog->monitor);
    while (!watchdog->quitting) {
        monitor_wait_until(&watchdog->monitor, clock_now_ns() + STOPWATCH_TICK_NS);
        monitor_lock(&renderer->monitor);
        stop_silent_workers(renderer);
        monitor_unlock(&renderer->monitor);
    }
    monitor_unlock(&watchdog->monitor);
    return NULL;
}

bool watchdog_start(Renderer *renderer)
{
    monitor_init(&renderer->watchdog.monitor);
    if (thread_start(&renderer->watchdog.thread, watchdog_run, renderer))
        return true;
    monitor_destroy(&renderer->watchdog.monitor);
    return false;
}

void watchdog_stop(Renderer *renderer)
{
    Watchdog *watchdog = &renderer->watchdog;
    monitor_lock(&watchdog->monitor);
    watchdog->quitting = true;
    monitor_notify(&watchdog->monitor);
    monitor_unlock(&watchdog->monitor);
    pthread_join(watchdog->thread, NULL);
    monitor_destroy(&watchdog->monitor);
}
