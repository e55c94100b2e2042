// The one reader of numbers in text, and their writer. The locale has no effect on either, since
// the library runs in other people's processes. All are safe from any thread.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// Reads all `length` characters as one decimal number, such as -1.5e3, correctly rounded. One that
// is too large becomes an infinity. Blanks, "nan", "inf" and hexadecimal are refused.
bool number_parse(const char *text, size_t length, double *value);

// The same, with a point or a comma as the decimal mark, as programs write under some locales.
bool number_parse_either_mark(const char *text, size_t length, double *value);

#define NUMBER_MOST_WHOLE UINT64_C(1000000000000000000)

// Reads the digits that the text starts with, and returns how many there are. The value is zero
// for none, and stops growing at NUMBER_MOST_WHOLE.
size_t number_scan_whole(const char *text, size_t length, uint64_t *value);

// snprintf and vsnprintf, with a point as the decimal mark.
int number_format(char *text, size_t capacity, const char *format, ...) PRINTF_LIKE(3);
int number_vformat(char *text, size_t capacity, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
