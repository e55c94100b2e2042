#include "api/boundary.h"

#include <string.h>

#define LARGEST_OPTIONS_BYTES 4096

const char *tessera_version(void)
{
    return TESSERA_VERSION;
}

bool boundary_report_in(Terms terms, bool ok, const Error *error, TesseraError *reported)
{
    static const TesseraStatus statuses[] = {
        [STATUS_USAGE] = TESSERA_ERROR_USAGE,       [STATUS_INPUT] = TESSERA_ERROR_INPUT,
        [STATUS_SYSTEM] = TESSERA_ERROR_SYSTEM,     [STATUS_MEMORY] = TESSERA_ERROR_MEMORY,
        [STATUS_DEVICE] = TESSERA_ERROR_DEVICE,     [STATUS_TIMED_OUT] = TESSERA_ERROR_DEVICE,
        [STATUS_UNSUITABLE] = TESSERA_ERROR_DEVICE, [STATUS_INTERRUPTED] = TESSERA_ERROR_CANCELLED};
    if (!ok && reported) {
        reported->status = statuses[error->status];
        boundary_translate(reported->message, sizeof reported->message, error->message, terms);
    }
    return ok;
}

bool boundary_report(bool ok, const Error *error, TesseraError *reported)
{
    return boundary_report_in(TERMS_OF_OPTIONS, ok, error, reported);
}

static void pass_on(void *context, const char *message)
{
    const PublicWarnings *warnings = context;
    char text[2 * sizeof(Error)];
    boundary_translate(text, sizeof text, message, warnings->terms);
    if (warnings->warn)
        warnings->warn(warnings->context, text);
}

Notifier boundary_notifier(PublicWarnings *warnings)
{
    return (Notifier){.warn = pass_on, .context = warnings};
}

bool boundary_copy(void *own, size_t own_bytes, const void *given, const char *type, Error *error)
{
    memset(own, 0, own_bytes);
    if (!given)
        return true;
    size_t bytes = *(const size_t *)given;
    if (bytes < sizeof bytes || bytes > LARGEST_OPTIONS_BYTES)
        return FAIL(error, STATUS_USAGE, "%s: its size is %zu; set it to sizeof(%s)", type, bytes,
                    type);
    for (size_t at = own_bytes; at < bytes; at++)
        if (((const uint8_t *)given)[at])
            return FAIL(error, STATUS_USAGE,
                        "%s: it uses fields that Tessera " TESSERA_VERSION " does not have", type);
    memcpy(own, given, MIN_OF(bytes, own_bytes));
    return true;
}

bool boundary_check(const char *field, double value, double least, double most, Error *error)
{
    return (value >= least && value <= most) ||
           FAIL(error, STATUS_USAGE, "%s is %g; expected %g to %g", field, value, least, most);
}
