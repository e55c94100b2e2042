// Simple meshes, centred on the origin. Each function adds one mesh to the scene and returns its
// index, or NO_INDEX without memory.
#pragma once

#include "scene/scene.h"

// A square from -1 to 1 in x and z, facing +y.
uint32_t shape_add_square(Scene *scene, uint32_t material);

// A unit sphere with smooth normals and `segments` around its equator.
uint32_t shape_add_sphere(Scene *scene, uint32_t material, uint32_t segments);

// A disc whose sides number a power of two, about the y axis, facing +y, with the area of one of
// radius 1.
uint32_t shape_add_disc(Scene *scene, uint32_t material, uint32_t sides);

// A cube from 0 to 1.
uint32_t shape_add_cube(Scene *scene, uint32_t material);

// A square tile from -1 to 1 in x and z, whose bevelled top is at y = 0.
uint32_t shape_add_tile(Scene *scene, uint32_t material);

// A (2, 3) torus knot in the xy plane, about 1 in radius.
uint32_t shape_add_knot(Scene *scene, uint32_t material);

// Adds a material and returns its index, or NO_INDEX without memory.
uint32_t scene_add_material(Scene *scene, Material material);

// Adds a material that has a grid, and a box of it around that grid. False without memory.
bool scene_enclose_grid(Scene *scene, Material material);

// Places a mesh: scaled, turned about +y, then moved. False for NO_INDEX or without memory.
bool scene_place(Scene *scene, uint32_t mesh, Vec3 position, double turns, Vec3 scale);
