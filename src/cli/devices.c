// tessera devices
#include <inttypes.h>
#include <stdio.h>

#include "base/process.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/command.h"
#include "session/device_check.h"

typedef struct {
    const char *self_test; // NULL for a device that was not checked.
    ShortText film_hash;   // Empty if it rendered nothing.
    bool is_pinned, has_passed;
} Verdict;

static Verdict judge(const DeviceStatus *status, uint64_t hash)
{
    Verdict verdict = {.is_pinned = hash == PINNED_CHECK_HASH};
    bool has_failed = status->health != HEALTH_OK &&
                      (status->health != HEALTH_SKIPPED || status->info.is_too_old);
    verdict.self_test = has_failed ? health_name(status->health)
                        : status->inexact || status->health == HEALTH_SKIPPED ? "inexact"
                                                                              : "exact";
    verdict.has_passed = status->health == HEALTH_OK && (verdict.is_pinned || status->inexact);
    if (hash)
        snprintf(verdict.film_hash.text, sizeof verdict.film_hash.text, "%016" PRIx64, hash);
    return verdict;
}

// Starts the devices as a render would, under the same deadlines. Sets the verdicts of those of the
// list that the settings name.
static bool check_devices(const Settings *settings, const DeviceList *list, Verdict *verdicts,
                          Error *error)
{
    Session *session = cli_create_session(settings, (Selection){0}, error);
    bool ok = session && session_await_devices(session, error);
    size_t count = ok ? session_devices(session)->count : 0;
    uint64_t *hashes = NEW_ARRAY(uint64_t, count);
    if (ok && process_error_stream_is_terminal())
        fputs("The first check builds the general kernels, which takes some minutes.\n", stderr);
    if (ok)
        ok = hashes ? device_check_run(session, hashes, error) : FAIL_MEMORY(error);
    for (size_t place = 0; ok && place < count; place++) {
        DeviceStatus status = session_device_status(session, place);
        if (status.info.index < list->count)
            verdicts[status.info.index] = judge(&status, hashes[place]);
    }
    free(hashes);
    cli_destroy_session(session);
    return ok;
}

static json_t *entry_to_json(const DeviceList *list, const DeviceInfo *device,
                             const Verdict *verdict)
{
    // clang-format off
    return json_extended(device_to_json(device), json_pack("{so,si,sI,sI,sb,ss*,ss*,so*}",
        "driver", text_to_json(device->driver),
        "compute_units", (int)device->compute_units,
        "memory_bytes", (json_int_t)device->memory_bytes,
        "max_buffer_bytes", (json_int_t)device->max_buffer_bytes,
        "default", device_is_default(list, device),
        "self_test", verdict->self_test,
        "film_hash", verdict->film_hash.text[0] ? verdict->film_hash.text : NULL,
        "same_bits", verdict->self_test ? json_boolean(verdict->is_pinned) : NULL));
    // clang-format on
}

static void write_entry(const DeviceList *list, const DeviceInfo *device, const Verdict *verdict,
                        Buffer *output)
{
    const char *use = device_is_default(list, device) ? "used by default"
                      : device->is_too_old            ? "not used: " TOO_OLD_ADVICE
                      : device->type == DEVICE_SIMULATOR
                          ? "used only when listed"
                          : "the same hardware as another; used only when listed";
    buffer_printf(
        output, "%-2u %s\n   %s, %u compute units, %s; %s\n   platform: %s (%s)\n   id: %s\n",
        device->index, device->name, device_type_name(device->type), device->compute_units,
        text_bytes(device->memory_bytes).text, use, device->platform, device->driver, device->id);
    if (verdict->self_test)
        buffer_printf(output, "   self-test: %s\n", verdict->self_test);
    if (verdict->film_hash.text[0] && verdict->is_pinned)
        buffer_printf(output, "   render: the same bits (%s, Tessera " TESSERA_VERSION ")\n",
                      verdict->film_hash.text);
    else if (verdict->film_hash.text[0])
        buffer_printf(output,
                      "   render: other bits (%s instead of %016" PRIx64
                      ", Tessera " TESSERA_VERSION ")\n",
                      verdict->film_hash.text, PINNED_CHECK_HASH);
}

static int print_list(const Settings *settings, const DeviceList *list, const Verdict *verdicts)
{
    Buffer output = {0};
    json_t *entries = settings->json ? json_array() : NULL;
    bool passed = true;
    for (const DeviceInfo *device = list->items; device < list->items + list->count; device++) {
        const Verdict *verdict = &verdicts[device->index];
        passed &= !verdict->self_test || verdict->has_passed;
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
    Error error;
    bool ok = cli_list_devices(settings, &list, &error);
    Verdict *verdicts = NEW_ARRAY(Verdict, list.count);
    ok = ok && (verdicts || FAIL_MEMORY(&error));
    if (ok && settings->check && list.count)
        ok = check_devices(settings, &list, verdicts, &error);
    int status = ok ? print_list(settings, &list, verdicts) : cli_fail(&error);
    if (ok && !list.count) {
        error_set(&error, STATUS_DEVICE, "%s", NO_DEVICE_ADVICE);
        status = cli_fail(&error);
    }
    free(verdicts);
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
