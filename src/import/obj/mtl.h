// Wavefront material libraries.
#pragma once

#include <jansson.h>

#include "import/importer.h"

// A JSON object serves as a hash table from names to indices. NO_INDEX for an unknown name.
static inline uint32_t name_table_find(const json_t *table, Word name)
{
    json_t *index = json_object_getn(table, name.text, name.length);
    return index ? (uint32_t)json_integer_value(index) : NO_INDEX;
}

// False without memory.
static inline bool name_table_set(json_t *table, Word name, size_t index)
{
    json_t *value = json_integer((json_int_t)index);
    return json_object_setn_new_nocheck(table, name.text, name.length, value) == 0;
}

// How an image's pixels are to be understood. One file may be used in several ways.
typedef enum { MAP_AS_IT_IS, MAP_OPACITY, MAP_BUMP } MapUse;

typedef struct {
    MapUse use;
    bool is_color;
    char channel;      // The letter of -imfchan, or zero.
    double base, gain; // Of -mm.
} MapReading;

typedef struct {
    char *name;
    MapReading reading;
} MapFile;

// Turns a decoded image into the one that its slot expects.
bool mtl_convert_map(TextureImage *image, const MapReading *reading, Error *error);

// All the libraries of one OBJ file. They add their materials and textures to the scene.
typedef struct {
    const Importer *importer;
    json_t *material_indices, *image_indices, *libraries; // Name tables.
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

// Reads a statement such as map_Kd into a slot of the material, unless its file is missing.
bool mtl_read_map(MtlSet *set, const char *path, Lines *lines, int slot, MapUse use,
                  Material *material);

bool mtl_decode_maps(MtlSet *set);
