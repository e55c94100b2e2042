#include "device/claim.h"

#include <stdio.h>

#include "base/clock.h"

static int open_claim_file(const DeviceInfo *device, Error *error)
{
    const char *folder = getenv("TESSERA_CLAIM_DIR");
    // A driver may divide the host's cores into several devices, which can be claimed one by one.
    return lock_file_open(folder && folder[0] ? folder : "/tmp/tessera-claims",
                          device->type == DEVICE_CPU ? device->id : device->hardware, error);
}

bool claim_if_free(Claim *claim, const DeviceInfo *device, Error *error)
{
    claim->descriptor = open_claim_file(device, error);
    if (claim->descriptor < 0)
        return false;
    // Only a sole holder gets the write lock. It then steps down, to let others share knowingly.
    if (lock_file_try(claim->descriptor, true) && lock_file_try(claim->descriptor, false))
        return true;
    char holder[64];
    claim_describe_holder(claim_other_holder(claim), holder, sizeof holder);
    claim_release(claim);
    return FAIL(error, STATUS_UNSUITABLE, "device %u is held by %s", device->index, holder);
}

void claim_shared(Claim *claim, const DeviceInfo *device)
{
    Error ignored;
    claim->descriptor = open_claim_file(device, &ignored);
    // A write lock lasts only a moment, unless its process is stopped just then.
    for (int attempt = 0;
         claim->descriptor >= 0 && attempt < 100 && !lock_file_try(claim->descriptor, false);
         attempt++)
        clock_sleep_ns(NS_PER_MS);
}

LockHolder claim_other_holder(const Claim *claim)
{
    return lock_file_other_holder(claim->descriptor);
}

void claim_describe_holder(LockHolder holder, char *text, size_t capacity)
{
    if (holder.pid > 0)
        snprintf(text, capacity, "process %d (%s)", holder.pid,
                 holder.name[0] ? holder.name : "tessera");
    else
        snprintf(text, capacity, "another process");
}

void claim_release(Claim *claim)
{
    lock_file_close(claim->descriptor);
    claim->descriptor = -1;
}
