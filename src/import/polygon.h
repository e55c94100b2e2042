// Cutting polygons into triangles.
#pragma once

#include "import/corner_tree.h"
#include "import/importer.h"

// Scratch memory, kept from one polygon to the next. All zeroes is an empty one.
typedef struct {
    LIST(uint32_t) vertices; // The caller fills this: the mesh's vertices, in order around it.
    LIST(struct PolygonCorner) corners;
    LIST(struct PolygonEntry) queue;
    CornerTree reflex;
    bool has_warned;
} Polygon;

// Adds its triangles to the mesh, within the limit, and empties it. It may be concave. One that
// crosses itself gets triangles that cover it roughly, with a warning, and one with under three
// corners none.
bool polygon_add_to_mesh(Polygon *polygon, uint32_t material, const Importer *importer, Mesh *mesh);

void polygon_free(Polygon *polygon);
