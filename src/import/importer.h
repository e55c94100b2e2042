// What every format's reader is given, and the services that they share. An Importer lasts for one
// call of import_scene, on its thread.
#pragma once

#include "import/import.h"
#include "import/text/encoding.h"
#include "import/text/lines.h"

typedef struct {
    const char *path;
    const char *plain_path; // Without any ".gz".
    ByteView content;
    const ImportOptions *options;
    Scene *scene;
    Error *error; // Its message leaves out `path`, which the caller adds.
} Importer;

bool import_gltf(const Importer *importer);
bool import_nanovdb(const Importer *importer);
bool import_pbrt(const Importer *importer);
bool import_obj(const Importer *importer);
bool import_ply(const Importer *importer);
bool import_stl(const Importer *importer);

// Warns "<path>: <formatted text>".
void importer_warn(const Importer *importer, const char *format, ...) PRINTF_LIKE(2);

// Warns, once for each feature, that it is left out.
void importer_leave_out(const Importer *importer, const char *feature);

// Names `count` items from `first` on, unless the name is empty. False without memory.
bool importer_name_items(const Importer *importer, ItemKind kind, size_t first, size_t count,
                         Word name);

// Takes over the one mesh of a file, and adds its object. Without a name, both get the file's.
bool importer_add_mesh(const Importer *importer, Mesh *mesh, Word name);

// For formats that have no materials: a light grey plastic, or white where vertices have colours.
Material importer_plain_material(bool has_colors);

// Those formats' colours are encoded as sRGB, from 0 to 1. Alpha is not.
void store_vertex_color(uint16_t stored[4], const double color[4]);

// Reads a file that the scene names, by a path from the folder of `referrer`: the scene's own file
// or one that it names. STATUS_SYSTEM means that it is missing. `found` (optional) is for the
// caller to free.
bool importer_read_external(const Importer *importer, const char *referrer, const char *name,
                            Buffer *content, char **found, Error *error);

// An image file, or its part of the scene's. No bytes: it is missing or unused.
typedef struct {
    ByteView bytes;
    Buffer owned;
} EncodedImage;

// Decodes them into the scene's images, on all cores, and takes the missing ones out of the
// materials. On failure `*culprit` is the index of the image at fault.
bool importer_decode_images(const Importer *importer, const EncodedImage *images, size_t count,
                            size_t *culprit, Error *error);
