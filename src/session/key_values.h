// Parts of an option such as "color=1,0.5,0,roughness=0.2".
#pragma once

#include "base/error.h"
#include "base/memory.h"

#define MOST_KEY_VALUES 4

typedef struct {
    char key[48];
    double values[MOST_KEY_VALUES];
    size_t count;
} KeyValues;

// Reads one, with the comma before it, and moves on. A value of #RRGGBB gives linear red, green and
// blue.
bool key_values_read(const char **text, KeyValues *part, Error *error);

// #RRGGBB, to sRGB from 0 to 1.
bool parse_hex_color(const char *text, double rgb[3]);
