// What every format's reader is given, and its ways to text and to neighbouring files.
#pragma once

#include "import/import.h"

typedef struct {
    const char *path;
    ByteView content;
    const ImportOptions *options;
    Scene *scene;
    Error *error; // Its message leaves out `path`, which the caller adds.
} Source;

bool import_gltf(const Source *source);

// Warns "<path>: <formatted text>".
void source_warn(const Source *source, const char *format, ...) PRINTF_LIKE(2);

// Reads a file that the scene names.
bool source_read_neighbour(const Source *source, const char *name, Buffer *content, Error *error);

// Converts UTF-8, UTF-16 or Latin-1, with or without a byte-order mark, to plain UTF-8.
bool text_to_utf8(ByteView bytes, Buffer *text, Error *error);
