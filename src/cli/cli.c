#include "cli/cli.h"

#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"

// Between progress lines in a log file.
#define LOG_INTERVAL_NS (10 * NS_PER_SECOND)

static atomic_bool interrupts_deferred, interrupted, thread_stuck, progress_shown, speaks_json;
static int64_t launch_ns, progress_logged_ns;

void cli_clear_progress(void)
{
    if (atomic_exchange(&progress_shown, false))
        fputs("\r\033[K", stderr);
}

void cli_speak_json(void)
{
    speaks_json = true;
}

void cli_say_event(const char *kind, json_t *fields)
{
    double seconds = seconds_from_ns(clock_now_ns() - launch_ns);
    json_t *event = json_extended(json_pack("{ss,sf}", "event", kind, "seconds", seconds), fields);
    char *line = json_dumps(event, JSON_REAL_PRECISION(6));
    if (line)
        fprintf(stderr, "%s\n", line);
    free(line);
    json_decref(event);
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

static void print_message(const char *kind, const char *text)
{
    if (speaks_json) {
        cli_say_event(kind, json_pack("{so}", "message", text_to_json(text)));
        return;
    }
    Buffer message = {0};
    buffer_printf(&message, "tessera: %s: %s\n", kind, text);
    write_printable(&message, stderr);
    buffer_free(&message);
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

static void print_failure(void *context, const char *message)
{
    (void)context;
    print_message("error", message);
}

Notifier cli_failure_notifier(void)
{
    return (Notifier){.warn = print_failure};
}

static void print_file(void *context, const char *path)
{
    (void)context;
    if (speaks_json)
        cli_say_event("file", json_pack("{so}", "path", text_to_json(path)));
}

Session *cli_create_session(const Settings *settings, Selection selection, Error *error)
{
    SessionOptions options = {.settings = settings,
                              .selection = selection,
                              .launch_ns = launch_ns,
                              .warnings = cli_notifier(),
                              .failures = cli_failure_notifier(),
                              .files = {.warn = print_file}};
    return session_create(&options, error);
}

void cli_destroy_session(Session *session)
{
    if (!session_destroy(session))
        cli_note_stuck_thread();
}

bool cli_list_devices(const Settings *settings, DeviceList *list, Error *error)
{
    Notifier notifier = cli_notifier();
    bool left_thread = false;
    bool ok = session_list_devices(settings, &notifier, list, &left_thread, error);
    if (left_thread)
        cli_note_stuck_thread();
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
    if (!speaks_json)
        write_printable(message, stderr);
    else if (message->size)
        print_message("summary", buffer_text(message));
    buffer_free(message);
}

void cli_show_progress(const char *line)
{
    if (process_error_stream_is_terminal()) {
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
        _Exit(EXIT_INTERRUPTED);
    if (!atomic_exchange(&interrupted, true))
        first_ns = clock_now_ns();
}

void cli_defer_interrupts(void)
{
    interrupts_deferred = true;
    process_catch_interrupts(on_interrupt); // Again, as some drivers install their own handlers.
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
    process_catch_interrupts(on_interrupt);
    process_survive_failed_writes();
}

int64_t cli_launch_ns(void)
{
    return launch_ns;
}

int cli_end(int status)
{
    if (thread_stuck) {
        fflush(NULL);
        _Exit(status);
    }
    return status;
}
