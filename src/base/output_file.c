// Writing files, so that each appears whole or not at all.
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

#define FLUSHED_AT_ONCE (8 * MEBIBYTE)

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

struct OutputFile {
    const char *path;
    bool is_stream;
    Buffer held; // For a stream, which cannot go back.
    Draft draft;
    uint64_t flushed_bytes;
};

OutputFile *output_file_open(const char *path, Error *error)
{
    OutputFile *file = NEW(OutputFile);
    if (!file) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    *file =
        (OutputFile){.path = path, .is_stream = stream_at(path) >= 0, .draft = {.descriptor = -1}};
    if (file->is_stream ? file_check_writable(path, error) : draft_open(&file->draft, path, error))
        return file;
    output_file_free(file);
    return NULL;
}

static bool hold(Buffer *held, uint64_t offset, ByteView content)
{
    if (!memory_reserve(&held->data, &held->capacity, offset + content.size + 1, 1))
        return false;
    if (content.size)
        memcpy(held->data + offset, content.data, content.size);
    held->size = MAX_OF(held->size, offset + content.size);
    return true;
}

bool output_file_write(OutputFile *file, uint64_t offset, ByteView content, Error *error)
{
    if (file->is_stream)
        return hold(&file->held, offset, content) || FAIL_MEMORY(error);
    int descriptor = file->draft.descriptor;
    if (lseek(descriptor, (off_t)offset, SEEK_SET) < 0 || !write_all(descriptor, content))
        return FAIL_SYSTEM(error, errno, "%s: cannot write", file->path);
    // The disk starts on it now, which shortens the sync at the end. That reports any failure.
    if (offset >= file->flushed_bytes + FLUSHED_AT_ONCE) {
        sync_file_range(descriptor, (off_t)file->flushed_bytes,
                        (off_t)(offset - file->flushed_bytes), SYNC_FILE_RANGE_WRITE);
        file->flushed_bytes = offset;
    }
    return true;
}

bool output_file_publish(OutputFile *file, Error *error)
{
    bool ok = file->is_stream ? write_all(stream_at(file->path), buffer_view(&file->held))
                              : draft_publish(&file->draft);
    if (!ok)
        return FAIL_SYSTEM(error, errno, "%s: cannot write", file->path);
    if (!file->is_stream)
        close(file->draft.descriptor);
    file->draft.descriptor = -1;
    return true;
}

void output_file_free(OutputFile *file)
{
    if (!file)
        return;
    draft_discard(&file->draft);
    buffer_free(&file->held);
    free(file);
}

bool file_write_atomic(const char *path, ByteView content, Error *error)
{
    OutputFile *file = output_file_open(path, error);
    bool ok =
        file && output_file_write(file, 0, content, error) && output_file_publish(file, error);
    output_file_free(file);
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
