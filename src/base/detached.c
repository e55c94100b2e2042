#include "base/detached.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"

int detached_start(const char *command, ByteView order)
{
    int ends[2], process = 0;
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return 0;
    const char *arguments[] = {process_own_program(), command, NULL};
    SpawnRequest request = {.arguments = arguments, .descriptors = ends, .descriptor_count = 1};
    bool ok = write(ends[1], order.data, order.size) == (ssize_t)order.size &&
              process_spawn(&request, &process) == 0;
    close(ends[0]);
    close(ends[1]);
    return ok ? process : 0;
}

bool detached_has_ended(int process, int *status)
{
    int end = 0, found = waitpid(process, &end, WNOHANG);
    *status = found > 0 && WIFEXITED(end) ? WEXITSTATUS(end) : -1;
    return found != 0;
}

bool detached_take_order(void *order, size_t bytes)
{
    bool ok = read(PROCESS_RESULT_DESCRIPTOR, order, bytes) == (ssize_t)bytes;
    closefrom(PROCESS_RESULT_DESCRIPTOR);
    return ok;
}

void detached_end_within(unsigned seconds)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(seconds);
}
