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
bool import_obj(const Source *source);
bool import_ply(const Source *source);
bool import_stl(const Source *source);

// Warns "<path>: <formatted text>".
void source_warn(const Source *source, const char *format, ...) PRINTF_LIKE(2);

// Warns, once for each feature, that it is left out.
void source_leave_out(const Source *source, const char *feature);

// Takes over the one mesh of a file, and places it.
bool source_add_mesh(const Source *source, Mesh *mesh);

// For formats that have no materials: a light grey plastic, or white where vertices have colours.
Material source_plain_material(bool has_colors);

// Those formats' colours are encoded as sRGB, from 0 to 1. Alpha is not.
void store_vertex_color(uint16_t stored[4], const double color[4]);

bool import_read_file(const char *path, const ImportOptions *options, Buffer *content,
                      Error *error);

// Reads a file that the scene names, by a path from the folder of `namer`: the scene's own file or
// one that it names. STATUS_SYSTEM means that it is missing. `found` (optional) is for the caller
// to free.
bool source_read_neighbour(const Source *source, const char *namer, const char *name,
                           Buffer *content, char **found, Error *error);

// Converts UTF-8, UTF-16 or Latin-1, with or without a byte-order mark, to plain UTF-8.
bool text_to_utf8(ByteView bytes, Buffer *text, Error *error);

// An image file, or its part of the scene's. No bytes: it is missing or unused.
typedef struct {
    ByteView bytes;
    Buffer owned;
} EncodedImage;

// Decodes them into the scene's images, on all cores, and takes the missing ones out of the
// materials. On failure `*culprit` is the index of the image at fault.
bool source_decode_images(const Source *source, const EncodedImage *images, size_t count,
                          size_t *culprit, Error *error);
