#include "session/key_values.h"

#include "base/text.h"
#include "session/settings.h"
#include "shared/exact_math.h"

bool parse_hex_color(const char *text, double rgb[3])
{
    if (text[0] != '#' || strlen(text) != 7 || strspn(text + 1, "0123456789abcdefABCDEF") != 6)
        return false;
    unsigned long bits = strtoul(text + 1, NULL, 16);
    for (int c = 0; c < 3; c++)
        rgb[c] = (double)(bits >> (16 - 8 * c) & 255) / 255;
    return true;
}

bool key_values_read(const char **text, KeyValues *part, Error *error)
{
    const char *at = *text + strspn(*text, ", ");
    size_t length = strcspn(at, "=,");
    *part = (KeyValues){0};
    text_copy(part->key, MIN_OF(length + 1, sizeof part->key), at);
    if (at[length] != '=')
        return FAIL(error, STATUS_USAGE, "expected = and a value after \"%s\"", part->key);
    at += length;
    do {
        char value[64];
        length = strcspn(++at, ",");
        text_copy(value, MIN_OF(length + 1, sizeof value), at);
        at += length;
        if (!part->count && parse_hex_color(value, part->values)) {
            for (; part->count < 3; part->count++)
                part->values[part->count] = linear_from_srgb((float)part->values[part->count]);
        } else if (part->count == MOST_KEY_VALUES ||
                   !parse_numbers(value, 0, &part->values[part->count++], 1)) {
            return FAIL(error, STATUS_USAGE, "expected up to %d numbers after %s=", MOST_KEY_VALUES,
                        part->key);
        }
    } while (*at && strspn(at + 1 + strspn(at + 1, " "), "+-.0123456789"));
    *text = at;
    return true;
}
