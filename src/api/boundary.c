#include "api/boundary.h"

#include <string.h>

#include "base/text.h"

#define LARGEST_OPTIONS_BYTES 4096

const char *tessera_version(void)
{
    return TESSERA_VERSION;
}

bool boundary_report(bool ok, const Error *error, TesseraError *reported)
{
    static const TesseraStatus statuses[] = {
        [STATUS_USAGE] = TESSERA_ERROR_USAGE,       [STATUS_INPUT] = TESSERA_ERROR_INPUT,
        [STATUS_SYSTEM] = TESSERA_ERROR_SYSTEM,     [STATUS_MEMORY] = TESSERA_ERROR_MEMORY,
        [STATUS_DEVICE] = TESSERA_ERROR_DEVICE,     [STATUS_TIMED_OUT] = TESSERA_ERROR_DEVICE,
        [STATUS_UNSUITABLE] = TESSERA_ERROR_DEVICE, [STATUS_INTERRUPTED] = TESSERA_ERROR_CANCELLED};
    if (!ok && reported) {
        reported->status = statuses[error->status];
        text_copy(reported->message, sizeof reported->message, error->message);
    }
    return ok;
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
