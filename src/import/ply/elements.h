// Making a mesh of a PLY file's vertices, faces and strips.
#pragma once

#include "import/ply/ply.h"
#include "import/polygon.h"

typedef struct {
    const Importer *importer;
    PlyFile file;
    Buffer text; // Of a file that is not binary.
    Mesh mesh;
    size_t vertex_count; // The file's own. Faces with colours or coordinates add copies.
    bool has_colors, reads_strips;
    Polygon face;
    LIST(float) corner_uvs;
    double values[PLY_ROLE_COUNT]; // Of the latest item.
} Ply;

// After the header.
bool ply_read_elements(Ply *ply);
