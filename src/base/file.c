#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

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

// A file being written beside the one that it will replace.
typedef struct {
    char *target;
    char *temporary;
    int descriptor;
    bool nameless;
} Draft;

static void draft_discard(Draft *draft)
{
    if (draft->descriptor >= 0) {
        close(draft->descriptor);
        unlink(draft->temporary);
    }
    free(draft->target);
    free(draft->temporary);
}

static bool draft_open(Draft *draft, const char *path, Error *error)
{
    *draft = (Draft){.descriptor = -1, .target = realpath(path, NULL)};
    if (!draft->target && errno == ENAMETOOLONG)
        return FAIL_SYSTEM(error, errno, "%s: cannot write", path);
    if (!draft->target)
        draft->target = strdup(path);
    char name[64];
    snprintf(name, sizeof name, ".tessera-%d-%llx.tmp", gettid(), (long long)clock_now_ns());
    draft->temporary = draft->target ? path_beside(draft->target, name) : NULL;
    if (!draft->temporary)
        return FAIL_MEMORY(error);

    struct stat existing;
    bool exists = stat(draft->target, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode))
        return FAIL(error, STATUS_SYSTEM, "%s: cannot write: it is %s", path,
                    S_ISDIR(existing.st_mode) ? "a folder" : "not a regular file");
    if (exists && access(draft->target, W_OK) != 0)
        return FAIL_SYSTEM(error, errno, "%s: cannot write", path);
    // A file without a name leaves nothing behind if the process is killed.
    char *folder = path_beside(draft->target, ".");
    draft->descriptor = folder && access("/proc/self/fd", F_OK) == 0
                            ? open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666)
                            : -1;
    draft->nameless = draft->descriptor >= 0;
    free(folder);
    if (!draft->nameless)
        draft->descriptor = open(draft->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (draft->descriptor < 0)
        return FAIL_SYSTEM(error, errno, "%s: cannot write", path);
    if (exists)
        fchmod(draft->descriptor, existing.st_mode & 0777);
    return true;
}

static bool write_all(int descriptor, ByteView content)
{
    for (size_t done = 0; done < content.size;) {
        ssize_t written = write(descriptor, content.data + done, content.size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static bool draft_publish(const Draft *draft)
{
    char own_path[48];
    snprintf(own_path, sizeof own_path, "/proc/self/fd/%d", draft->descriptor);
    if (fsync(draft->descriptor) != 0 ||
        (draft->nameless &&
         linkat(AT_FDCWD, own_path, AT_FDCWD, draft->temporary, AT_SYMLINK_FOLLOW) != 0) ||
        rename(draft->temporary, draft->target) != 0)
        return false;
    // So that the new name outlasts a power cut too. The old content is whole either way.
    char *folder = path_beside(draft->target, ".");
    int descriptor = folder ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
    free(folder);
    return true;
}

// Those that this program opens for itself are all closed on exec.
static bool is_inherited_for_writing(int descriptor)
{
    return fcntl(descriptor, F_GETFD) == 0 && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

// The open descriptor that the path stands for, or -1. Replacing its file would lose what is there.
static int stream_at(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        size_t length = strlen(folders[i]);
        if (strncmp(path, folders[i], length) == 0 && path[length] &&
            !path[length + strspn(path + length, "0123456789")])
            return (int)MIN_OF(strtol(path + length, NULL, 10), INT_MAX);
    }
    struct stat named, opened;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO && stat(path, &named) == 0; stream++)
        if (is_inherited_for_writing(stream) && fstat(stream, &opened) == 0 &&
            named.st_dev == opened.st_dev && named.st_ino == opened.st_ino)
            return stream;
    return -1;
}

bool file_write_atomic(const char *path, ByteView content, Error *error)
{
    int stream = stream_at(path);
    if (stream >= 0)
        return file_check_writable(path, error) &&
               (write_all(stream, content) || FAIL_SYSTEM(error, errno, "%s: cannot write", path));
    Draft draft;
    bool ok = draft_open(&draft, path, error);
    if (ok && !(write_all(draft.descriptor, content) && draft_publish(&draft)))
        ok = FAIL_SYSTEM(error, errno, "%s: cannot write", path);
    if (ok) {
        close(draft.descriptor);
        draft.descriptor = -1;
    }
    draft_discard(&draft);
    return ok;
}

bool file_append(const char *path, ByteView content, Error *error)
{
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    bool ok = (descriptor >= 0 && write_all(descriptor, content)) ||
              FAIL_SYSTEM(error, errno, "%s: cannot write", path);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

bool file_check_writable(const char *path, Error *error)
{
    int stream = stream_at(path);
    if (stream >= 0)
        return is_inherited_for_writing(stream) ||
               FAIL(error, STATUS_SYSTEM, "%s: cannot write: it is closed", path);
    Draft draft;
    bool ok = draft_open(&draft, path, error);
    draft_discard(&draft);
    return ok;
}

bool file_is_same(const char *path, const char *other_path)
{
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other_path, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool file_will_be_same(const char *path, const char *other_path)
{
    int stream = stream_at(path);
    if (stream >= 0)
        return stream == stream_at(other_path);
    if (file_is_same(path, other_path))
        return true;
    char *folders[] = {path_beside(path, "."), path_beside(other_path, ".")};
    bool is_same = strcmp(path_name(path), path_name(other_path)) == 0 && folders[0] &&
                   folders[1] &&
                   (strcmp(folders[0], folders[1]) == 0 || file_is_same(folders[0], folders[1]));
    free(folders[0]);
    free(folders[1]);
    return is_same;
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
