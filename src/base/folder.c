// The part of file.h that looks at names and times, and not at content.
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

void file_remove(const char *path)
{
    unlink(path);
}

void file_touch(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}

double file_age_seconds(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? difftime(time(NULL), status.st_mtime) : 0;
}

bool file_create_unique(char *pattern)
{
    int descriptor = mkstemp(pattern);
    return descriptor >= 0 && close(descriptor) == 0;
}

void folder_visit(const char *path, void (*visit)(void *context, const char *name), void *context)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        visit(context, entry->d_name);
    closedir(folder);
}

char *path_resolve(const char *path)
{
    return realpath(path, NULL);
}

uint64_t folder_free_bytes(const char *path)
{
    struct statvfs status;
    if (statvfs(path, &status) != 0 || !status.f_blocks)
        return UINT64_MAX;
    return (uint64_t)status.f_bavail * status.f_frsize;
}

bool folder_make_private(const char *name, char *path, size_t capacity)
{
    const char *temporary = getenv("TMPDIR");
    struct stat status;
    snprintf(path, capacity, "%s/%s-%u", temporary && temporary[0] ? temporary : "/tmp", name,
             geteuid());
    mkdir(path, 0700);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & 022);
}
