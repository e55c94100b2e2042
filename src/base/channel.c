#include "base/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"

enum { SOCKET_DESCRIPTOR = 3, MEMORY_DESCRIPTOR, FIRST_FREE_DESCRIPTOR };

#define CANCEL_POLL_NS (10 * NS_PER_MS)
#define EXIT_POLL_NS (200 * NS_PER_US)
#define PARENT_POLL_NS (100 * NS_PER_MS)
// For the child to let its driver write its caches.
#define TIDYING_NS (400 * NS_PER_MS)
// A process that is stuck in the kernel may never die.
#define KILL_PATIENCE_NS NS_PER_SECOND

static bool await_events(const Channel *channel, short events, int64_t timeout_ns)
{
    struct pollfd request = {.fd = channel->socket, .events = events};
    struct timespec timeout = {timeout_ns / NS_PER_SECOND, timeout_ns % NS_PER_SECOND};
    return ppoll(&request, 1, &timeout, NULL) > 0;
}

static bool may_retry(const Channel *channel, short events)
{
    if (errno != EAGAIN && errno != EINTR)
        return false;
    return await_events(channel, events, CANCEL_POLL_NS) || !is_cancelled(channel->cancellation);
}

static bool channel_send(const Transport *transport, const void *bytes, size_t size)
{
    const Channel *channel = (const Channel *)transport;
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(channel->socket, (const char *)bytes + done, size - done,
                            MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && !may_retry(channel, POLLOUT))
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

static bool channel_receive(const Transport *transport, void *bytes, size_t size)
{
    const Channel *channel = (const Channel *)transport;
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(channel->socket, (char *)bytes + done, size - done, MSG_DONTWAIT);
        if (got == 0 || (got < 0 && !may_retry(channel, POLLIN)))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

static bool channel_await(const Transport *transport, int64_t timeout_ns)
{
    return await_events((const Channel *)transport, POLLIN, timeout_ns);
}

static Channel channel_over(int socket, int memory)
{
    struct stat status = {0};
    void *shared = MAP_FAILED;
    if (fstat(memory, &status) == 0 && status.st_size > 0)
        shared = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    return (Channel){.transport = {.send = channel_send,
                                   .receive = channel_receive,
                                   .await = channel_await,
                                   .is_local = true,
                                   .shared = shared == MAP_FAILED ? NULL : shared},
                     .socket = socket,
                     .shared_bytes = (size_t)status.st_size};
}

// Out of the way of the standard streams, which may be closed, and of the child's numbers.
static int moved_up(int descriptor)
{
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_FREE_DESCRIPTOR);
    close(descriptor);
    return moved;
}

// It is empty where a limit on the size of files forbids more. Returns a descriptor, or -1.
static int create_memory(size_t bytes)
{
    struct rlimit limit;
    int memory = moved_up(memfd_create("tessera", MFD_CLOEXEC));
    bool is_allowed = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= bytes;
    if (memory >= 0 && is_allowed && ftruncate(memory, (off_t)bytes) != 0) {
        close(memory);
        return -1;
    }
    return memory;
}

// The caller frees the list, but not its strings.
static const char **environment_with(const char *const *variables)
{
    LIST(const char *) all = {0};
    bool ok = true;
    for (const char *const *variable = variables; *variable; variable++)
        ok &= LIST_PUSH(all, *variable);
    for (char **inherited = environ; inherited && *inherited; inherited++) {
        bool is_replaced = false;
        for (const char *const *variable = variables; *variable; variable++)
            is_replaced |= strncmp(*inherited, *variable, strcspn(*variable, "=") + 1) == 0;
        ok &= is_replaced || LIST_PUSH(all, *inherited);
    }
    if (ok && LIST_PUSH(all, NULL))
        return all.items;
    free(all.items);
    return NULL;
}

Channel *channel_spawn(const char *const *arguments, const char *const *variables,
                       size_t shared_bytes, Error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set_system(error, errno, "cannot start %s", arguments[0]);
        return NULL;
    }
    int own = moved_up(ends[0]), inherited[] = {moved_up(ends[1]), create_memory(shared_bytes)};
    int failure = own < 0 || inherited[0] < 0 || inherited[1] < 0 ? EMFILE : 0, child = 0;
    const char **environment = environment_with(variables);
    Channel *channel = NEW(Channel);
    if (!environment || !channel)
        failure = ENOMEM;
    if (!failure) {
        *channel = channel_over(own, inherited[1]);
        // The child must not have the memory if we do not.
        if (!channel->transport.shared && ftruncate(inherited[1], 0) != 0)
            failure = errno;
    }
    if (!failure)
        failure = process_spawn(&(SpawnRequest){.arguments = arguments,
                                                .environment = environment,
                                                .descriptors = inherited,
                                                .descriptor_count = COUNT_OF(inherited),
                                                .shares_errors = true},
                                &child);
    free(environment);
    close(inherited[0]);
    close(inherited[1]);
    if (!failure) {
        channel->process = child;
        return channel;
    }
    if (channel && channel->transport.shared)
        munmap(channel->transport.shared, channel->shared_bytes);
    close(own);
    free(channel);
    error_set_system(error, failure, "cannot start %s", arguments[0]);
    return NULL;
}

