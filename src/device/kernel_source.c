#include "device/kernel_source.h"

#include <string.h>

#include "base/embedded.h"

#define INCLUDE_PREFIX "#include \""

typedef LIST(const EmbeddedFile *) FileSet;

static const EmbeddedFile *find_file(const char *name, size_t length)
{
    for (const EmbeddedFile *file = embedded_kernel_files; file->name; file++)
        if (strlen(file->name) == length && memcmp(file->name, name, length) == 0)
            return file;
    return NULL;
}

static bool contains(const FileSet *files, const EmbeddedFile *file)
{
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i] == file)
            return true;
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion): each embedded file is entered once
static bool expand(const EmbeddedFile *file, FileSet *seen, Buffer *source, Error *error)
{
    buffer_printf(source, "#line 1 \"%s\"\n", file->name);
    unsigned number = 1, open_conditions = 0;
    for (const char *line = file->text; *line; number++) {
        size_t length = strcspn(line, "\n");
        open_conditions += strncmp(line, "#if", 3) == 0;
        open_conditions -= strncmp(line, "#endif", 6) == 0;
        if (strncmp(line, INCLUDE_PREFIX, strlen(INCLUDE_PREFIX)) == 0) {
            // Each file is pasted once, so the other branch would lack it.
            if (open_conditions)
                return FAIL(error, STATUS_INPUT, "%s:%u: an #include cannot be conditional",
                            file->name, number);
            const char *name = line + strlen(INCLUDE_PREFIX);
            const EmbeddedFile *included = find_file(name, strcspn(name, "\""));
            if (!included)
                return FAIL(error, STATUS_INPUT, "%s:%u: no such kernel file", file->name, number);
            if (!contains(seen, included)) {
                if (!LIST_PUSH(*seen, included))
                    return FAIL_MEMORY(error);
                if (!expand(included, seen, source, error))
                    return false;
            }
            buffer_printf(source, "#line %u \"%s\"", number + 1, file->name);
        } else if (strncmp(line, "#pragma once", 12) != 0) {
            buffer_append(source, line, length);
        }
        buffer_append_text(source, "\n");
        line += length + (line[length] != 0);
    }
    return true;
}

bool kernel_source_expand(const char *text, Buffer *source, Error *error)
{
    *source = (Buffer){0};
    FileSet seen = {0};
    bool ok = expand(&(EmbeddedFile){.name = "program", .text = text}, &seen, source, error);
    if (ok && source->failed)
        ok = FAIL_MEMORY(error);
    free(seen.items);
    if (!ok)
        buffer_free(source);
    return ok;
}
