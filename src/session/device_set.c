#include "session/device_set.h"

#include "base/clock.h"
#include "base/text.h"
#include "device/driver_process.h"
#include "device/listing.h"
#include "session/session.h"

// Drivers take seconds to wake a GPU, however short the timeout for a unit is.
#define LEAST_LISTING_NS (10 * NS_PER_SECOND)
#define RETRY_NS (100 * NS_PER_MS)

static bool list_devices(const Settings *settings, const Notifier *notifier, DeviceList *list,
                         bool *left_thread, Error *error)
{
    int64_t timeout_ns =
        MAX_OF(ns_from_seconds(settings->device_timeout_seconds), LEAST_LISTING_NS);
    return device_list_all(list, timeout_ns, notifier, left_thread, error);
}

bool session_list_devices(const Settings *settings, const Notifier *notifier, DeviceList *list,
                          bool *left_thread, Error *error)
{
    bool ok = list_devices(settings, notifier, list, left_thread, error);
    driver_process_end_spares(NULL);
    return ok;
}

// A job that holds some of the devices that it waits for could block another for ever.
static bool select_in_time(Selection *selection, const DeviceList *list, const char *request,
                           const Settings *settings, const Notifier *notifier,
                           const atomic_bool *gives_up, Error *error)
{
    int64_t deadline_ns = clock_now_ns() + ns_from_seconds(settings->device_wait_seconds);
    for (bool has_waited = false; !selection_make(selection, list, request, notifier, error);
         has_waited = true) {
        if (!selection->is_held_up || *gives_up || clock_now_ns() >= deadline_ns)
            return false;
        if (!has_waited)
            notifier_warn(notifier, "%s; waiting up to %s", error->message,
                          text_duration(settings->device_wait_seconds).text);
        selection_free(selection);
        clock_sleep_ns(RETRY_NS + clock_now_ns() % RETRY_NS); // So that two do not meet again.
    }
    return true;
}

static bool select_devices(DeviceSet *set, const Settings *settings, const Notifier *notifier,
                           const atomic_bool *gives_up, Error *error)
{
    const char *request = settings->devices       ? settings->devices
                          : settings->eye_devices ? settings->eye_devices
                                                  : "auto";
    DeviceList list;
    bool ok = list_devices(settings, notifier, &list, &set->left_thread, error);
    if (ok)
        ok = select_in_time(&set->selection, &list, request, settings, notifier, gives_up, error);
    driver_process_end_spares(ok ? &set->selection.devices : NULL);
    free(list.items);
    return ok;
}

bool device_set_start(DeviceSet *set, const Settings *settings, RendererOptions options,
                      const atomic_bool *gives_up, Error *error)
{
    if (!set->selection.devices.count &&
        !select_devices(set, settings, &options.notifier, gives_up, error))
        return false;
    options.devices = &set->selection.devices;
    options.kernel = settings->kernel;
    options.device_timeout_ns = ns_from_seconds(settings->device_timeout_seconds);
    options.build_timeout_ns = settings_build_timeout_ns(settings);
    options.exact = settings->exact;
    options.retest = settings->check;
    options.spin = settings->spin;
    set->renderer = renderer_create(&options, error);
    return set->renderer != NULL;
}

bool device_set_find_eyes(const DeviceSet *set, const Settings *settings, uint32_t places[2],
                          Error *error)
{
    const DeviceList *chosen = &set->selection.devices;
    const char *at = settings->eye_devices;
    places[0] = places[1] = 0;
    for (int eye = 0; at && eye < 2; eye++) {
        char word[80];
        at += strspn(at, ", ");
        text_copy(word, MIN_OF(strcspn(at, ",") + 1, sizeof word), at);
        at += strcspn(at, ",");
        for (uint32_t place = 0; !places[eye] && place < chosen->count; place++)
            if (device_matches(chosen, &chosen->items[place], word) && place + 1 != places[0])
                places[eye] = place + 1;
        if (!places[eye])
            return FAIL(
                error, STATUS_USAGE,
                "--eye-devices: \"%s\" names no device in use that the other eye leaves free",
                word);
    }
    return true;
}

void device_set_collect(const DeviceSet *set, DeviceStatus *statuses)
{
    for (size_t i = 0; i < set->selection.devices.count; i++) {
        DeviceStatus status = renderer_device_status(set->renderer, i);
        LockHolder holder = {0};
        if (i < set->selection.claims.count)
            holder = claim_other_holder(&set->selection.claims.items[i]);
        if (holder.pid)
            claim_describe_holder(holder, status.other_user, sizeof status.other_user);
        else // It may have come and gone.
            text_copy(status.other_user, sizeof status.other_user, statuses[i].other_user);
        if (status.health == HEALTH_OK)
            status.health = status.recovering_from;
        statuses[i] = status;
    }
}

void device_set_stop(DeviceSet *set)
{
    set->left_thread |= !renderer_destroy(set->renderer);
    set->renderer = NULL;
    driver_process_end_spares(NULL);
}

bool device_set_free(DeviceSet *set)
{
    device_set_stop(set);
    bool all_ended = !set->left_thread;
    selection_free(&set->selection);
    *set = (DeviceSet){0};
    return all_ended;
}
