// tessera devices
#include "base/clock.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/report.h"
#include "cli/setup.h"

#define CHECK_INTERVAL_NS (20 * NS_PER_MS)

// Starts the devices as a render would, under the same deadlines, and waits for their verdicts.
static bool check_devices(Rig *rig, Settings *settings, Error *error)
{
    settings->devices = settings->devices ? settings->devices : "all";
    if (!setup_start_rig(rig, settings, setup_renderer_options(settings), &(FrameJob){0}, error))
        return false;
    for (size_t i = 0; i < renderer_device_count(rig->renderer); i++)
        while (renderer_device_status(rig->renderer, i).activity)
            renderer_wait(rig->renderer, clock_now_ns() + CHECK_INTERVAL_NS);
    renderer_wait(rig->renderer, 0);
    return true;
}

// NULL for a device that was not checked.
static const char *verdict_on(const Rig *rig, const DeviceInfo *device, bool *passed)
{
    for (size_t i = 0; i < rig->selection.devices.count; i++) {
        DeviceStatus status = renderer_device_status(rig->renderer, i);
        if (status.info.index != device->index)
            continue;
        *passed &= status.health == HEALTH_OK;
        if (status.health == HEALTH_FAILED || status.health == HEALTH_HUNG)
            return health_name(status.health);
        return status.inexact || status.health == HEALTH_SKIPPED ? "inexact" : "exact";
    }
    return NULL;
}

static json_t *entry_to_json(const DeviceList *list, const DeviceInfo *device, const char *verdict)
{
    // clang-format off
    return json_extended(device_to_json(device), json_pack("{so,si,sI,sI,sb,ss*}",
        "driver", text_to_json(device->driver),
        "compute_units", (int)device->compute_units,
        "memory_bytes", (json_int_t)device->memory_bytes,
        "max_buffer_bytes", (json_int_t)device->max_buffer_bytes,
        "default", device_is_default(list, device),
        "self_test", verdict));
    // clang-format on
}

static void write_entry(const DeviceList *list, const DeviceInfo *device, const char *verdict,
                        Buffer *output)
{
    const char *use = device_is_default(list, device) ? "used by default"
                      : device->type == DEVICE_SIMULATOR
                          ? "used only when listed"
                          : "the same hardware as another; used only when listed";
    buffer_printf(
        output, "%-2u %s\n   %s, %u compute units, %s; %s\n   platform: %s (%s)\n   id: %s\n",
        device->index, device->name, device_type_name(device->type), device->compute_units,
        text_bytes(device->memory_bytes).text, use, device->platform, device->driver, device->id);
    if (verdict)
        buffer_printf(output, "   self-test: %s\n", verdict);
}

static int print_list(const Settings *settings, const DeviceList *list, const Rig *rig)
{
    Buffer output = {0};
    json_t *entries = settings->json ? json_array() : NULL;
    bool passed = true;
    for (const DeviceInfo *device = list->items; device < list->items + list->count; device++) {
        const char *verdict = verdict_on(rig, device, &passed);
        if (settings->json)
            entries = json_appended(entries, entry_to_json(list, device, verdict));
        else
            write_entry(list, device, verdict, &output);
    }
    if (settings->json)
        text_append_json(&output, entries);
    int status = cli_print(&output);
    return passed ? status : EXIT_FAILED;
}

static int run_devices(Settings *settings)
{
    DeviceList list;
    Rig rig = {0};
    Error error;
    bool ok = setup_list_devices(settings, &list, &error) &&
              (!settings->check || !list.count || check_devices(&rig, settings, &error));
    int status = ok ? print_list(settings, &list, &rig) : cli_fail(&error);
    if (ok && !list.count) {
        error_set(&error, STATUS_DEVICE, "%s", NO_DEVICE_ADVICE);
        status = cli_fail(&error);
    }
    setup_free_rig(&rig);
    free(list.items);
    return status;
}

const Command devices_command = {
    .name = "devices",
    .usage = "devices [--json] [--check]",
    .summary = "List the OpenCL devices",
    .examples = "  tessera devices\n"
                "  tessera devices --check --json\n",
    .options = OPTIONS_JSON | OPTIONS_CHECK | OPTIONS_DEVICE_CHOICE,
    .run = run_devices,
};
