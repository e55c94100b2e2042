// NanoVDB files of version 32. The format's own readers trust every offset, so this has its own.
#pragma once

#include "import/import.h"

// Reads the grid of this name. Without one: "density", or else the first. Free the grid even on
// failure. `has_temperature` (optional) tells whether the file has a grid of that name too.
bool nanovdb_read(ByteView content, const char *name, const ImportOptions *options, SceneGrid *grid,
                  bool *has_temperature, Error *error);

// From the bytes of one grid, once they are unpacked.
bool nanovdb_read_tree(ByteView bytes, const ImportOptions *options, SceneGrid *grid, Error *error);

// Copies a field of the file. One that lies outside it reads as zeroes, and gives false.
static inline bool nanovdb_field(ByteView bytes, uint64_t offset, void *field, size_t size)
{
    bool is_inside = offset <= bytes.size && size <= bytes.size - offset;
    if (is_inside)
        memcpy(field, bytes.data + offset, size);
    else
        memset(field, 0, size);
    return is_inside;
}
