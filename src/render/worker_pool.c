#include "render/worker_pool.h"

#include "base/text.h"

bool worker_is_ready(const Worker *worker)
{
    const Renderer *renderer = worker->renderer;
    return worker->status.health == HEALTH_OK && worker->status.enabled && renderer->scene.packed &&
           worker->loaded_scene == renderer->scene_number;
}

void worker_drop(Worker *worker, Health health, const char *reason)
{
    Renderer *renderer = worker->renderer;
    if (worker->status.health != HEALTH_OK)
        return;
    worker->status.health = health;
    worker->status.activity = NULL;
    text_copy(worker->status.reason, sizeof worker->status.reason, reason);
    static const char *const verdicts[] = {[HEALTH_FAILED] = "failed and is dropped",
                                           [HEALTH_HUNG] = "hung and is dropped",
                                           [HEALTH_SKIPPED] = "is skipped"};
    const DeviceInfo *info = &worker->status.info;
    notifier_warn(&renderer->options.notifier, "device %u (%s) %s: %s", info->index, info->name,
                  verdicts[health], reason);
    worker->deadline_ns = 0;
    if (renderer->frame.scheduler)
        sched_drop(renderer->frame.scheduler, worker->place);
    pool_update_members(renderer);
}

// Eyes keep their own devices for as long as both of those can work.
static bool eyes_are_tied(const Renderer *renderer)
{
    for (int eye = 0; eye < 2; eye++) {
        uint32_t tied = renderer->frame.job.eye_devices[eye];
        if (!tied || renderer->workers[tied - 1].status.health != HEALTH_OK ||
            !renderer->workers[tied - 1].status.enabled)
            return false;
    }
    return true;
}

void pool_update_members(Renderer *renderer)
{
    const Frame *frame = &renderer->frame;
    bool tied = frame->scheduler && !frame->job.tiles && eyes_are_tied(renderer);
    for (uint32_t place = 0; frame->scheduler && place < renderer->worker_count; place++) {
        bool left = frame->job.eye_devices[0] == place + 1,
             right = frame->job.eye_devices[1] == place + 1;
        const Worker *worker = &renderer->workers[place];
        if (!worker_is_ready(worker) || worker->behind || (tied && !left && !right))
            sched_retire(frame->scheduler, place);
        else
            sched_join(frame->scheduler, place, tied && left != right ? right : SCHED_ANY_GROUP);
    }
    monitor_notify(&renderer->monitor);
}

void pool_release_and_unlock(Renderer *renderer)
{
    bool last = --renderer->references == 0;
    monitor_notify(&renderer->monitor);
    monitor_unlock(&renderer->monitor);
    if (!last)
        return;
    monitor_destroy(&renderer->monitor);
    packed_scene_release(renderer->scene.packed);
    timeline_release(renderer->options.timeline);
    free(renderer->workers);
    free(renderer->paces);
    free(renderer);
}
