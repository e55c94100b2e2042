// The options, as data: one row gives an option's parsing and its line of help.
#pragma once

#include "cli/settings.h"

typedef struct Option Option;

struct Option {
    const char *name, *value_name; // No value name: a flag.
    unsigned sets;
    // On failure the message says what was expected; the caller adds the option and its value.
    bool (*parse)(const Option *option, const char *text, Settings *settings, Error *error);
    size_t offset; // Of its field in Settings.
    double least, most;
    const char *help;
};

// The last has no name.
extern const Option all_options[];

// Reads `count` finite numbers that `separator` divides, and nothing else.
bool parse_numbers(const char *text, char separator, double *values, size_t count);
