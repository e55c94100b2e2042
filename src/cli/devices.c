// tessera devices
#include "base/text.h"
#include "cli/cli.h"
#include "cli/command.h"

// Starts the devices as a render would, under the same deadlines, and waits for their verdicts.
static bool check_devices(Session **session, const Settings *settings, Error *error)
{
    *session = cli_create_session(settings, (Selection){0}, error);
    if (!*session || !session_await_devices(*session, error))
        return false;
    session_await_ready(*session);
    return true;
}

// NULL for a device that was not checked.
static const char *verdict_on(Session *session, const DeviceInfo *device, bool *passed)
{
    for (size_t i = 0; session && i < session_devices(session)->count; i++) {
        DeviceStatus status = session_device_status(session, i);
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

static int print_list(const Settings *settings, const DeviceList *list, Session *session)
{
    Buffer output = {0};
    json_t *entries = settings->json ? json_array() : NULL;
    bool passed = true;
    for (const DeviceInfo *device = list->items; device < list->items + list->count; device++) {
        const char *verdict = verdict_on(session, device, &passed);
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

static int run_devices(CommandLine *line)
{
    const Settings *settings = &line->settings;
    DeviceList list;
    Session *session = NULL;
    Error error;
    bool ok = cli_list_devices(settings, &list, &error);
    if (ok && settings->check && list.count)
        ok = check_devices(&session, settings, &error);
    int status = ok ? print_list(settings, &list, session) : cli_fail(&error);
    if (ok && !list.count) {
        error_set(&error, STATUS_DEVICE, "%s", NO_DEVICE_ADVICE);
        status = cli_fail(&error);
    }
    cli_destroy_session(session);
    free(list.items);
    return status;
}

static const SettingOverride overrides[] = {
    {.name = "devices",
     .help = "Those to check: auto, gpu, cpu, all, indices, ids, free or free:N",
     .fallback = "all"},
    {0},
};

const Command devices_command = {
    .name = "devices",
    .usage = "devices [--json] [--check]",
    .summary = "List the OpenCL devices",
    .examples = "  tessera devices\n"
                "  tessera devices --check --json\n",
    .user = FOR_DEVICES,
    .overrides = overrides,
    .run = run_devices,
};
