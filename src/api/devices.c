#include "api/handles.h"
#include "base/clock.h"

typedef struct {
    TesseraDevice shown;
    DeviceStatus status; // Holds its texts.
} Entry;

struct TesseraDevices {
    size_t count;
    Entry entries[];
};

TesseraDevices *public_devices_create(const DeviceStatus *statuses, size_t count, Terms terms)
{
    TesseraDevices *devices = memory_zeroed(1, sizeof *devices + count * sizeof(Entry));
    if (!devices)
        return NULL;
    devices->count = count;
    for (size_t i = 0; i < count; i++) {
        DeviceStatus *status = &devices->entries[i].status;
        *status = statuses[i];
        boundary_translate(status->reason, sizeof status->reason, statuses[i].reason, terms);
        devices->entries[i].shown =
            (TesseraDevice){.index = status->info.index,
                            .id = status->info.id,
                            .name = status->info.name,
                            .platform = status->info.platform,
                            .type = device_type_name(status->info.type),
                            .status = health_name(status->health),
                            .note = status->reason,
                            .samples = status->work.samples,
                            .busy_seconds = seconds_from_ns(status->work.busy_ns)};
    }
    return devices;
}

TesseraDevices *tessera_devices_list(TesseraError *error)
{
    Error own;
    DeviceList list = {0};
    TesseraOptions defaults = public_options_view(NULL);
    bool left_thread = false;
    bool ok = session_list_devices(&defaults.settings, NULL, &list, &left_thread, &own);
    DeviceStatus *statuses = ok ? NEW_ARRAY(DeviceStatus, list.count) : NULL;
    for (size_t i = 0; statuses && i < list.count; i++)
        statuses[i].info = list.items[i];
    TesseraDevices *devices =
        statuses ? public_devices_create(statuses, list.count, TERMS_OF_OPTIONS) : NULL;
    if (ok && !devices)
        ok = FAIL_MEMORY(&own);
    boundary_report(ok, &own, error);
    free(statuses);
    free(list.items);
    return devices;
}

const TesseraDevice *tessera_devices_get(const TesseraDevices *devices, size_t place)
{
    return devices && place < devices->count ? &devices->entries[place].shown : NULL;
}

void tessera_devices_destroy(TesseraDevices *devices)
{
    free(devices);
}
