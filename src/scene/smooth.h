// Normals for a faceted mesh.
#pragma once

#include "scene/scene.h"

// Gives each corner the mean normal of the faces that meet there at less than this angle to its
// own. The mesh must not be sealed. Without memory it is false, and the mesh stays as it was.
bool mesh_smooth(Mesh *mesh, double degrees);
