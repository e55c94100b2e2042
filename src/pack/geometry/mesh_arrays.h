// Copying a part's mesh into the packed arrays, which must have their sizes.
#pragma once

#include "pack/geometry/arrangement.h"

// Both set `differs` if the arrays held something else there, and are false without memory.
bool write_part_vertices(const Packing *packing, const Part *part, bool *differs);
bool write_part_triangles(const Packing *packing, const Part *part, const MeshFacts *facts,
                          bool *differs);

static inline bool part_is_mirrored(const Part *part)
{
    return transform_determinant(&part->transform) < 0;
}

// For a part that deforms.
bool write_part_motions(const Packing *packing, const Part *part);
