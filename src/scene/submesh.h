// A part of a mesh as a mesh of its own.
#pragma once

#include "scene/scene.h"

// Copies the triangles from `first` to before `end`, with the vertices that they use. False without
// memory; free the part even then.
bool mesh_extract(const Mesh *mesh, size_t first, size_t end, Mesh *part);
