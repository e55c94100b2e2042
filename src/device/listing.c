#include "device/listing.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"
#include "device/driver_process.h"

#define LISTING_ATTEMPTS 2

typedef struct {
    Stopwatch awake;
    int64_t deadline_ns;
} Patience;

static bool has_run_out(void *context)
{
    Patience *patience = context;
    return stopwatch_read_ns(&patience->awake) > patience->deadline_ns;
}

// It has been started, if it could be. A fault may pass, so it gets another chance.
static void list_driver(Driver *driver, int64_t timeout_ns)
{
    Patience patience = {.awake = stopwatch_start(), .deadline_ns = clock_now_ns() + timeout_ns};
    for (int attempt = 1; driver->channel; attempt++) {
        driver_hear(driver, (Cancellation){.is_set = has_run_out, .context = &patience});
        if (driver->problem.status != STATUS_DEVICE || attempt == LISTING_ATTEMPTS)
            break;
        channel_close(driver->channel, 0);
        driver->channel = NULL;
        driver->devices.count = 0;
        driver_start(driver);
    }
    if (driver->channel)
        driver->channel->cancellation = (Cancellation){0};
    if (driver->problem.status == STATUS_INTERRUPTED)
        error_set(&driver->problem, STATUS_TIMED_OUT, "the driver did not answer within %s",
                  text_duration(seconds_from_ns(timeout_ns)).text);
}

// ocl-icd puts the drivers with the most GPUs first, then those with the most CPUs.
static size_t rank_of(const Driver *driver)
{
    const char *order = getenv("OCL_ICD_PLATFORM_SORT");
    size_t rank = 1;
    if (getenv("OCL_ICD_FILENAMES") || (order && strcmp(order, "none") == 0))
        return rank;
    for (size_t i = 0; i < driver->devices.count; i++) {
        DeviceType type = driver->devices.items[i].type;
        rank += type == DEVICE_ACCELERATOR ? 1 : type == DEVICE_CPU ? 1 << 8 : 1 << 16;
    }
    return rank;
}

// Two files may name one driver, and a preloaded simulator answers in the place of all.
static bool add_devices(DeviceList *list, const Driver *driver)
{
    size_t earlier = list->count;
    uint32_t first_platform = earlier ? list->items[earlier - 1].platform_index + 1 : 0;
    for (size_t i = 0; i < driver->devices.count; i++) {
        DeviceInfo device = driver->devices.items[i];
        bool is_listed = false;
        for (size_t k = 0; k < earlier; k++)
            is_listed |= device_key(&list->items[k]) == device_key(&device) &&
                         strcmp(list->items[k].driver, device.driver) == 0;
        device.index = (uint32_t)list->count;
        device.platform_index += first_platform;
        device.platform_handle = NULL;
        device.handle = NULL;
        device.is_isolated = true;
        text_copy(device.library, sizeof device.library, driver->file.library);
        if (!is_listed && !LIST_PUSH(*list, device))
            return false;
    }
    return true;
}

// Takes over the drivers' lists and channels.
static bool gather_devices(DeviceList *list, Driver *drivers, size_t count,
                           const Notifier *notifier)
{
    bool ok = true;
    for (; count; count--) {
        size_t first = 0;
        for (size_t i = 1; i < count; i++)
            first = rank_of(&drivers[i]) > rank_of(&drivers[first]) ? i : first;
        Driver driver = drivers[first];
        memmove(&drivers[first], &drivers[first + 1], (count - first - 1) * sizeof driver);
        if (driver.problem.status)
            notifier_warn(notifier, "cannot list the devices of %s: %s",
                          driver.file.library[0] ? driver.file.library : "OpenCL",
                          driver.problem.message);
        ok &= add_devices(list, &driver);
        free(driver.devices.items);
        if (driver.devices.count && !driver.problem.status)
            driver_keep_as_spare(&driver);
        else
            channel_close(driver.channel, 0);
    }
    return ok;
}

static bool list_without_processes(DeviceList *list, int64_t timeout_ns, const Notifier *notifier,
                                   bool *left_thread, Error *error)
{
    // While one thread starts PoCL up, it tells any other that it has no devices.
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&one_at_a_time);
    bool ok = device_list_here(list, timeout_ns, notifier, left_thread, error);
    pthread_mutex_unlock(&one_at_a_time);
    return ok;
}

bool device_list_all(DeviceList *list, int64_t timeout_ns, const Notifier *notifier,
                     bool *left_thread, Error *error)
{
    *list = (DeviceList){0};
    DriverFiles files;
    Driver *drivers = driver_files_find(&files) ? NEW_ARRAY(Driver, files.count) : NULL;
    for (size_t i = 0; drivers && i < files.count; i++) {
        drivers[i].file = files.items[i];
        driver_start(&drivers[i]);
    }
    free(files.items);
    if (!drivers)
        return FAIL_MEMORY(error);
    bool has_processes = false;
    for (size_t i = 0; i < files.count; i++) {
        list_driver(&drivers[i], timeout_ns);
        has_processes |= drivers[i].problem.status != STATUS_SYSTEM;
    }
    bool ok;
    if (has_processes) {
        ok = gather_devices(list, drivers, files.count, notifier) || FAIL_MEMORY(error);
    } else {
        notifier_warn(notifier, "%s; drivers run in this process, and a crash of one ends it",
                      drivers->problem.message);
        ok = list_without_processes(list, timeout_ns, notifier, left_thread, error);
    }
    free(drivers);
    device_list_complete_ids(list);
    return ok;
}
