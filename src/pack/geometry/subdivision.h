// A hit is only as exact as its triangle's corners, so a vast ground would swallow the shadows of
// small things on it. Such triangles are cut into pieces that are small near the scene's anchor.
//
// The scale that matters is the detail radius: that of a ball around the anchor, or else the
// origin, which holds whole triangles.
#pragma once

#include "pack/parts.h"

// Coordinates and edges may be this many detail radii. Rays then clear surfaces by a 4000th of it.
#define COARSEST_RATIO 256

typedef struct {
    uint64_t serial;
    double longest_edge;
    Bounds bounds;
} MeshExtent;

// An object that was looked at closely.
typedef struct {
    uint32_t object;
    uint64_t mesh_serial;
    Transform transform;
    Mesh pieces; // Empty if it needed none.
} SubdividedObject;

typedef LIST(SubdividedObject) SubdividedObjects;

typedef struct {
    LIST(MeshExtent) extents;
    Vec3 center;
    double radius;
    SubdividedObjects objects;
    Scene view; // The scene with those pieces. It owns only its lists of meshes and objects.
} Subdivision;

// Sets the packing's detail radius, and may replace its scene until the next update. False without
// memory.
bool subdivision_update(Subdivision *subdivision, Packing *packing);
void subdivision_free(Subdivision *subdivision);
