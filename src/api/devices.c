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

TesseraDevices *public_devices_create(const DeviceRecord *records, size_t count)
{
    TesseraDevices *devices = memory_zeroed(1, sizeof *devices + count * sizeof(Entry));
    for (size_t i = 0; devices && i < count; i++) {
        Entry *entry = &devices->entries[devices->count++];
        entry->status = records[i].status;
        const DeviceInfo *info = &entry->status.info;
        entry->shown = (TesseraDevice){info->index,
                                       info->id,
                                       info->name,
                                       info->platform,
                                       device_type_name(info->type),
                                       health_name(entry->status.health),
                                       entry->status.reason,
                                       entry->status.work.samples,
                                       seconds_from_ns(entry->status.work.busy_ns)};
    }
    return devices;
}

TesseraDevices *tessera_devices_list(TesseraError *error)
{
    Error own;
    DeviceList list = {0};
    bool left_thread = false;
    bool ok = rig_list_devices(0, NULL, &list, &left_thread, &own);
    DeviceRecord *records = ok ? NEW_ARRAY(DeviceRecord, list.count) : NULL;
    for (size_t i = 0; records && i < list.count; i++)
        records[i].status.info = list.items[i];
    TesseraDevices *devices = records ? public_devices_create(records, list.count) : NULL;
    boundary_report(ok && (devices || FAIL_MEMORY(&own)), &own, error);
    free(records);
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
