// Putting messages into the caller's terms.
#include <string.h>

#include "api/boundary.h"
#include "base/text.h"
#include "session/setting_table.h"

#define DEVICES_COMMAND "`tessera devices`"

static const char *name_in(Terms terms, const char *name)
{
    static const char *const fields[][2] = {{"spp", "samples_per_pixel"},
                                            {"size", "width` and `height"},
                                            {"time", "seconds"},
                                            {"camera", "name"},
                                            {"device-timeout", "device_timeout_seconds"}};
    for (size_t i = 0; terms == TERMS_OF_FIELDS && i < COUNT_OF(fields); i++)
        if (strcmp(name, fields[i][0]) == 0)
            return fields[i][1];
    return name;
}

// The length of a word that ends where a sentence allows, and not within a file's name; or zero.
static size_t word_length(const char *text)
{
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz-");
    const char *after = text + length + (text[length] && strchr(".,:;", text[length]));
    return !*after || *after == ' ' ? length : 0;
}

// Advice such as "--devices gpu" has a value.
static size_t value_length(const char *text)
{
    static const char *const values[] = {"gpu", "free", "events"};
    size_t length = *text == ' ' ? word_length(text + 1) : 0;
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (length == strlen(values[i]) && strncmp(text + 1, values[i], length) == 0)
            return length;
    return 0;
}

// Returns how much of the text it has used: nothing unless that starts with a setting's flag.
static size_t translate_flag(const char *text, Terms terms, Buffer *output)
{
    char name[32];
    size_t length = strncmp(text, "--", 2) == 0 ? word_length(text + 2) : 0;
    text_copy(name, MIN_OF(length + 1, sizeof name), length ? text + 2 : "");
    if (!setting_find(name))
        return 0;
    buffer_printf(output, "`%s`", name_in(terms, name));
    const char *rest = text + 2 + length;
    size_t value = value_length(rest);
    if (value)
        buffer_printf(output, " = \"%.*s\"", (int)value, rest + 1);
    return 2 + length + (value ? value + 1 : 0);
}

void boundary_translate(char *copy, size_t capacity, const char *message, Terms terms)
{
    Buffer text = {0};
    bool is_quoted = false; // Users' own text is.
    for (const char *at = message; *at;) {
        size_t used = 0;
        if (!is_quoted && strncmp(at, DEVICES_COMMAND, strlen(DEVICES_COMMAND)) == 0) {
            buffer_append_text(&text, "tessera_devices_list");
            used = strlen(DEVICES_COMMAND);
        } else if (!is_quoted && (at == message || at[-1] == ' ')) {
            used = translate_flag(at, terms, &text);
        }
        if (!used) {
            is_quoted ^= *at == '"';
            buffer_append(&text, at, 1);
            used = 1;
        }
        at += used;
    }
    text_copy(copy, capacity, text.failed ? message : buffer_text(&text));
    buffer_free(&text);
}
