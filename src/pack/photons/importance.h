// Where the light that a view shows first meets the scene. Crude paths from the camera find that
// out on the host: surfaces are matte or mirrors, and glass bends nothing. The result only guides
// sampling, so its errors cost noise and never change the picture's mean.
#pragma once

#include "pack/photons/light_sample.h"

typedef struct {
    Vec3 position;
    SourceKind kind;
    double light;    // What it brings to the picture.
    double distance; // To its light.
    bool is_caustic; // It mirrors or refracts a small light.
    bool is_seen;    // It is glass between the light and a surface that the camera sees.
} FirstVertex;

typedef struct {
    FirstVertex *vertices; // For the caller to free. Light that comes directly has none.
    size_t count;
    // Of all the light that was found.
    double indirect_share, caustic_share, source_shares[SOURCE_KINDS];
    double view_distance; // The median, of what the camera sees.
    double view_width;    // At that distance.
    double mean_hits;     // Of a path.
    bool is_dark;         // No path has found any light.
    bool lamps_in_solids;
} Importance;

// False without memory.
bool importance_survey(const PackedScene *packed, const CameraFrame *camera, uint32_t bounces,
                       Importance *importance);
