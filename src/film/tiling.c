#include "film/tiling.h"

static uint32_t common_divisor(uint32_t a, uint32_t b)
{
    while (b) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

Tiling tiling_create(FilmShape shape, uint32_t edge)
{
    edge = CLAMPED(edge, 1, MAX_TILE_EDGE);
    while (divide_up(shape.width, edge) * divide_up(shape.height, edge) * shape.eyes > 1U << 30)
        edge++;
    Tiling tiling = {.shape = shape,
                     .tile_width = MIN_OF(edge, shape.width),
                     .tile_height = MIN_OF(edge, shape.height),
                     .columns = (uint32_t)divide_up(shape.width, edge)};
    tiling.tiles_per_eye = tiling.columns * (uint32_t)divide_up(shape.height, edge);
    // Steps of the golden ratio spread most evenly; with no common divisor they reach every tile.
    tiling.stride = (uint32_t)(tiling.tiles_per_eye * 0.6180339887);
    while (common_divisor(tiling.stride, tiling.tiles_per_eye) != 1)
        tiling.stride++;
    return tiling;
}

Tile tiling_tile(const Tiling *tiling, uint32_t index)
{
    if (tiling->chosen)
        return tiling->chosen->tiles[index];
    uint32_t place = (uint32_t)((uint64_t)index * tiling->stride % tiling->tiles_per_eye);
    uint32_t x = place % tiling->columns * tiling->tile_width;
    uint32_t y = place / tiling->columns * tiling->tile_height;
    return (Tile){.x = (uint16_t)x,
                  .y = (uint16_t)y,
                  .width = (uint16_t)MIN_OF(tiling->tile_width, tiling->shape.width - x),
                  .height = (uint16_t)MIN_OF(tiling->tile_height, tiling->shape.height - y),
                  .eye = index / tiling->tiles_per_eye};
}

uint64_t tiling_pixel_count(const Tiling *tiling, uint32_t first, uint32_t count)
{
    uint64_t pixels = 0;
    for (uint32_t i = 0; i < count; i++) {
        Tile tile = tiling_tile(tiling, first + i);
        pixels += (uint64_t)tile.width * tile.height;
    }
    return pixels;
}

TileList *tile_list_create(uint32_t edge, size_t capacity)
{
    TileList *list = memory_zeroed(1, sizeof *list + capacity * sizeof(Tile));
    if (list) {
        atomic_init(&list->references, 1);
        list->edge = edge;
    }
    return list;
}

TileList *tile_list_retain(TileList *list)
{
    if (list)
        atomic_fetch_add(&list->references, 1);
    return list;
}

void tile_list_release(TileList *list)
{
    if (list && atomic_fetch_sub(&list->references, 1) == 1)
        free(list);
}
