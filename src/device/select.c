#include "device/select.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

// Rusticl runs on hardware that usually has a faster driver too, and so do drivers that offer a
// CPU without its vector units. Among equals the first platform wins.
static int preference(const DeviceInfo *device)
{
    return (strcasestr(device->platform, "rusticl") || strcasestr(device->platform, "clover") ? 0
                                                                                              : 2) +
           (device->type == DEVICE_CPU && device->vector_width >= 4);
}

bool device_is_default(const DeviceList *list, const DeviceInfo *device)
{
    for (const DeviceInfo *other = list->items; other < list->items + list->count; other++) {
        bool twin = !other->is_too_old && other->platform_index != device->platform_index &&
                    strcmp(other->hardware, device->hardware) == 0;
        int advantage = preference(other) - preference(device);
        if (twin && (advantage > 0 || (advantage == 0 && other->index < device->index)))
            return false;
    }
    return device->type != DEVICE_SIMULATOR && !device->is_too_old;
}

static bool is_selected(const Selection *selection, const DeviceInfo *device)
{
    for (size_t i = 0; i < selection->devices.count; i++)
        if (selection->devices.items[i].index == device->index)
            return true;
    return false;
}

static bool add(Selection *selection, const DeviceInfo *device, Claim claim, Error *error)
{
    if (LIST_RESERVE(selection->devices, selection->devices.count + 1) &&
        LIST_PUSH(selection->claims, claim)) {
        selection->devices.items[selection->devices.count++] = *device;
        return true;
    }
    claim_release(&claim);
    return FAIL_MEMORY(error);
}

static bool is_number(const char *text)
{
    return text[0] && strlen(text) < 9 && strspn(text, "0123456789") == strlen(text);
}

bool device_matches(const DeviceList *list, const DeviceInfo *device, const char *word)
{
    if (strcmp(word, "auto") == 0 || strcmp(word, device_type_name(device->type)) == 0)
        return device_is_default(list, device);
    if (is_number(word))
        return strtoul(word, NULL, 10) == device->index;
    return strcmp(word, "all") == 0 || strcasecmp(word, device->id) == 0;
}

static bool select_word(Selection *selection, const DeviceList *list, const char *word,
                        Error *error)
{
    bool is_kind =
        strcmp(word, "auto") == 0 || strcmp(word, "gpu") == 0 || strcmp(word, "cpu") == 0;
    bool found = false;
    for (const DeviceInfo *device = list->items; device < list->items + list->count; device++) {
        if (!device_matches(list, device, word))
            continue;
        found = true;
        if (is_selected(selection, device))
            continue;
        Claim claim;
        claim_shared(&claim, device);
        if (!add(selection, device, claim, error))
            return false;
    }
    return found || is_kind ||
           FAIL(error, STATUS_USAGE,
                "--devices: there is no device \"%s\"; `tessera devices` lists them", word);
}

// GPUs go first, as those are what jobs compete for.
static bool select_free(Selection *selection, const DeviceList *list, const char *count,
                        Error *error)
{
    if (count && (!is_number(count) || strtoul(count, NULL, 10) == 0))
        return FAIL(error, STATUS_USAGE, "--devices: free:N needs a count of 1 or more, not \"%s\"",
                    count);
    size_t wanted = count ? strtoul(count, NULL, 10) : list->count;
    Error refusal = {.message = "the machine has no more"};
    for (int cpus = 0; cpus < 2; cpus++) {
        for (size_t i = 0; i < list->count && selection->devices.count < wanted; i++) {
            const DeviceInfo *device = &list->items[i];
            Claim claim;
            if ((device->type == DEVICE_CPU) == cpus && device_is_default(list, device) &&
                claim_if_free(&claim, device, &refusal) && !add(selection, device, claim, error))
                return false;
        }
    }
    size_t usable = 0;
    for (size_t i = 0; i < list->count; i++)
        usable += device_is_default(list, &list->items[i]);
    selection->is_held_up = usable >= (count ? wanted : 1);
    if (!selection->devices.count)
        return FAIL(error, STATUS_DEVICE, "no device is free: %s", refusal.message);
    return !count || selection->devices.count == wanted ||
           FAIL(error, STATUS_DEVICE, "only %zu of the %zu devices asked for are free: %s",
                selection->devices.count, wanted, refusal.message);
}

static bool select_list(Selection *selection, const DeviceList *list, const char *request,
                        Error *error)
{
    for (const char *at = request;; at++) {
        at += strspn(at, " ");
        size_t length = strcspn(at, ",");
        char word[80];
        text_copy(word, MIN_OF(length + 1, sizeof word), at);
        if (!select_word(selection, list, word, error))
            return false;
        at += length;
        if (!*at)
            break;
    }
    bool has_simulator = false;
    for (size_t i = 0; i < list->count; i++)
        has_simulator |= list->items[i].type == DEVICE_SIMULATOR;
    return selection->devices.count ||
           FAIL(error, STATUS_DEVICE,
                "no device matches \"%s\"; `tessera devices` lists them and says which are not "
                "used%s",
                request, has_simulator ? ", and a simulator must be named by its index" : "");
}

bool selection_make(Selection *selection, const DeviceList *list, const char *request,
                    const Notifier *notifier, Error *error)
{
    *selection = (Selection){0};
    if (!list->count)
        return FAIL(error, STATUS_DEVICE, "%s", NO_DEVICE_ADVICE);
    if (strcmp(request, "free") == 0 || strncmp(request, "free:", 5) == 0)
        return select_free(selection, list, request[4] ? request + 5 : NULL, error);
    if (!select_list(selection, list, request, error))
        return false;
    for (size_t i = 0; i < selection->devices.count; i++) {
        LockHolder holder = claim_other_holder(&selection->claims.items[i]);
        char description[64];
        claim_describe_holder(holder, description, sizeof description);
        if (holder.pid)
            notifier_warn(
                notifier, "device %u (%s) is also in use by %s; --devices free avoids that",
                selection->devices.items[i].index, selection->devices.items[i].name, description);
    }
    return true;
}

void selection_free(Selection *selection)
{
    for (size_t i = 0; i < selection->claims.count; i++)
        claim_release(&selection->claims.items[i]);
    free(selection->claims.items);
    free(selection->devices.items);
    *selection = (Selection){0};
}
