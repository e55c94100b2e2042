#include "scene/grid.h"

#include <stdatomic.h>

#include "base/thread.h"

#define MOST_BRICKS (1U << 28)
#define MOST_DENSITY 1e20f

typedef LIST(uint16_t) Voxels;

// Each layer of bricks is a task, with voxels of its own at first.
typedef struct {
    SceneGrid *grid;
    BrickReader *read;
    const void *context;
    Voxels *layers;
    atomic_bool failed;
} Builder;

static float as_density(float value)
{
    return value > 0x1p-60f ? MIN_OF(value, MOST_DENSITY) : 0;
}

static bool fill_brick(const Builder *builder, const uint32_t first[3], Brick *brick,
                       Voxels *voxels)
{
    float values[BRICK_VOXELS];
    int count = builder->read(builder->context, first, values) ? BRICK_VOXELS : 1;
    *brick = (Brick){.least = MOST_DENSITY};
    for (int i = 0; i < count; i++) {
        values[i] = as_density(values[i]);
        brick->least = MIN_OF(brick->least, values[i]);
        brick->most = MAX_OF(brick->most, values[i]);
    }
    if (brick->least == brick->most)
        return true;
    if (!LIST_RESERVE(*voxels, voxels->count + BRICK_VOXELS))
        return false;
    double scale = UINT16_MAX / ((double)brick->most - brick->least);
    for (int i = 0; i < count; i++)
        voxels->items[voxels->count++] =
            (uint16_t)(((double)values[i] - brick->least) * scale + 0.5);
    return true;
}

static void fill_layer(void *context, size_t z)
{
    Builder *builder = context;
    const uint32_t *size = builder->grid->size;
    Brick *brick = &builder->grid->bricks.items[z * size[0] * size[1]];
    for (uint32_t y = 0; y < size[1]; y++) {
        for (uint32_t x = 0; x < size[0]; x++) {
            const uint32_t first[3] = {x * BRICK_CELLS, y * BRICK_CELLS, (uint32_t)z * BRICK_CELLS};
            if (!fill_brick(builder, first, brick++, &builder->layers[z]))
                builder->failed = true;
        }
    }
}

static bool join_layers(SceneGrid *grid, const Voxels *layers)
{
    uint32_t place = 0;
    for (Brick *brick = grid->bricks.items; brick < grid->bricks.items + grid->bricks.count;
         brick++)
        if (brick->least != brick->most)
            brick->place = place++;
    if (!LIST_RESERVE(grid->voxels, (size_t)place * BRICK_VOXELS))
        return false;
    for (const Voxels *layer = layers; layer < layers + grid->size[2]; layer++) {
        if (layer->count)
            memcpy(grid->voxels.items + grid->voxels.count, layer->items,
                   layer->count * sizeof *layer->items);
        grid->voxels.count += layer->count;
    }
    return true;
}

bool scene_grid_build(SceneGrid *grid, const uint32_t cells[3], BrickReader *read,
                      const void *context, Error *error)
{
    *grid = (SceneGrid){.to_world = TRANSFORM_IDENTITY};
    double count = 1;
    for (int axis = 0; axis < 3; axis++) {
        grid->size[axis] = (uint32_t)MAX_OF(divide_up(cells[axis], BRICK_CELLS), 1);
        count *= grid->size[axis];
    }
    if (count > MOST_BRICKS)
        return FAIL(error, STATUS_INPUT, "a grid of %u by %u by %u voxels is too large", cells[0],
                    cells[1], cells[2]);
    Builder builder = {
        .grid = grid, .read = read, .context = context, .layers = NEW_ARRAY(Voxels, grid->size[2])};
    bool ok = builder.layers && LIST_RESERVE(grid->bricks, (size_t)count);
    if (ok) {
        grid->bricks.count = (size_t)count;
        parallel_for(grid->size[2], fill_layer, &builder);
        ok = !builder.failed && join_layers(grid, builder.layers);
    }
    for (size_t z = 0; builder.layers && z < grid->size[2]; z++)
        free(builder.layers[z].items);
    free(builder.layers);
    return ok || FAIL_MEMORY(error);
}

typedef struct {
    const uint32_t *size;
    const float *values;
} DenseArray;

// A layer of zeroes comes before the array's first voxel.
static bool read_array_brick(const void *context, const uint32_t first[3],
                             float voxels[BRICK_VOXELS])
{
    const DenseArray *array = context;
    const uint32_t *size = array->size;
    for (uint32_t i = 0; i < BRICK_VOXELS; i++) {
        uint32_t x = first[0] + i % BRICK_EDGE - 1, y = first[1] + i / BRICK_EDGE % BRICK_EDGE - 1,
                 z = first[2] + i / (BRICK_EDGE * BRICK_EDGE) - 1;
        bool is_inside = x < size[0] && y < size[1] && z < size[2];
        voxels[i] = is_inside ? array->values[((size_t)z * size[1] + y) * size[0] + x] : 0;
    }
    return true;
}

bool scene_grid_from_array(SceneGrid *grid, const uint32_t size[3], const float *values,
                           const Transform *to_world, Error *error)
{
    const uint32_t cells[3] = {size[0] + 1, size[1] + 1, size[2] + 1};
    DenseArray array = {.size = size, .values = values};
    if (!scene_grid_build(grid, cells, read_array_brick, &array, error))
        return false;
    Vec3 cell = {1.0 / size[0], 1.0 / size[1], 1.0 / size[2]};
    Transform to_cube = {.x = {cell.x, 0, 0},
                         .y = {0, cell.y, 0},
                         .z = {0, 0, cell.z},
                         .origin = vec3_scale(cell, -0.5)};
    grid->to_world = transform_compose(to_world, &to_cube);
    return true;
}

Bounds scene_grid_bounds(const SceneGrid *grid)
{
    return (Bounds){
        .high = vec3_scale((Vec3){grid->size[0], grid->size[1], grid->size[2]}, BRICK_CELLS)};
}

void scene_grid_free(SceneGrid *grid)
{
    if (shared_release(grid->shared)) {
        free(grid->bricks.items);
        free(grid->voxels.items);
    }
    *grid = (SceneGrid){0};
}
