// Wavefront material libraries.
#pragma once

#include <jansson.h>

#include "import/importer.h"
#include "import/text/lines.h"

// How an image's pixels are to be understood. One file may be used in several ways.
typedef enum { MAP_AS_IT_IS, MAP_OPACITY, MAP_BUMP } MapUse;

typedef struct {
    char *name;
    MapUse use;
} MapFile;

// All the libraries of one OBJ file. They add their materials and textures to the scene.
typedef struct {
    const Importer *importer;
    json_t *material_indices, *image_indices, *libraries; // Objects, as tables by name.
    LIST(EncodedImage) images;
    LIST(MapFile) map_files; // One for each image.
} MtlSet;

bool mtl_set_init(MtlSet *set, const Importer *importer);
void mtl_set_free(MtlSet *set);

// Reads the library, or else the libraries, that the rest of the line names. A missing one gets a
// warning.
bool mtl_read_libraries(MtlSet *set, Lines *lines);

// Reads a library's text. `path` is where its maps are looked for.
bool mtl_read_text(MtlSet *set, const char *path, ByteView content, Error *error);

// The scene's index of a material, or NO_INDEX.
uint32_t mtl_find(const MtlSet *set, Word name);

// Reads a statement such as map_Kd into a slot of the material, unless its file is missing.
bool mtl_read_map(MtlSet *set, const char *path, Lines *lines, int slot, MapUse use,
                  Material *material);

bool mtl_decode_maps(MtlSet *set);
