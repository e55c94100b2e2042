#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// A message is one line, so that no name in it can pass for a message of its own.
__attribute__((format(printf, 3, 0))) static void format_line(char *line, size_t capacity,
                                                              const char *format, va_list arguments)
{
    vsnprintf(line, capacity, format, arguments);
    for (char *at = strpbrk(line, "\r\n"); at; at = strpbrk(at, "\r\n"))
        *at = ' ';
}

static void append_cause(Error *error, const char *cause)
{
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, ": %s", cause);
}

void error_set(Error *error, Status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_line(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

void error_set_system(Error *error, int errno_value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_line(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    char buffer[128];
    append_cause(error, strerror_r(errno_value, buffer, sizeof buffer));
    error->status = STATUS_SYSTEM;
}

void error_locate(Error *error, const char *format, ...)
{
    Error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    format_line(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    append_cause(error, cause.message);
}

void notifier_warn(const Notifier *notifier, const char *format, ...)
{
    if (!notifier || !notifier->warn)
        return;
    char message[1536];
    va_list arguments;
    va_start(arguments, format);
    format_line(message, sizeof message, format, arguments);
    va_end(arguments);
    notifier->warn(notifier->context, message);
}
