#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pages.h"

static bool check_regular(const struct stat *status, const char *path, Error *error)
{
    return S_ISREG(status->st_mode) ||
           FAIL(error, STATUS_INPUT, "%s: cannot read: it is %s", path,
                S_ISDIR(status->st_mode) ? "a folder" : "not a regular file");
}

static bool read_open_file(int descriptor, const char *path, Buffer *content, Error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return FAIL_SYSTEM(error, errno, "%s: cannot read", path);
    if (!check_regular(&status, path, error))
        return false;
    size_t size = (size_t)status.st_size;
    if (!memory_reserve(&content->data, &content->capacity, size + 1, 1))
        return FAIL(error, STATUS_MEMORY, "%s: no memory for its %zu bytes", path, size);
    if (size >= 16 * MEBIBYTE)
        pages_populate(content->data, size);
    while (content->size < size) {
        ssize_t got = read(descriptor, content->data + content->size, size - content->size);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return FAIL_SYSTEM(error, errno, "%s: cannot read", path);
        content->size += got > 0 ? (size_t)got : 0;
    }
    content->data[content->size] = 0;
    return true;
}

bool file_read(const char *path, Buffer *content, Error *error)
{
    *content = (Buffer){0};
    // Merely opening a device can have effects.
    struct stat status;
    if (stat(path, &status) == 0 && !check_regular(&status, path, error))
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return FAIL_SYSTEM(error, errno, "%s: cannot open", path);
    bool ok = read_open_file(descriptor, path, content, error);
    close(descriptor);
    if (!ok)
        buffer_free(content);
    return ok;
}

uint64_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

uint64_t file_stamp(const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return 0;
    return (uint64_t)status.st_mtim.tv_sec * 1000000007 + (uint64_t)status.st_mtim.tv_nsec +
           (uint64_t)status.st_size;
}

bool file_is_same(const char *path, const char *other_path)
{
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other_path, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_hidden_beside(const char *file, const char *extension)
{
    const char *name = path_name(file);
    char *path;
    return asprintf(&path, "%.*s.%.200s.%s", (int)(name - file), file, name, extension) < 0 ? NULL
                                                                                            : path;
}

bool folder_create(const char *path, Error *error)
{
    char *partial = strdup(path);
    if (!partial)
        return FAIL_MEMORY(error);
    bool ok = true;
    size_t length = strlen(path);
    for (size_t end = 1; ok && end <= length; end++) {
        if (path[end] != '/' && path[end] != 0)
            continue;
        partial[end] = 0;
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            ok = FAIL_SYSTEM(error, errno, "%s: cannot create the folder", partial);
        partial[end] = path[end];
    }
    free(partial);
    return ok;
}

const char *path_extension(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *dot = strrchr(slash ? slash : path, '.');
    return dot ? dot + 1 : "";
}

bool path_has_extension(const char *path, const char *extension)
{
    return strcasecmp(path_extension(path), extension) == 0;
}

char *path_beside(const char *file, const char *relative)
{
    const char *slash = strrchr(file, '/');
    int folder_length = slash && relative[0] != '/' ? (int)(slash - file) + 1 : 0;
    char *joined;
    return asprintf(&joined, "%.*s%s", folder_length, file, relative) < 0 ? NULL : joined;
}
