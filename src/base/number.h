// The one reader of numbers in text. The locale has no effect on it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Reads all `length` characters as one decimal number, such as -1.5e3.
bool number_parse(const char *text, size_t length, double *value);
