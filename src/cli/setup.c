#include "cli/setup.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/cli.h"

bool setup_list_devices(const Settings *settings, DeviceList *list, Error *error)
{
    RendererOptions options = setup_renderer_options(settings);
    bool left_thread = false;
    bool ok =
        rig_list_devices(options.device_timeout_ns, &options.notifier, list, &left_thread, error);
    if (left_thread)
        cli_note_stuck_thread();
    return ok;
}

RendererOptions setup_renderer_options(const Settings *settings)
{
    return (RendererOptions){.kernel = settings->kernel,
                             .build_helper = process_own_program(),
                             .device_timeout_ns = ns_from_seconds(settings->device_timeout_seconds),
                             .build_timeout_ns = ns_from_seconds(settings->build_timeout_seconds),
                             .exact = settings->exact,
                             .retest = settings->check,
                             .spin = settings->spin,
                             .notifier = cli_notifier()};
}

BuildPolicy setup_build_policy(const Settings *settings)
{
    RendererOptions options = setup_renderer_options(settings);
    return (BuildPolicy){
        options.build_helper,
        build_timeout_or_default(options.build_timeout_ns, options.device_timeout_ns), NULL};
}

static bool find_eye_devices(const Rig *rig, const Settings *settings, FrameJob *job, Error *error)
{
    const DeviceList *chosen = &rig->selection.devices;
    const char *at = settings->eye_devices;
    for (int eye = 0; at && eye < 2; eye++) {
        char word[80];
        at += strspn(at, ", ");
        text_copy(word, MIN_OF(strcspn(at, ",") + 1, sizeof word), at);
        at += strcspn(at, ",");
        for (uint32_t place = 0; !job->eye_devices[eye] && place < chosen->count; place++)
            if (device_matches(chosen, &chosen->items[place], word) &&
                place + 1 != job->eye_devices[0])
                job->eye_devices[eye] = place + 1;
        if (!job->eye_devices[eye])
            return FAIL(
                error, STATUS_USAGE,
                "--eye-devices: \"%s\" names no device in use that the other eye leaves free",
                word);
    }
    return true;
}

bool setup_start_rig(Rig *rig, const Settings *settings, RendererOptions options, FrameJob *job,
                     Error *error)
{
    *job = (FrameJob){.first_sample = settings->samples.first,
                      .end_sample = settings->samples.end ? settings->samples.end
                                                          : settings_end_sample(settings),
                      .seed = settings->seed,
                      .bounces = settings->bounces,
                      .tile_edge = settings->tile_edge,
                      .clamp = (float)settings->clamp,
                      .budget_ns = ns_from_seconds(settings->seconds),
                      .lock_step = settings->lock_step};
    return rig_start(rig, settings->devices ? settings->devices : settings->eye_devices, options,
                     error) &&
           find_eye_devices(rig, settings, job, error);
}

void setup_free_rig(Rig *rig)
{
    if (!rig_free(rig))
        cli_note_stuck_thread();
}
