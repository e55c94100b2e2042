// Stable names for devices, and for the hardware behind them.
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/text.h"
#include "device/catalog.h"

// From the extensions' specifications; older headers lack some.
enum {
    QUERY_UUID = 0x106a,
    QUERY_PCI_KHR = 0x410f,
    QUERY_PCI_BUS_NV = 0x4008,
    QUERY_PCI_SLOT_NV = 0x4009,
    QUERY_PCI_DOMAIN_NV = 0x400a,
    QUERY_TOPOLOGY_AMD = 0x4037,
};

typedef struct {
    cl_uint domain, bus, device, function;
} PciAddress;

// Drivers advertise these queries and then refuse them, so a failure only means "unknown".
static bool ask(const DeviceInfo *device, cl_device_info what, void *value, size_t size)
{
    return clGetDeviceInfo(device->handle, what, size, value, NULL) == CL_SUCCESS;
}

static bool find_pci_address(DeviceInfo *device, const char *extensions, PciAddress *address)
{
    if (strstr(extensions, "cl_khr_pci_bus_info") &&
        ask(device, QUERY_PCI_KHR, address, sizeof *address))
        return true;
    cl_uint slot;
    if (strstr(extensions, "cl_nv_device_attribute_query") &&
        ask(device, QUERY_PCI_BUS_NV, &address->bus, sizeof address->bus) &&
        ask(device, QUERY_PCI_SLOT_NV, &slot, sizeof slot)) {
        if (!ask(device, QUERY_PCI_DOMAIN_NV, &address->domain, sizeof address->domain))
            address->domain = 0;
        address->device = slot >> 3;
        address->function = slot & 7;
        return true;
    }
    uint8_t topology[24]; // A type, which is 1 for PCI Express, and at the end the address.
    if (!strstr(extensions, "cl_amd_device_attribute_query") ||
        !ask(device, QUERY_TOPOLOGY_AMD, topology, sizeof topology) || topology[0] != 1)
        return false;
    *address = (PciAddress){.bus = topology[21], .device = topology[22], .function = topology[23]};
    device->lacks_pci_domain = true;
    return true;
}

void device_identify(DeviceInfo *device, const char *extensions)
{
    // CPU drivers make up UUIDs, and all of them run on the same cores.
    if (device->type == DEVICE_CPU) {
        text_copy(device->hardware, sizeof device->hardware, "host");
        return;
    }
    PciAddress address = {0};
    if (find_pci_address(device, extensions, &address))
        snprintf(device->hardware, sizeof device->hardware, "pci-%04x:%02x:%02x.%x", address.domain,
                 address.bus, address.device, address.function);
    uint8_t uuid[16] = {0}, none[16] = {0};
    if (strstr(extensions, "cl_khr_device_uuid") && ask(device, QUERY_UUID, uuid, sizeof uuid) &&
        memcmp(uuid, none, sizeof uuid) != 0) {
        text_copy(device->id, sizeof device->id, "uuid-");
        for (size_t i = 0; i < sizeof uuid; i++)
            snprintf(device->id + strlen(device->id), 4, "%s%02x",
                     i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", uuid[i]);
    }
    if (!device->id[0])
        text_copy(device->id, sizeof device->id, device->hardware);
    if (!device->hardware[0])
        text_copy(device->hardware, sizeof device->hardware, device->id);
}

static unsigned short_hash(const char *first, const char *second)
{
    return XXH3_64bits_withSeed(second, strlen(second), XXH3_64bits(first, strlen(first))) &
           0xffffff;
}

uint32_t device_key(const DeviceInfo *device)
{
    return short_hash(device->platform, device->name) << 8 | (device->place & 255);
}

// Whether one of the devices before this one, on its platform, has that hardware.
static bool is_hardware_taken(const DeviceList *list, size_t index, const char *hardware)
{
    for (size_t i = 0; i < index; i++)
        if (list->items[i].platform_index == list->items[index].platform_index &&
            strcmp(list->items[i].hardware, hardware) == 0)
            return true;
    return false;
}

// Without their PCI domains, two cards may seem to have one address. Another platform may know it.
static void tell_cards_apart(DeviceList *list, size_t index)
{
    DeviceInfo *device = &list->items[index];
    const size_t domain_length = strlen("pci-0000");
    for (const DeviceInfo *other = list->items; other < list->items + list->count; other++) {
        if (!other->lacks_pci_domain && strncmp(other->hardware, "pci-", 4) == 0 &&
            strcmp(other->hardware + domain_length, device->hardware + domain_length) == 0 &&
            !is_hardware_taken(list, index, other->hardware)) {
            text_copy(device->hardware, sizeof device->hardware, other->hardware);
            return;
        }
    }
    char address[48];
    text_copy(address, sizeof address, device->hardware);
    for (unsigned twin = 2; is_hardware_taken(list, index, device->hardware); twin++)
        snprintf(device->hardware, sizeof device->hardware, "%s-%u", address, twin);
}

static bool is_taken(const DeviceList *list, size_t before, const char *id)
{
    for (size_t i = 0; i < before; i++)
        if (strcmp(list->items[i].id, id) == 0)
            return true;
    return false;
}

void device_list_complete_ids(DeviceList *list)
{
    for (size_t i = 0; i < list->count; i++) {
        DeviceInfo *device = &list->items[i];
        char stem[48];
        if (device->lacks_pci_domain)
            tell_cards_apart(list, i);
        if (device->id[0])
            text_copy(stem, sizeof stem, device->id);
        else
            snprintf(stem, sizeof stem, "%s-%06x", device_type_name(device->type),
                     short_hash(device->platform, device->name));
        text_copy(device->id, sizeof device->id, stem);
        for (unsigned twin = 2; is_taken(list, i, device->id); twin++)
            snprintf(device->id, sizeof device->id, "%s-%u", stem, twin);
        if (!device->hardware[0])
            text_copy(device->hardware, sizeof device->hardware, device->id);
    }
}
