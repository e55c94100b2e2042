#include "cli/cli.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

// Between progress lines in a log file.
#define LOG_INTERVAL_NS (10 * NS_PER_SECOND)

static atomic_bool interrupts_deferred, interrupted, thread_stuck, progress_shown;
static int64_t launch_ns, progress_logged_ns;

void cli_clear_progress(void)
{
    if (atomic_exchange(&progress_shown, false))
        fputs("\r\033[K", stderr);
}

static void print_message(const char *kind, const char *text)
{
    Buffer message = {0};
    buffer_printf(&message, "tessera: %s: %s\n", kind, text);
    cli_say(&message);
}

int cli_fail(const Error *error)
{
    print_message("error", error->message);
    return error->status == STATUS_USAGE         ? EXIT_USAGE
           : error->status == STATUS_INTERRUPTED ? EXIT_INTERRUPTED
                                                 : EXIT_FAILED;
}

static void print_warning(void *context, const char *message)
{
    (void)context;
    print_message("warning", message);
}

Notifier cli_notifier(void)
{
    return (Notifier){.warn = print_warning};
}

static bool write_printable(Buffer *text, FILE *stream)
{
    Buffer clean = {0};
    cli_clear_progress();
    text_append_printable(&clean, buffer_text(text));
    bool ok = !text->failed && !clean.failed && fputs(buffer_text(&clean), stream) >= 0 &&
              fflush(stream) == 0;
    buffer_free(&clean);
    buffer_free(text);
    return ok;
}

int cli_print(Buffer *output)
{
    if (write_printable(output, stdout))
        return EXIT_DONE;
    print_message("error", "cannot write to standard output");
    return EXIT_FAILED;
}

void cli_say(Buffer *message)
{
    write_printable(message, stderr);
}

void cli_show_progress(const char *line)
{
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r%s\033[K", line);
        progress_shown = true;
    } else if (clock_now_ns() - progress_logged_ns > LOG_INTERVAL_NS) {
        fprintf(stderr, "%s\n", line);
        progress_logged_ns = clock_now_ns();
    }
}

static void on_interrupt(int signal_number)
{
    (void)signal_number;
    static _Atomic int64_t first_ns;
    // timeout(1) and some shells send one request twice, to the process and to its group.
    bool insisted = interrupted && clock_now_ns() - first_ns > NS_PER_SECOND / 2;
    if (!interrupts_deferred || insisted)
        _exit(EXIT_INTERRUPTED);
    if (!atomic_exchange(&interrupted, true))
        first_ns = clock_now_ns();
}

static void catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void cli_defer_interrupts(void)
{
    interrupts_deferred = true;
    catch_interrupts(); // Again, as some drivers install their own handlers.
}

bool cli_interrupted(void)
{
    return interrupted;
}

void cli_note_stuck_thread(void)
{
    thread_stuck = true;
}

void cli_start(void)
{
    launch_ns = progress_logged_ns = clock_now_ns();
    catch_interrupts();
    // A closed pipe or a full quota should be an error message, and not the end of a render.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int64_t cli_launch_ns(void)
{
    return launch_ns;
}

int cli_end(int status)
{
    if (thread_stuck) {
        fflush(NULL);
        _exit(status);
    }
    return status;
}
