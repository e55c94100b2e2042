#include "render/row_sample.h"

#include <xxhash.h>

// Returns the nth row as a tile of its own. Sets `place` to its number among the unit's rows.
static Tile find_row(const RowSample *rows, const Tiling *tiling, uint32_t n, size_t *place)
{
    uint64_t all = (uint64_t)rows->range.tile_count * tiling->tile_height;
    uint64_t row = ((rows->first + n) * all / rows->spread + rows->shift) % all;
    uint32_t index = (uint32_t)(row / tiling->tile_height);
    Tile tile = tiling_tile(tiling, rows->range.first_tile + index);
    uint32_t y = row % tiling->tile_height % tile.height;
    *place = (size_t)index * tiling->tile_height + y;
    tile.y += y;
    tile.height = 1;
    return tile;
}

static void add_row(RowDigest *digest, const Tiling *tiling, Tile row, const uint64_t *sums,
                    size_t place, uint32_t samples)
{
    size_t channels = film_shape_channels(tiling->shape);
    sums += place * tiling->tile_width * channels;
    digest->hash = XXH3_64bits_withSeed(sums, row.width * channels * sizeof *sums, digest->hash);
    for (size_t x = 0; x < row.width; x++)
        for (size_t c = 0; c < 3; c++)
            digest->light += long_sum_value(long_sum_load(sums[x * channels + c], 0));
    digest->samples += (uint64_t)row.width * samples;
}

RowDigest row_sample_digest(const RowSample *rows, const Tiling *tiling, const uint64_t *sums)
{
    RowDigest digest = {0};
    for (uint32_t n = 0; n < rows->count; n++) {
        size_t place;
        Tile row = find_row(rows, tiling, n, &place);
        add_row(&digest, tiling, row, sums, place, rows->range.sample_count);
    }
    return digest;
}

bool row_sample_order(const RowSample *rows, UnitOrder *order)
{
    TileList *list = tile_list_create(order->tiling.tile_width, rows->count);
    if (!list)
        return false;
    for (; list->count < rows->count; list->count++)
        list->tiles[list->count] = find_row(rows, &order->tiling, list->count, &(size_t){0});
    order->tiling.chosen = list;
    order->tiling.tile_height = order->constants.tile_height = 1;
    order->unit.range = rows->range;
    order->unit.range.first_tile = 0;
    order->unit.range.tile_count = rows->count;
    return true;
}

RowDigest row_order_digest(const UnitOrder *order, const uint64_t *sums)
{
    RowDigest digest = {0};
    for (uint32_t n = 0; n < order->unit.range.tile_count; n++)
        add_row(&digest, &order->tiling, tiling_tile(&order->tiling, n), sums, n,
                order->unit.range.sample_count);
    return digest;
}
