#include "base/number.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

static locale_t c_locale;

static void create_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", NULL);
}

// NULL without memory.
static locale_t get_c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_c_locale);
    return c_locale;
}

// Appends the digits at `at` to `*value`, and returns their end.
static inline const char *append_digits(const char *at, const char *end, uint64_t *value)
{
    uint64_t sum = *value;
    for (; at < end && *at >= '0' && *at <= '9'; at++)
        sum = MIN_OF(10 * sum + (uint64_t)(*at - '0'), NUMBER_MOST_WHOLE);
    *value = sum;
    return at;
}

size_t number_scan_whole(const char *text, size_t length, uint64_t *value)
{
    *value = 0;
    return (size_t)(append_digits(text, text + length, value) - text);
}

static inline const char *skip_sign(const char *at, const char *end, bool *is_negative)
{
    *is_negative = at < end && *at == '-';
    return at < end && (*at == '-' || *at == '+') ? at + 1 : at;
}

// The text is known to be a number, but lacks the terminator and perhaps the point.
static bool convert_by_library(const char *text, size_t length, double *value)
{
    char local[64];
    locale_t locale = get_c_locale();
    if (!locale)
        return false;
    char *copy = length < sizeof local ? local : malloc(length + 1);
    if (!copy)
        return false;
    memcpy(copy, text, length);
    copy[length] = 0;
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    *value = strtod_l(copy, NULL, locale);
    if (copy != local)
        free(copy);
    return true;
}

static bool parse(const char *text, size_t length, char other_mark, double *value)
{
    const char *end = text + length;
    bool is_negative;
    const char *start = skip_sign(text, end, &is_negative);
    uint64_t significand = 0;
    const char *at = append_digits(start, end, &significand);
    int64_t whole_digits = at - start;
    int64_t decimals = 0;
    if (at < end && (*at == '.' || *at == other_mark)) {
        start = at + 1;
        at = append_digits(start, end, &significand);
        decimals = at - start;
    }
    if (!whole_digits && !decimals)
        return false;

    int64_t exponent = -decimals;
    if (at < end && (*at == 'e' || *at == 'E')) {
        bool divides;
        uint64_t written = 0;
        start = skip_sign(at + 1, end, &divides);
        at = append_digits(start, end, &written);
        if (at == start)
            return false;
        exponent += divides ? -(int64_t)written : (int64_t)written;
    }
    if (at != end)
        return false;

    // Where both factors are exact, one operation rounds correctly (Clinger, 1990). With strtod_l
    // alone, loading takes 1.6 times the instructions for an OBJ file, and 2.3 times for an ASCII
    // PLY.
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (significand >= UINT64_C(1) << 53 || exponent < -22 || exponent > 22)
        return convert_by_library(text, length, value);
    double size = exponent < 0 ? (double)significand / powers[-exponent]
                               : (double)significand * powers[exponent];
    *value = is_negative ? -size : size;
    return true;
}

bool number_parse(const char *text, size_t length, double *value)
{
    return parse(text, length, '.', value);
}

bool number_parse_either_mark(const char *text, size_t length, double *value)
{
    return parse(text, length, ',', value);
}

int number_vformat(char *text, size_t capacity, const char *format, va_list arguments)
{
    locale_t callers = uselocale(get_c_locale());
    int length = vsnprintf(text, capacity, format, arguments);
    uselocale(callers);
    return length;
}

int number_format(char *text, size_t capacity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = number_vformat(text, capacity, format, arguments);
    va_end(arguments);
    return length;
}
