#include "base/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define POLL_INTERVAL_MS 10
#define KILL_PATIENCE_NS NS_PER_SECOND

int process_spawn(const SpawnRequest *request, int *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    failure = posix_spawnattr_init(&attributes);
    if (!failure) {
        // A process group of its own keeps the terminal's Ctrl-C from looking like a crash.
        failure = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
        for (int i = 0; !failure && i < (int)request->descriptor_count; i++)
            failure = posix_spawn_file_actions_adddup2(&actions, request->descriptors[i],
                                                       PROCESS_RESULT_DESCRIPTOR + i);
        for (int stream = 0; !failure && stream < (request->shares_errors ? 2 : 3); stream++)
            failure = posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
        if (!failure && request->errs_to_last)
            failure = posix_spawn_file_actions_adddup2(
                &actions, PROCESS_RESULT_DESCRIPTOR + (int)request->descriptor_count - 1,
                STDERR_FILENO);
        if (!failure)
            failure =
                posix_spawn(child, request->arguments[0], &actions, &attributes,
                            (char *const *)request->arguments,
                            request->environment ? (char *const *)request->environment : environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

// Waits briefly for bytes. Returns false once the pipe is closed.
static bool receive(int descriptor, Buffer *result, bool *got_any)
{
    struct pollfd request = {.fd = descriptor, .events = POLLIN};
    *got_any = false;
    if (poll(&request, 1, POLL_INTERVAL_MS) <= 0)
        return true;
    uint8_t chunk[65536];
    ssize_t got = read(descriptor, chunk, sizeof chunk);
    if (got > 0)
        buffer_append(result, chunk, (size_t)got);
    *got_any = got > 0;
    return got > 0 || (got < 0 && errno == EINTR);
}

static void kill_child(pid_t child)
{
    kill(-child, SIGKILL);
    // A process stuck inside a kernel driver may never die, so this wait is bounded too.
    int64_t patience_ns = clock_now_ns() + KILL_PATIENCE_NS;
    while (waitpid(child, NULL, WNOHANG) == 0 && clock_now_ns() < patience_ns)
        clock_sleep_ns(NS_PER_MS);
}

static void supervise(pid_t child, int descriptor, int64_t deadline_ns, ProcessOutcome *outcome)
{
    bool open = true, got_any = false;
    int status = 0;
    Stopwatch awake = stopwatch_start();
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (stopwatch_read_ns(&awake) > deadline_ns) {
            outcome->end = PROCESS_TIMED_OUT;
            kill_child(child);
            return;
        }
        if (open)
            open = receive(descriptor, &outcome->result, &got_any);
        else
            clock_sleep_ns(NS_PER_MS);
    }
    while (open && receive(descriptor, &outcome->result, &got_any) && got_any) {
    }
    outcome->end = WIFSIGNALED(status) ? PROCESS_CRASHED : PROCESS_EXITED;
    outcome->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
}

bool process_run(const char *const *arguments, int64_t deadline_ns, ProcessOutcome *outcome,
                 Error *error)
{
    *outcome = (ProcessOutcome){0};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL_SYSTEM(error, errno, "cannot open a pipe to a child process");
    pid_t child = 0;
    int failure = process_spawn(
        &(SpawnRequest){.arguments = arguments, .descriptors = &ends[1], .descriptor_count = 1},
        &child);
    close(ends[1]);
    if (!failure)
        supervise(child, ends[0], deadline_ns, outcome);
    close(ends[0]);
    if (failure)
        return FAIL_SYSTEM(error, failure, "cannot start %s", arguments[0]);
    if (outcome->result.failed) {
        buffer_free(&outcome->result);
        return FAIL_MEMORY(error);
    }
    return true;
}

void process_follow_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

bool process_send_result(ByteView result)
{
    FILE *pipe = fdopen(PROCESS_RESULT_DESCRIPTOR, "w");
    if (!pipe)
        return false;
    bool written = !result.size || fwrite(result.data, 1, result.size, pipe) == result.size;
    return fclose(pipe) == 0 && written;
}

const char *process_own_program(void)
{
    return "/proc/self/exe";
}

// The shared library, or the program that this code is linked into.
static char *own_module(void)
{
    static const char anchor = 0;
    Dl_info symbol;
    struct link_map *module = NULL;
    bool is_library =
        dladdr1(&anchor, &symbol, (void **)&module, RTLD_DL_LINKMAP) && module->l_name[0];
    return path_resolve(is_library ? module->l_name : process_own_program());
}

char *process_find_helper(const char *name)
{
    char *module = own_module();
    if (!module)
        return NULL;
    int folder = (int)(strrchr(module, '/') - module);
    const char *search_path = getenv("PATH");
    const char *const below[] = {"", "/../bin", "/../../bin"};
    Buffer path = {0};
    bool found = false;
    for (size_t i = 0; !found && i < COUNT_OF(below); i++) {
        buffer_free(&path);
        buffer_printf(&path, "%.*s%s/%s", folder, module, below[i], name);
        found = access(buffer_text(&path), X_OK) == 0;
    }
    for (const char *at = search_path; !found && at && *at; at += strspn(at, ":")) {
        int length = (int)strcspn(at, ":");
        buffer_free(&path);
        buffer_printf(&path, "%.*s/%s", length, at, name);
        found = access(buffer_text(&path), X_OK) == 0;
        at += length;
    }
    // For a static link. Another user may have taken such a place since.
    const char *const known[] = {TESSERA_INSTALL_FOLDER, TESSERA_BUILD_FOLDER};
    for (size_t i = 0; !found && i < COUNT_OF(known); i++) {
        struct stat status;
        buffer_free(&path);
        buffer_printf(&path, "%s/%s", known[i], name);
        found = stat(buffer_text(&path), &status) == 0 &&
                (status.st_uid == 0 || status.st_uid == geteuid());
    }
    free(module);
    if (!found)
        buffer_free(&path);
    return (char *)path.data;
}

// getrusage would give the peak of the program that started this one, where that is larger.
uint64_t process_peak_memory_bytes(void)
{
    static const char key[] = "VmHWM:";
    FILE *file = fopen("/proc/self/status", "re");
    if (!file)
        return 0;
    uint64_t kibibytes = 0;
    for (char line[128]; !kibibytes && fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            kibibytes = strtoull(line + strlen(key), NULL, 10);
    fclose(file);
    return kibibytes * 1024;
}

void process_catch_interrupts(void (*handler)(int signal_number))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction before;
    if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN) // As by nohup.
        sigaction(SIGHUP, &action, NULL);
}

void process_survive_failed_writes(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool process_error_stream_is_terminal(void)
{
    return isatty(STDERR_FILENO);
}

void process_reserve_standard_streams(void)
{
    for (int stream = 0; stream < 3; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}
