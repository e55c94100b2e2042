#include "support/nanovdb.h"

#include <zlib.h>

enum {
    TREE = 672,
    ROOT = TREE + 64,
    UPPER = ROOT + 96,
    LOWER = UPPER + 270400,
    LEAF = LOWER + 33856,
    SIZE = LEAF + 2144
};

#define PUT(bytes, offset, type, ...)                                                              \
    memcpy((bytes) + (offset), (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void write_grid(uint8_t *grid, unsigned bits)
{
    const size_t upper_place = 31 << 10, lower_place = 15 << 8;
    PUT(grid, 384, double, 0.5, 0, 0, 0, 0.5, 0, 0, 0, 0.5);
    PUT(grid, 528, double, 1, 2, 3);
    PUT(grid, 636, uint32_t, bits == 32 ? 1 : 15);
    PUT(grid, TREE + 24, uint64_t, ROOT - TREE);
    PUT(grid, ROOT, int32_t, -8, 0, 0, -1, 15, 7, 1);
    PUT(grid, ROOT + 64, uint64_t, (uint64_t)0xfffff << 42, UPPER - ROOT);
    grid[UPPER + 4128 + upper_place / 8] = grid[LOWER + 544 + lower_place / 8] = 1;
    PUT(grid, UPPER + 8256 + 8 * upper_place, uint64_t, LOWER - UPPER);
    PUT(grid, LOWER + 1088 + 8 * lower_place, uint64_t, LEAF - LOWER);
    PUT(grid, LOWER + 1088 + 8 * (lower_place + 16), float, 600);
    PUT(grid, LEAF + 80, float, 0, 0.25f);
    for (size_t i = 0; i < 512; i++) {
        size_t value = i / 64 + i / 8 % 8 * 8 + i % 8 * 64;
        if (bits == 32)
            PUT(grid, LEAF + 96 + 4 * i, float, (float)value);
        else
            PUT(grid, LEAF + 96 + 2 * i, uint16_t, (uint16_t)(4 * value));
    }
}

Buffer small_nanovdb(unsigned bits, bool is_zipped)
{
    uint8_t *grid = NEW_ARRAY(uint8_t, SIZE), *packed = NEW_ARRAY(uint8_t, SIZE),
            header[192] = "NanoVDB0";
    uLongf packed_size = SIZE - 8;
    if (!grid || !packed)
        abort();
    write_grid(grid, bits);
    if (is_zipped && compress(packed + 8, &packed_size, grid, SIZE) != Z_OK)
        abort();
    PUT(packed, 0, uint64_t, packed_size);
    size_t stored_size = is_zipped ? packed_size + 8 : SIZE;
    PUT(header, 8, uint32_t, 32U << 21, 1 | (uint32_t)is_zipped << 16);
    PUT(header, 16, uint64_t, SIZE, stored_size);
    PUT(header, 16 + 136, uint32_t, sizeof "density");
    Buffer file = {0};
    buffer_append(&file, header, sizeof header);
    buffer_append(&file, "density", sizeof "density");
    buffer_append(&file, is_zipped ? packed : grid, stored_size);
    free(grid);
    free(packed);
    if (file.failed)
        abort();
    return file;
}
