#include "base/text.h"

#include <stdio.h>
#include <string.h>

#include "base/number.h"

ShortText text_bytes(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    ShortText result;
    number_format(result.text, sizeof result.text, "%.*f %s", unit ? 1 : 0, value, units[unit]);
    return result;
}

ShortText text_count(double count)
{
    static const char *const units[] = {"", " k", " M", " G", " T"};
    size_t unit = 0;
    for (; count >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        count /= 1000;
    ShortText result;
    number_format(result.text, sizeof result.text, "%.3g%s", count, units[unit]);
    return result;
}

ShortText text_duration(double seconds)
{
    ShortText result;
    unsigned whole = (unsigned)CLAMPED(seconds + 0.5, 0, 4e9);
    if (seconds < 59.5)
        number_format(result.text, sizeof result.text, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    else if (whole < 3600)
        snprintf(result.text, sizeof result.text, "%u min %u s", whole / 60, whole % 60);
    else
        snprintf(result.text, sizeof result.text, "%u h %u min", whole / 3600, whole / 60 % 60);
    return result;
}

void text_copy(char *destination, size_t capacity, const char *text)
{
    size_t length = strnlen(text, capacity - 1);
    memcpy(destination, text, length);
    destination[length] = 0;
}

size_t text_utf8_length(const uint8_t *text, size_t size)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc0 || text[0] > 0xf4 || length > size)
        return 0;
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code >= smallest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

static bool is_control(const uint8_t *sequence, size_t length)
{
    if (length == 1)
        return (sequence[0] < ' ' && sequence[0] != '\n') || sequence[0] == 0x7f;
    return sequence[0] == 0xc2 && sequence[1] < 0xa0;
}

static void append_clean(Buffer *buffer, const char *text, bool escape_xml)
{
    const uint8_t *at = (const uint8_t *)text;
    buffer_append(buffer, "", 0);
    for (size_t left = strlen(text); left;) {
        size_t length = text_utf8_length(at, left);
        if (!length || is_control(at, length))
            buffer_append_text(buffer, "?");
        else if (escape_xml && strchr("<>&\"'", *at))
            buffer_printf(buffer, "&#%d;", *at);
        else
            buffer_append(buffer, at, length);
        at += MAX_OF(length, 1);
        left -= MAX_OF(length, 1);
    }
}

void text_append_printable(Buffer *buffer, const char *text)
{
    append_clean(buffer, text, false);
}

void text_append_xml(Buffer *buffer, const char *text)
{
    append_clean(buffer, text, true);
}

json_t *text_to_json(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    Buffer clean = {0};
    text_append_printable(&clean, text);
    string = clean.failed ? NULL : json_string(buffer_text(&clean));
    buffer_free(&clean);
    return string;
}

void text_append_json(Buffer *buffer, json_t *document)
{
    char *text = document ? json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) : NULL;
    if (text)
        buffer_printf(buffer, "%s\n", text);
    else
        buffer->failed = true;
    free(text);
    json_decref(document);
}

size_t text_distance(const char *first, const char *second)
{
    enum { LONGEST = 63 };
    size_t columns = strnlen(second, LONGEST);
    size_t row[LONGEST + 1];
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; first[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= columns; j++) {
            size_t replace = diagonal + (first[i] != second[j - 1]);
            diagonal = row[j];
            row[j] = MIN_OF(replace, MIN_OF(row[j], row[j - 1]) + 1);
        }
    }
    return row[columns];
}

void text_append_shell_word(Buffer *buffer, const char *text)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.,/:=_@%";
    if (text[0] && !text[strspn(text, plain)]) {
        buffer_append_text(buffer, text);
        return;
    }
    // Control characters and stray bytes cannot be printed, so they need the shell's escapes.
    Buffer printable = {0};
    text_append_printable(&printable, text);
    bool escapes = strcmp(buffer_text(&printable), text) != 0 || strchr(text, '\n');
    buffer_free(&printable);
    buffer_append_text(buffer, escapes ? "$'" : "'");
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (escapes && !strchr(plain, *at))
            buffer_printf(buffer, "\\%03o", *at);
        else if (*at == '\'')
            buffer_append_text(buffer, "'\\''");
        else
            buffer_append(buffer, at, 1);
    }
    buffer_append_text(buffer, "'");
}

void text_append_number(Buffer *buffer, double value)
{
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        number_format(digits, sizeof digits, "%.*g", precision, value);
        double read;
        if (number_parse(digits, strlen(digits), &read) && read == value)
            break;
    }
    buffer_append_text(buffer, digits);
}

json_t *json_extended(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *json_appended(json_t *array, json_t *element)
{
    if (json_array_append_new(array, element) == 0)
        return array;
    json_decref(array);
    return NULL;
}
