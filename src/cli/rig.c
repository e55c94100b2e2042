#include "cli/rig.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/cli.h"

// Drivers take seconds to wake a GPU, however short the timeout for a unit is.
#define LEAST_LISTING_SECONDS 10

bool rig_list_devices(const Settings *settings, DeviceList *list, Error *error)
{
    double seconds = settings->device_timeout_seconds > 0
                         ? fmax(settings->device_timeout_seconds, LEAST_LISTING_SECONDS)
                         : DEFAULT_DEVICE_TIMEOUT_SECONDS;
    Notifier notifier = cli_notifier();
    bool left_thread = false;
    bool ok = device_list_all(list, ns_from_seconds(seconds), &notifier, &left_thread, error);
    if (left_thread)
        cli_note_stuck_thread();
    return ok;
}

// Returns the time since `start_ns`.
static int64_t trace_step(const Rig *rig, const char *label, int64_t start_ns)
{
    int64_t now_ns = clock_now_ns();
    trace_add_span(rig->trace,
                   (TraceSpan){SPAN_SETUP, rig->main_track, start_ns, now_ns, label, 0, 0});
    return now_ns - start_ns;
}

static bool find_eye_devices(Rig *rig, const Settings *settings, Error *error)
{
    const DeviceList *chosen = &rig->selection.devices;
    const char *at = settings->eye_devices;
    for (int eye = 0; at && eye < 2; eye++) {
        char word[80];
        at += strspn(at, ", ");
        text_copy(word, MIN_OF(strcspn(at, ",") + 1, sizeof word), at);
        at += strcspn(at, ",");
        for (uint32_t place = 0; !rig->eye_devices[eye] && place < chosen->count; place++)
            if (device_matches(chosen, &chosen->items[place], word) &&
                place + 1 != rig->eye_devices[0])
                rig->eye_devices[eye] = place + 1;
        if (!rig->eye_devices[eye])
            return FAIL(
                error, STATUS_USAGE,
                "--eye-devices: \"%s\" names no device in use that the other eye leaves free",
                word);
    }
    return true;
}

bool rig_start(Rig *rig, const Settings *settings, Error *error)
{
    Notifier notifier = rig->notifier.warn ? rig->notifier : cli_notifier();
    const char *request = settings->devices       ? settings->devices
                          : settings->eye_devices ? settings->eye_devices
                                                  : "auto";
    rig->main_track = trace_add_track(rig->trace, "start-up");
    if (!rig->selection.devices.count) {
        int64_t start_ns = clock_now_ns();
        DeviceList list;
        bool ok = rig_list_devices(settings, &list, error) &&
                  selection_make(&rig->selection, &list, request, &notifier, error);
        free(list.items);
        if (!ok)
            return false;
        trace_step(rig, "listing devices", start_ns);
    }
    if (!find_eye_devices(rig, settings, error))
        return false;
    RendererOptions options = {.devices = &rig->selection.devices,
                               .kernel = settings->kernel,
                               .build_helper = process_own_program(),
                               .device_timeout_ns =
                                   ns_from_seconds(settings->device_timeout_seconds),
                               .build_timeout_ns = ns_from_seconds(settings->build_timeout_seconds),
                               .exact = settings->exact,
                               .retest = settings->check,
                               .spin = settings->spin,
                               .create_remote_backend = rig->create_remote_backend,
                               .trace = rig->trace,
                               .notifier = notifier};
    rig->renderer = renderer_create(&options, error);
    return rig->renderer != NULL;
}

bool rig_read(Rig *rig, const Settings *settings, Stage *stage, Error *error)
{
    int64_t start_ns = clock_now_ns();
    if (!stage_load(stage, &settings->stage, error))
        return false;
    rig->load_ns = trace_step(rig, "reading the scene", start_ns);
    renderer_expect_features(rig->renderer, pack_features(stage->scene));
    return true;
}

bool rig_pack(Rig *rig, Stage *stage, Error *error)
{
    int64_t start_ns = clock_now_ns();
    if (!stage_pack(stage, renderer_layouts(rig->renderer), error))
        return false;
    rig->pack_ns = trace_step(rig, "building trees", start_ns);
    renderer_set_scene(rig->renderer, stage->packed);
    return true;
}

FrameJob rig_frame_job(const Rig *rig, const Settings *settings)
{
    return (FrameJob){.eye_devices = {rig->eye_devices[0], rig->eye_devices[1]},
                      .first_sample = settings->samples.first,
                      .end_sample = settings->samples.end ? settings->samples.end
                                                          : settings_end_sample(settings),
                      .seed = settings->seed,
                      .bounces = settings->bounces,
                      .tile_edge = settings->tile_edge,
                      .clamp = (float)settings->clamp,
                      .budget_ns = ns_from_seconds(settings->seconds),
                      .lock_step = settings->lock_step};
}

void rig_note_other_users(const Rig *rig, RunRecord *run)
{
    for (size_t i = 0; i < MIN_OF(rig->selection.claims.count, run->device_count); i++) {
        ClaimHolder holder = claim_other_holder(&rig->selection.claims.items[i]);
        if (holder.pid)
            claim_describe_holder(holder, run->devices[i].other_user,
                                  sizeof run->devices[i].other_user);
    }
}

void rig_free(Rig *rig)
{
    if (!renderer_destroy(rig->renderer))
        cli_note_stuck_thread();
    selection_free(&rig->selection);
    trace_release(rig->trace);
    *rig = (Rig){0};
}
