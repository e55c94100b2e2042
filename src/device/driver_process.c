#include "device/driver_process.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"
#include "device/cache.h"
#include "device/program.h"

// Structs travel as they are. Raise it when one of them changes, here or in backend/remote.
#define PROTOCOL_VERSION 2
#define MOST_DEVICES 4096
#define DYING_NS (200 * NS_PER_MS)

// The process sends its fingerprint, this, and the devices.
typedef struct {
    size_t count;
    Error problem;
} Introduction;

static const char *substitute;
static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST(Driver) spares;

void driver_process_set_substitute(const char *program)
{
    substitute = program;
}

static uint64_t fingerprint(void)
{
    return XXH3_64bits_withSeed(TESSERA_VERSION, strlen(TESSERA_VERSION), program_kernel_hash()) +
           PROTOCOL_VERSION;
}

static void keep_problem(void *problem, const char *message)
{
    error_set(problem, STATUS_DEVICE, "%s", message);
}

bool driver_process_introduce(const Transport *parent, DeviceList *list)
{
    const int64_t longer_than_parent_ns = 100000 * NS_PER_SECOND;
    Introduction introduction = {0};
    Error folder_problem = {0};
    uint64_t own = fingerprint();
    if (!parent->send(parent, &own, sizeof own))
        return false;
    cache_find_room(&folder_problem);
    // Or PoCL would compile each kernel again for its first launch, and gain nothing by it.
    if (setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0) != 0)
        return false;
    Notifier notifier = {.warn = keep_problem, .context = &introduction.problem};
    device_list_here(list, longer_than_parent_ns, &notifier, &(bool){false}, &introduction.problem);
    if (!list->count && folder_problem.status)
        keep_problem(&introduction.problem, folder_problem.message);
    introduction.count = list->count;
    return parent->send(parent, &introduction, sizeof introduction) &&
           parent->send(parent, list->items, list->count * sizeof *list->items);
}

bool driver_start(Driver *driver)
{
    const char *chosen = getenv("TESSERA_DEVICE_PROGRAM");
    char *found = chosen ? NULL : process_find_helper(DRIVER_PROGRAM);
    const char *arguments[] = {chosen ? chosen : found ? found : substitute, DRIVER_COMMAND, NULL};
    // ocl-icd takes a library for the first, and Khronos's loader then finds no folder there.
    char vendors[sizeof(DriverFile) + 32], names[sizeof vendors];
    snprintf(vendors, sizeof vendors, "OCL_ICD_VENDORS=%s", driver->file.library);
    snprintf(names, sizeof names, "OCL_ICD_FILENAMES=%s", driver->file.library);
    const char *variables[] = {driver->file.library[0] ? vendors : NULL, names, NULL};
    driver->problem = (Error){0};
    if (arguments[0])
        driver->channel =
            channel_spawn(arguments, variables, DRIVER_SHARED_BYTES, &driver->problem);
    else
        error_set(&driver->problem, STATUS_SYSTEM, "the program " DRIVER_PROGRAM " was not found");
    free(found);
    return driver->channel != NULL;
}

bool driver_process_explain_end(Channel *channel, Error *error)
{
    bool was_cancelled = is_cancelled(channel->cancellation);
    ProcessOutcome outcome = channel_close(channel, was_cancelled ? 0 : DYING_NS);
    if (was_cancelled)
        return FAIL(error, STATUS_INTERRUPTED, "its driver was stopped");
    if (outcome.end == PROCESS_CRASHED)
        return FAIL(error, STATUS_DEVICE, "its driver crashed (%s)", strsignal(outcome.code));
    if (outcome.end == PROCESS_EXITED)
        return FAIL(error, STATUS_DEVICE, "its driver exited with status %d", outcome.code);
    return FAIL(error, STATUS_DEVICE, "its driver's process has ended");
}

bool driver_hear(Driver *driver, Cancellation cancellation)
{
    const Transport *child = &driver->channel->transport;
    Introduction introduction;
    uint64_t theirs = 0;
    driver->channel->cancellation = cancellation;
    bool is_ours = child->receive(child, &theirs, sizeof theirs) && theirs == fingerprint();
    if (is_ours && child->receive(child, &introduction, sizeof introduction) &&
        introduction.count <= MOST_DEVICES && LIST_RESERVE(driver->devices, introduction.count) &&
        child->receive(child, driver->devices.items, introduction.count * sizeof(DeviceInfo))) {
        driver->devices.count = introduction.count;
        driver->problem = introduction.problem;
        return true;
    }
    driver_process_explain_end(driver->channel, &driver->problem);
    driver->channel = NULL;
    if (!is_ours && driver->problem.status != STATUS_INTERRUPTED)
        error_set(&driver->problem, STATUS_SYSTEM,
                  DRIVER_PROGRAM " does not run, or is of another release");
    return false;
}

Channel *driver_process_open(const DeviceInfo *device, Cancellation cancellation, Error *error)
{
    Driver driver = {0};
    pthread_mutex_lock(&spares_lock);
    for (size_t i = 0; !driver.channel && i < spares.count; i++) {
        if (strcmp(spares.items[i].file.library, device->library) == 0) {
            driver.channel = spares.items[i].channel;
            driver.channel->cancellation = cancellation;
            spares.items[i] = spares.items[--spares.count];
        }
    }
    pthread_mutex_unlock(&spares_lock);
    if (driver.channel)
        return driver.channel;
    text_copy(driver.file.library, sizeof driver.file.library, device->library);
    if (!driver_start(&driver) || !driver_hear(&driver, cancellation))
        *error = driver.problem;
    free(driver.devices.items);
    return driver.channel;
}

void driver_process_end_spares(const DeviceList *wanted)
{
    pthread_mutex_lock(&spares_lock);
    for (size_t i = spares.count; i-- > 0;) {
        bool is_wanted = false;
        for (size_t k = 0; wanted && k < wanted->count; k++)
            is_wanted |= strcmp(wanted->items[k].library, spares.items[i].file.library) == 0;
        if (!is_wanted) {
            channel_close(spares.items[i].channel, 0);
            spares.items[i] = spares.items[--spares.count];
        }
    }
    pthread_mutex_unlock(&spares_lock);
}

void driver_keep_as_spare(const Driver *driver)
{
    pthread_mutex_lock(&spares_lock);
    bool is_kept = LIST_PUSH(spares, (Driver){.file = driver->file, .channel = driver->channel});
    pthread_mutex_unlock(&spares_lock);
    if (!is_kept)
        channel_close(driver->channel, 0);
}
