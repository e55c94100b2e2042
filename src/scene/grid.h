// A field of density on a regular grid, kept in bricks so that empty space takes little room.
#pragma once

#include "base/error.h"
#include "base/geometry.h"
#include "base/memory.h"
#include "base/shared.h"
#include "shared/scene_types.h"

// Voxel (x, y, z) lies at that point of the grid's own space, and the density is linear between.
// All zeroes is an empty grid.
typedef struct {
    Transform to_world;
    uint32_t size[3]; // In bricks.
    LIST(Brick) bricks;
    LIST(uint16_t) voxels;
    Shared *shared;
} SceneGrid;

// Sets the voxels of the brick that starts at `first`, with x changing fastest. It may instead set
// only the first, and return false, if all are the same. It is called from many threads.
typedef bool BrickReader(const void *context, const uint32_t first[3], float voxels[BRICK_VOXELS]);

// For voxels from 0 to `cells` along each axis. Values that are no densities count as zero. Free
// the grid even on failure.
bool scene_grid_build(SceneGrid *grid, const uint32_t cells[3], BrickReader *read,
                      const void *context, Error *error);

// Cells of equal size that fill the cube from 0 to 1, with x changing fastest. `to_world` places
// that cube. Each value holds at its cell's centre, and those beyond the cube are zero.
bool scene_grid_from_array(SceneGrid *grid, const uint32_t size[3], const float *values,
                           const Transform *to_world, Error *error);

// Where it may have any density, in its own space.
Bounds scene_grid_bounds(const SceneGrid *grid);

// Leaves an empty one. Arrays that another scene shares live on there.
void scene_grid_free(SceneGrid *grid);
