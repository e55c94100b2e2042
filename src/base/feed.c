#include "base/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// Above those that the child gets, so that none is overwritten on the way there.
static int moved_up(int descriptor)
{
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, PROCESS_RESULT_DESCRIPTOR + 2);
    close(descriptor);
    return moved;
}

// A socket, since writing to a pipe that has lost its reader would end the caller's process.
bool feed_start(Feed *feed, const char *const *arguments, Error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_SYSTEM(error, errno, "cannot open a pipe to %s", arguments[0]);
    const int given[2] = {moved_up(ends[1]), moved_up(memfd_create("errors", MFD_CLOEXEC))};
    SpawnRequest request = {
        .arguments = arguments, .descriptors = given, .descriptor_count = 2, .errs_to_last = true};
    *feed = (Feed){.input = ends[0], .errors = given[1]};
    int failure = process_spawn(&request, &feed->child);
    close(given[0]);
    if (!failure)
        return true;
    close(feed->input);
    close(feed->errors);
    *feed = (Feed){0};
    return FAIL_SYSTEM(error, failure, "cannot start %s", arguments[0]);
}

bool feed_write(const Feed *feed, ByteView bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t sent = send(feed->input, bytes.data + done, bytes.size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool feed_finish(Feed *feed, Error *error)
{
    if (!feed->child)
        return true;
    close(feed->input);
    int status = 0;
    while (waitpid(feed->child, &status, 0) < 0 && errno == EINTR) {
    }
    char message[400] = "";
    bool has_message = pread(feed->errors, message, sizeof message - 1, 0) > 0;
    message[strcspn(message, "\n")] = 0;
    close(feed->errors);
    *feed = (Feed){0};
    return (WIFEXITED(status) && WEXITSTATUS(status) == 0) ||
           FAIL(error, STATUS_SYSTEM, "%s", has_message ? message : "it gave no reason");
}
