#include "base/number.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

bool number_parse(const char *text, size_t length, double *value)
{
    // Cut out first, so that "0x10" is not taken for one hexadecimal number.
    char digits[512];
    if (!length || length >= sizeof digits)
        return false;
    memcpy(digits, text, length);
    digits[length] = 0;
    if (strspn(digits, "+-.0123456789eE") != length)
        return false;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return false;
    char *end;
    *value = strtod_l(digits, &end, plain);
    freelocale(plain);
    return !*end;
}
