// Failures and notices. Library code never prints or exits: it fills an Error or calls a Notifier.
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef enum {
    STATUS_OK,
    STATUS_USAGE,       // The caller asked for something that makes no sense.
    STATUS_INPUT,       // A file's content is wrong.
    STATUS_SYSTEM,      // The operating system refused.
    STATUS_MEMORY,      // Host memory ran out.
    STATUS_DEVICE,      // An OpenCL call or command failed.
    STATUS_TIMED_OUT,   // A driver did not answer.
    STATUS_UNSUITABLE,  // A device works but cannot do this job.
    STATUS_INTERRUPTED, // The caller cancelled.
} Status;

typedef struct {
    Status status;
    char message[1020];
} Error;

void error_set(Error *error, Status status, const char *format, ...) PRINTF_LIKE(3);

// Sets "<formatted text>: <the system's words for errno_value>".
void error_set_system(Error *error, int errno_value, const char *format, ...) PRINTF_LIKE(3);

// Puts "<formatted text>: " in front of the message, to say where it happened.
void error_locate(Error *error, const char *format, ...) PRINTF_LIKE(2);

// These are false, so that `return FAIL(...)` ends a function that returns success.
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), false)
#define FAIL_SYSTEM(error, ...) (error_set_system(error, __VA_ARGS__), false)
#define FAIL_AT(error, ...) (error_locate(error, __VA_ARGS__), false)
#define FAIL_MEMORY(error) FAIL(error, STATUS_MEMORY, "out of memory")

// Receives warnings. `warn` may be NULL; it is called from any thread.
typedef struct {
    void (*warn)(void *context, const char *message);
    void *context;
} Notifier;

void notifier_warn(const Notifier *notifier, const char *format, ...) PRINTF_LIKE(2);
