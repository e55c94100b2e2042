#include "device/claim.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"

// Closing any descriptor of a file ends all of the process's locks on it, so claims share one.
struct ClaimFile {
    ClaimFile *next;
    char name[sizeof((DeviceInfo *)0)->id];
    int descriptor;
    size_t claims;
};

static pthread_mutex_t files_lock = PTHREAD_MUTEX_INITIALIZER;
static ClaimFile *open_files;

static ClaimFile *open_file(const DeviceInfo *device, Error *error)
{
    // A driver may divide the host's cores into several devices, which can be claimed one by one.
    const char *name = device->type == DEVICE_CPU ? device->id : device->hardware;
    ClaimFile *file = open_files;
    while (file && strcmp(file->name, name) != 0)
        file = file->next;
    if (!file) {
        const char *folder = getenv("TESSERA_CLAIM_DIR");
        int descriptor =
            lock_file_open(folder && folder[0] ? folder : "/tmp/tessera-claims", name, error);
        if (descriptor < 0 || !((file = NEW(ClaimFile)) || FAIL_MEMORY(error))) {
            lock_file_close(descriptor);
            return NULL;
        }
        *file = (ClaimFile){.next = open_files, .descriptor = descriptor};
        text_copy(file->name, sizeof file->name, name);
        open_files = file;
    }
    file->claims++;
    return file;
}

static void close_file(Claim *claim)
{
    ClaimFile *file = claim->file, **link = &open_files;
    claim->file = NULL;
    if (!file || --file->claims)
        return;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    lock_file_close(file->descriptor);
    free(file);
}

bool claim_if_free(Claim *claim, const DeviceInfo *device, Error *error)
{
    pthread_mutex_lock(&files_lock);
    ClaimFile *file = claim->file = open_file(device, error);
    // Only a sole holder gets the write lock. It then steps down, to let others share knowingly.
    if (file && !(file->claims == 1 && lock_file_try(file->descriptor, true) &&
                  lock_file_try(file->descriptor, false))) {
        char holder[64] = "another renderer of this process";
        if (file->claims == 1)
            claim_describe_holder(claim_other_holder(claim), holder, sizeof holder);
        close_file(claim);
        error_set(error, STATUS_UNSUITABLE, "device %u is held by %s", device->index, holder);
    }
    pthread_mutex_unlock(&files_lock);
    return claim->file != NULL;
}

void claim_shared(Claim *claim, const DeviceInfo *device)
{
    Error ignored;
    pthread_mutex_lock(&files_lock);
    claim->file = open_file(device, &ignored);
    // A write lock lasts only a moment, unless its process is stopped just then.
    for (int attempt = 0;
         claim->file && attempt < 100 && !lock_file_try(claim->file->descriptor, false); attempt++)
        clock_sleep_ns(NS_PER_MS);
    pthread_mutex_unlock(&files_lock);
}

LockHolder claim_other_holder(const Claim *claim)
{
    return claim->file ? lock_file_other_holder(claim->file->descriptor) : (LockHolder){0};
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
    pthread_mutex_lock(&files_lock);
    close_file(claim);
    pthread_mutex_unlock(&files_lock);
}
