#include "base/lock_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

int lock_file_open(const char *folder, const char *name, Error *error)
{
    char path[PATH_MAX];
    if (mkdir(folder, 0777) == 0)
        chmod(folder, 01777);
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int descriptor = open(path, flags | O_CREAT | O_EXCL, 0666);
    if (descriptor >= 0)
        fchmod(descriptor, 0666); // Other users' processes must be able to lock it too.
    else if (errno == EEXIST)
        descriptor = open(path, flags);
    if (descriptor < 0)
        error_set_system(error, errno, "%s: cannot claim the device", path);
    return descriptor;
}

bool lock_file_try(int descriptor, bool exclusive)
{
    return fcntl(descriptor, F_SETLK, &(struct flock){.l_type = exclusive ? F_WRLCK : F_RDLCK}) ==
           0;
}

LockHolder lock_file_other_holder(int descriptor)
{
    struct flock lock = {.l_type = F_WRLCK};
    if (fcntl(descriptor, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return (LockHolder){0};
    LockHolder holder = {.pid = lock.l_pid > 0 ? lock.l_pid : -1};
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

void lock_file_close(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

bool file_lock_take(FileLock *lock, const char *file, Error *error)
{
    char *resolved = path_resolve(file),
         *path = path_hidden_beside(resolved ? resolved : file, "lock");
    free(resolved);
    *lock = (FileLock){0};
    if (!path)
        return FAIL_MEMORY(error);
    int cause = 0;
    while (!cause) {
        struct stat locked, named;
        int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
        if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) != 0 ||
            fstat(descriptor, &locked) != 0) {
            cause = errno;
        } else if (stat(path, &named) == 0 && named.st_ino == locked.st_ino) {
            // Otherwise its last holder has just removed it.
            *lock = (FileLock){.path = path, .descriptor = descriptor};
            return true;
        }
        lock_file_close(descriptor);
    }
    free(path);
    return cause != EWOULDBLOCK ||
           FAIL(error, STATUS_SYSTEM, "%s: it is in use by another job", file);
}

void file_lock_release(FileLock *lock)
{
    if (lock->path) {
        unlink(lock->path);
        close(lock->descriptor);
    }
    free(lock->path);
    *lock = (FileLock){0};
}
