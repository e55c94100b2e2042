#include "api/rig.h"

#include "base/clock.h"
#include "base/thread.h"

// Drivers take seconds to wake a GPU, however short the timeout for a unit is.
#define LEAST_LISTING_NS (10 * NS_PER_SECOND)

bool rig_list_devices(int64_t device_timeout_ns, const Notifier *notifier, DeviceList *list,
                      bool *left_thread, Error *error)
{
    // While one thread starts PoCL up, it tells any other that it has no devices.
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    int64_t timeout_ns = device_timeout_ns ? MAX_OF(device_timeout_ns, LEAST_LISTING_NS)
                                           : DEFAULT_DEVICE_TIMEOUT_SECONDS * NS_PER_SECOND;
    pthread_mutex_lock(&one_at_a_time);
    bool ok = device_list_all(list, timeout_ns, notifier, left_thread, error);
    pthread_mutex_unlock(&one_at_a_time);
    return ok;
}

// Returns the time since `start_ns`.
static int64_t trace_step(const Rig *rig, const char *label, int64_t start_ns)
{
    int64_t now_ns = clock_now_ns();
    timeline_add_span(rig->timeline,
                      (TimelineSpan){SPAN_SETUP, rig->main_track, start_ns, now_ns, label, 0, 0});
    return now_ns - start_ns;
}

bool rig_start(Rig *rig, const char *request, RendererOptions options, Error *error)
{
    rig->main_track = timeline_add_track(rig->timeline, "start-up");
    if (!rig->selection.devices.count) {
        int64_t start_ns = clock_now_ns();
        DeviceList list;
        bool ok = rig_list_devices(options.device_timeout_ns, &options.notifier, &list,
                                   &rig->left_thread, error) &&
                  selection_make(&rig->selection, &list, request ? request : "auto",
                                 &options.notifier, error);
        free(list.items);
        if (!ok)
            return false;
        trace_step(rig, "listing devices", start_ns);
    }
    options.devices = &rig->selection.devices;
    options.timeline = rig->timeline;
    rig->renderer = renderer_create(&options, error);
    return rig->renderer != NULL;
}

bool rig_read(Rig *rig, const StageRequest *request, Stage *stage, Error *error)
{
    int64_t start_ns = clock_now_ns();
    if (!stage_load(stage, request, error))
        return false;
    rig->load_ns = trace_step(rig, "reading the scene", start_ns);
    renderer_expect_features(rig->renderer, pack_features(stage->scene) | stage->features);
    return true;
}

bool rig_pack(Rig *rig, Stage *stage, Error *error)
{
    int64_t start_ns = clock_now_ns();
    if (!stage_pack(stage, renderer_layouts(rig->renderer), error))
        return false;
    rig->pack_ns = trace_step(rig, "building trees", start_ns);
    renderer_set_scene(rig->renderer,
                       (SceneOrder){.packed = stage->packed, .job_features = stage->features});
    return true;
}

void rig_note_other_users(const Rig *rig, RunRecord *run)
{
    for (size_t i = 0; i < MIN_OF(rig->selection.claims.count, run->device_count); i++) {
        LockHolder holder = claim_other_holder(&rig->selection.claims.items[i]);
        if (holder.pid)
            claim_describe_holder(holder, run->devices[i].other_user,
                                  sizeof run->devices[i].other_user);
    }
}

bool rig_free(Rig *rig)
{
    bool all_ended = renderer_destroy(rig->renderer) && !rig->left_thread;
    selection_free(&rig->selection);
    timeline_release(rig->timeline);
    *rig = (Rig){0};
    return all_ended;
}
