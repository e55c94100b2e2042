#include "render/worker_pool.h"

#include <string.h>

#include "base/text.h"

// A hang counts twice, as each costs a timeout.
#define MOST_FAULTS 4
#define MOST_FAULTS_BEFORE_ANY_WORK 2
// After working this long, a device's faults are forgotten.
#define RECOVERY_NS (600 * NS_PER_SECOND)

static bool is_willing(const Worker *worker)
{
    return worker->status.health == HEALTH_OK && !worker->is_stopped && worker->status.enabled;
}

bool worker_is_ready(const Worker *worker)
{
    const Renderer *renderer = worker->renderer;
    return is_willing(worker) && renderer->scene.packed &&
           worker->loaded_scene == renderer->scene_number;
}

bool worker_holds_stale_unit(const Worker *worker)
{
    return worker->units_in_flight && !pool_find_frame(worker->renderer, worker->oldest_frame);
}

static void leave_frame(Worker *worker)
{
    Renderer *renderer = worker->renderer;
    for (uint32_t turn = 0; turn <= renderer->queued_count; turn++) {
        Frame *frame = pool_frame(renderer, turn);
        if (frame->scheduler)
            sched_drop(frame->scheduler, worker->place);
        audit_release_checks(&frame->audit, worker->place);
    }
    pool_update_members(renderer);
}

static void warn_of(Worker *worker, const char *verdict, const char *reason)
{
    const DeviceInfo *info = &worker->status.info;
    text_copy(worker->status.reason, sizeof worker->status.reason, reason);
    notifier_warn(&worker->renderer->options.notifier, "device %u (%s) %s: %s", info->index,
                  info->name, verdict, reason);
}

void worker_drop(Worker *worker, Health health, const char *reason)
{
    static const char *const verdicts[] = {[HEALTH_FAILED] = "failed and is dropped",
                                           [HEALTH_HUNG] = "hung and is dropped",
                                           [HEALTH_SKIPPED] = "is skipped",
                                           [HEALTH_WRONG] = "is wrong and is dropped"};
    worker->deadline_ns = 0;
    if (worker->status.health != HEALTH_OK)
        return;
    worker->status.health = health;
    worker->status.activity = NULL;
    if (health != HEALTH_SKIPPED)
        worker->is_stopped = true;
    warn_of(worker, verdicts[health], reason);
    leave_frame(worker);
}

void worker_restart(Worker *worker)
{
    Renderer *renderer = worker->renderer;
    worker->is_stopped = true;
    worker->status.activity = "starting again";
    worker->status.restarts++;
    // Its thread may be stuck.
    worker->patience_ns = renderer->options.device_timeout_ns + 2 * NS_PER_SECOND;
    worker->deadline_ns = pool_awake_ns(renderer) + worker->patience_ns;
    leave_frame(worker);
}

void worker_fail(Worker *worker, Health health, const char *reason)
{
    const DeviceInfo *info = &worker->status.info;
    const char *activity = worker->status.activity;
    if (worker->working_since_ns && clock_now_ns() - worker->working_since_ns > RECOVERY_NS)
        worker->faults = 0;
    worker->faults += health == HEALTH_HUNG ? 2 : 1;
    worker->failed_in_build = activity && strncmp(activity, "building", strlen("building")) == 0;
    bool is_stuck =
        worker->is_stopped || (health == HEALTH_HUNG && !info->is_isolated && !info->remote);
    if (is_stuck || worker->status.health != HEALTH_OK ||
        worker->faults > (worker->has_worked ? MOST_FAULTS : MOST_FAULTS_BEFORE_ANY_WORK)) {
        worker_drop(worker, health, reason);
        return;
    }
    worker->status.recovering_from = health;
    warn_of(worker,
            health == HEALTH_HUNG ? "hung and is started again" : "failed and is started again",
            reason);
    worker_restart(worker);
}

Frame *pool_find_frame(Renderer *renderer, uint64_t number)
{
    for (uint32_t turn = 0; turn <= renderer->queued_count; turn++) {
        Frame *frame = pool_frame(renderer, turn);
        if (frame->scheduler && frame->number == number)
            return frame;
    }
    return NULL;
}

bool pool_note_frame_end(Renderer *renderer, Frame *frame)
{
    if (!frame->status.end_ns && frame->scheduler && !frame->merging &&
        sched_is_done(frame->scheduler) &&
        (frame != renderer->frame || audit_concludes(renderer))) {
        frame->status.end_ns = clock_now_ns();
        monitor_notify(&renderer->monitor);
    }
    return frame->status.end_ns != 0;
}

// Eyes keep their own devices for as long as both of those can work.
static bool eyes_are_tied(const Renderer *renderer, const FrameJob *job)
{
    for (int eye = 0; eye < 2; eye++) {
        uint32_t tied = job->eye_devices[eye];
        if (!tied || renderer->workers[tied - 1].status.health != HEALTH_OK ||
            !renderer->workers[tied - 1].status.enabled)
            return false;
    }
    return !job->tiles;
}

static void update_members(Renderer *renderer, const Frame *frame)
{
    bool tied = eyes_are_tied(renderer, &frame->job);
    for (uint32_t place = 0; place < renderer->worker_count; place++) {
        bool left = frame->job.eye_devices[0] == place + 1,
             right = frame->job.eye_devices[1] == place + 1;
        Worker *worker = &renderer->workers[place];
        bool is_expected = !worker_is_ready(worker) || worker->behind;
        if (!is_expected || !worker->expected_since_ns)
            worker->expected_since_ns = is_expected ? pool_awake_ns(renderer) : 0;
        if (!is_willing(worker) || (tied && !left && !right))
            sched_retire(frame->scheduler, place);
        else if (is_expected)
            sched_expect(frame->scheduler, place, worker->expected_since_ns);
        else
            sched_join(frame->scheduler, place, tied && left != right ? right : SCHED_ANY_GROUP);
    }
}

void pool_update_members(Renderer *renderer)
{
    for (uint32_t turn = 0; turn <= renderer->queued_count; turn++)
        if (pool_frame(renderer, turn)->scheduler)
            update_members(renderer, pool_frame(renderer, turn));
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