// Leaves the child unreaped, so that its number stays its own. False if the program has reaped it.
static bool await_exit(int child, int64_t patience_ns, siginfo_t *end)
{
    for (int64_t deadline_ns = clock_now_ns() + patience_ns;; clock_sleep_ns(EXIT_POLL_NS)) {
        *end = (siginfo_t){0};
        if (waitid(P_PID, (id_t)child, end, WEXITED | WNOHANG | WNOWAIT) != 0)
            return false;
        if (end->si_pid || clock_now_ns() >= deadline_ns)
            return true;
    }
}

ProcessOutcome channel_close(Channel *channel, int64_t grace_ns)
{
    ProcessOutcome outcome = {.end = PROCESS_CANCELLED};
    if (!channel)
        return outcome;
    shutdown(channel->socket, SHUT_RDWR);
    close(channel->socket);
    if (channel->transport.shared)
        munmap(channel->transport.shared, channel->shared_bytes);
    siginfo_t end;
    if (await_exit(channel->process, grace_ns, &end)) {
        if (end.si_pid)
            outcome = (ProcessOutcome){.end = end.si_code == CLD_EXITED ? PROCESS_EXITED
                                                                        : PROCESS_CRASHED,
                                       .code = end.si_status};
        kill(-channel->process, SIGKILL);
        await_exit(channel->process, KILL_PATIENCE_NS, &end);
        waitpid(channel->process, NULL, WNOHANG);
    }
    free(channel);
    return outcome;
}

static void *close_at_once(void *channel)
{
    channel_close(channel, 0);
    return NULL;
}

void channel_abandon(Channel *channel)
{
    siginfo_t end;
    if (await_exit(channel->process, 0, &end))
        kill(-channel->process, SIGKILL);
    pthread_t thread;
    if (thread_start(&thread, close_at_once, channel))
        pthread_detach(thread);
    else
        close_at_once(channel);
}

Channel channel_accept(void)
{
    // Drivers install handlers of their own, so these are blocked and not just ignored.
    sigset_t requests;
    sigemptyset(&requests);
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGTTOU};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&requests, numbers[i]);
    sigprocmask(SIG_SETMASK, &requests, NULL);
    Channel channel = channel_over(SOCKET_DESCRIPTOR, MEMORY_DESCRIPTOR);
    channel.process = getppid();
    fcntl(SOCKET_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
    closefrom(MEMORY_DESCRIPTOR); // Also those that the parent's program left open.
    return channel;
}

void channel_follow_parent(const Channel *channel)
{
    // PR_SET_PDEATHSIG would end it with the thread that started it. A fork of the parent keeps the
    // socket open.
    while (!await_events(channel, POLLRDHUP, PARENT_POLL_NS) && getppid() == channel->process) {
    }
    clock_sleep_ns(TIDYING_NS);
    for (;;)
        kill(getpgrp() == getpid() ? 0 : getpid(), SIGKILL);
}
