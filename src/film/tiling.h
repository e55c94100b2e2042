// Cutting a film into tiles.
#pragma once

#include <stdatomic.h>

#include "film/film.h"

#define DEFAULT_TILE_EDGE FILM_BLOCK_EDGE
// A larger edge counts as this one, which bounds the memory that a unit needs on a device.
#define MAX_TILE_EDGE 1024

// Some of a film's tiles, all of one size but for those at its edges. It is shared by counting.
typedef struct {
    atomic_uint references;
    uint32_t edge, count;
    Tile tiles[];
} TileList;

// With room for `capacity` tiles, none of them in use. NULL without memory.
TileList *tile_list_create(uint32_t edge, size_t capacity);

// Both take NULL, and are safe from any thread.
TileList *tile_list_retain(TileList *list);
void tile_list_release(TileList *list);

// Tiles are listed eye by eye, each eye's in a scattered order. Any run of them then samples the
// whole picture, so units of one size take about the same time and a preview fills in evenly.
typedef struct {
    FilmShape shape;
    uint32_t tile_width, tile_height;
    uint32_t columns, tiles_per_eye;
    uint32_t stride;  // From one tile of the list to the next, in reading order.
    TileList *chosen; // Optional: only these, in this order.
} Tiling;

// An edge that would give over 2^30 tiles is raised.
Tiling tiling_create(FilmShape shape, uint32_t edge);

static inline uint32_t tiling_count(const Tiling *tiling)
{
    return tiling->chosen ? tiling->chosen->count : tiling->tiles_per_eye * tiling->shape.eyes;
}

Tile tiling_tile(const Tiling *tiling, uint32_t index);

// The pixels of the film that a run of tiles covers.
uint64_t tiling_pixel_count(const Tiling *tiling, uint32_t first, uint32_t count);
