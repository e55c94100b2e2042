// Vertices, triangles, instances and their trees.
#pragma once

#include "pack/geometry/trees.h"
#include "pack/materials/materials.h"

typedef struct {
    LIST(MeshFacts) meshes;
    LIST(Object) objects; // As last packed.
    Viewpoint anchor;
    bool is_stale; // The arrangement no longer fits those.
    Arrangement arrangement;
    Trees trees;
} Geometry;

// Sets the packed scene's origin and scale, which materials need. False without memory.
bool geometry_choose_space(Geometry *geometry, Packing *packing);

// After that, and after the materials.
bool geometry_update(Geometry *geometry, Packing *packing, const MaterialChanges *changes,
                     Error *error);

void geometry_free(Geometry *geometry);
