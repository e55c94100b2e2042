#include "device/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

static int open_claim_file(const DeviceInfo *device, char path[PATH_MAX])
{
    const char *folder = getenv("TESSERA_CLAIM_DIR");
    folder = folder && folder[0] ? folder : "/tmp/tessera-claims";
    if (mkdir(folder, 0777) == 0)
        chmod(folder, 01777);
    // A driver may divide the host's cores into several devices, which can be claimed one by one.
    snprintf(path, PATH_MAX, "%s/%s", folder,
             device->type == DEVICE_CPU ? device->id : device->hardware);
    int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int descriptor = open(path, flags | O_CREAT | O_EXCL, 0666);
    if (descriptor < 0)
        return errno == EEXIST ? open(path, flags) : -1;
    fchmod(descriptor, 0666); // Other users' processes must be able to lock it too.
    return descriptor;
}

static bool try_lock(int descriptor, short type)
{
    return fcntl(descriptor, F_SETLK, &(struct flock){.l_type = type}) == 0;
}

bool claim_if_free(Claim *claim, const DeviceInfo *device, Error *error)
{
    char path[PATH_MAX];
    claim->descriptor = open_claim_file(device, path);
    if (claim->descriptor < 0)
        return FAIL_SYSTEM(error, errno, "%s: cannot claim the device", path);
    // Only a sole holder gets the write lock. It then steps down, to let others share knowingly.
    if (try_lock(claim->descriptor, F_WRLCK) && try_lock(claim->descriptor, F_RDLCK))
        return true;
    char holder[64];
    claim_describe_holder(claim_other_holder(claim), holder, sizeof holder);
    claim_release(claim);
    return FAIL(error, STATUS_UNSUITABLE, "device %u is held by %s", device->index, holder);
}

void claim_shared(Claim *claim, const DeviceInfo *device)
{
    char path[PATH_MAX];
    claim->descriptor = open_claim_file(device, path);
    // A write lock lasts only a moment, unless its process is stopped just then.
    for (int attempt = 0;
         claim->descriptor >= 0 && attempt < 100 && !try_lock(claim->descriptor, F_RDLCK);
         attempt++)
        clock_sleep_ns(NS_PER_MS);
}

ClaimHolder claim_other_holder(const Claim *claim)
{
    struct flock lock = {.l_type = F_WRLCK};
    if (claim->descriptor < 0 || fcntl(claim->descriptor, F_GETLK, &lock) != 0 ||
        lock.l_type == F_UNLCK)
        return (ClaimHolder){0};
    ClaimHolder holder = {.pid = lock.l_pid > 0 ? lock.l_pid : -1};
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/comm", holder.pid);
    FILE *file = fopen(path, "re");
    if (file) {
        if (fgets(holder.name, sizeof holder.name, file))
            holder.name[strcspn(holder.name, "\n")] = 0;
        fclose(file);
    }
    return holder;
}

void claim_describe_holder(ClaimHolder holder, char *text, size_t capacity)
{
    if (holder.pid > 0)
        snprintf(text, capacity, "process %d (%s)", holder.pid,
                 holder.name[0] ? holder.name : "tessera");
    else
        snprintf(text, capacity, "another process");
}

void claim_release(Claim *claim)
{
    if (claim->descriptor >= 0)
        close(claim->descriptor);
    claim->descriptor = -1;
}
