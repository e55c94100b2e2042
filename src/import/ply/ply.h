// The header of a PLY file, and the values that follow it.
#pragma once

#include "import/text/lines.h"

// What the reader makes of a property. A vertex or a face may have a colour.
typedef enum {
    PLY_IGNORED,
    PLY_X,
    PLY_Y,
    PLY_Z,
    PLY_NX,
    PLY_NY,
    PLY_NZ,
    PLY_U,
    PLY_V,
    PLY_RED,
    PLY_GREEN,
    PLY_BLUE,
    PLY_TEXTURE,
    PLY_INDICES,
    PLY_CORNER_UVS,
    PLY_ROLE_COUNT
} PlyRole;

typedef struct {
    uint8_t bytes; // Zero: no type.
    bool is_signed, is_float;
} PlyType;

typedef struct {
    PlyRole role;
    PlyType type, length_type; // Only a list has the latter.
} PlyProperty;

typedef struct {
    Word name;
    uint64_t count;
    size_t first_property, property_count;
    unsigned roles; // A bit for each that it has.
} PlyElement;

typedef struct {
    Lines lines; // Also the place in a binary file.
    const char *start;
    bool binary, big_endian;
    LIST(PlyElement) elements;
    LIST(PlyProperty) properties;
    LIST(Word) texture_names;
} PlyFile;

// Needs `lines`, and leaves it at the first value.
bool ply_read_header(PlyFile *file);

bool ply_read_value(PlyFile *file, PlyType type, double *value);

// Puts the line or the byte in front of the error's message.
void ply_locate(const PlyFile *file);
#define PLY_FAIL(file, ...)                                                                        \
    (error_set((file)->lines.error, STATUS_INPUT, __VA_ARGS__), ply_locate(file), false)
