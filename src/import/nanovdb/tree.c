// A grid's tree: a root with tiles of 4096 voxels along an edge, two levels of inner nodes, and
// leaves of 8. Any node may hold one value in place of a child.
#include <stdatomic.h>

#include "import/nanovdb/nanovdb.h"

// Offsets in bytes, for grids whose values are floats.
enum {
    GRID_MATRIX = 384,
    GRID_TRANSLATION = 528,
    GRID_TYPE = 636,
    TREE = 672,
    TREE_ROOT = TREE + 24
};
enum { ROOT_TILE_COUNT = 24, ROOT_BACKGROUND = 28, ROOT_TILES = 64 };
enum { LEAF_FLAGS = 15, LEAF_MINIMUM = 80, LEAF_VALUES = 96 };

enum { TYPE_FLOAT = 1, TYPE_4_BITS = 13, TYPE_8_BITS, TYPE_16_BITS, TYPE_ANY_BITS };

#define MOST_TILES 4096
#define MOST_INDEX (1 << 28)
_Static_assert(BRICK_CELLS == 8, "a brick starts where a leaf does");

typedef struct {
    uint64_t key, child;
    uint32_t state;
    float value;
    uint64_t padding;
} RootTile;

static const struct {
    unsigned edge_bits,
        child_bits; // Logarithms: of its children along an edge, and of their voxels.
    uint64_t child_mask, table;
} levels[2] = {{5, 7, 4128, 8256}, {4, 3, 544, 1088}};

typedef struct {
    ByteView bytes;
    uint32_t type, tile_count;
    uint64_t root;
    float background;
    int32_t origin[3];
    atomic_bool *is_damaged;
} Tree;

// The voxels of a leaf's size.
typedef struct {
    const uint8_t *values; // NULL: all are `least`.
    unsigned bits;         // Of each. With fewer than 32, they count steps from `least`.
    float least, step;
} Block;

#define READ(tree, offset, field) read_field(tree, offset, &(field), sizeof(field))

static void read_field(const Tree *tree, uint64_t offset, void *field, size_t size)
{
    if (!nanovdb_field(tree->bytes, offset, field, size))
        *tree->is_damaged = true;
}

static Block leaf_block(const Tree *tree, uint64_t leaf)
{
    uint8_t flags, last;
    float range[2];
    READ(tree, leaf + LEAF_FLAGS, flags);
    READ(tree, leaf + LEAF_MINIMUM, range);
    unsigned bits = tree->type == TYPE_FLOAT      ? 32
                    : tree->type == TYPE_ANY_BITS ? 1U << MIN_OF(flags >> 5, 4)
                                                  : 4U << (tree->type - TYPE_4_BITS);
    READ(tree, leaf + LEAF_VALUES + (uint64_t)bits * 512 / 8 - 1, last);
    if (*tree->is_damaged)
        return (Block){0};
    return (Block){.values = tree->bytes.data + leaf + LEAF_VALUES,
                   .bits = bits,
                   .least = range[0],
                   .step = range[1]};
}

static Block find_block(const Tree *tree, const uint32_t at[3])
{
    uint64_t key = (uint64_t)(at[0] >> 12) << 42 | (uint64_t)(at[1] >> 12) << 21 | at[2] >> 12;
    RootTile tile = {.key = ~key};
    for (uint32_t i = 0; i < tree->tile_count && tile.key != key; i++)
        READ(tree, tree->root + ROOT_TILES + i * sizeof tile, tile);
    if (tile.key != key || !tile.child)
        return (Block){.least = tile.key == key ? tile.value : tree->background};
    uint64_t node = tree->root + tile.child;
    for (size_t level = 0; level < COUNT_OF(levels); level++) {
        uint64_t place = 0, child;
        uint8_t mask;
        unsigned bits = levels[level].edge_bits;
        for (int axis = 0; axis < 3; axis++)
            place = place << bits | (at[axis] >> levels[level].child_bits & ((1U << bits) - 1));
        READ(tree, node + levels[level].child_mask + place / 8, mask);
        if (!(mask >> place % 8 & 1)) {
            Block uniform = {0};
            READ(tree, node + levels[level].table + 8 * place, uniform.least);
            return uniform;
        }
        READ(tree, node + levels[level].table + 8 * place, child);
        node += child;
    }
    return leaf_block(tree, node);
}

static float block_value(const Block *block, size_t place)
{
    if (!block->values)
        return block->least;
    const uint8_t *at = block->values + place * block->bits / 8;
    if (block->bits == 32) {
        float value;
        memcpy(&value, at, sizeof value);
        return value;
    }
    unsigned steps = block->bits == 16
                         ? at[0] | (unsigned)at[1] << 8
                         : at[0] >> place * block->bits % 8 & ((1U << block->bits) - 1);
    return (float)steps * block->step + block->least;
}

static bool read_brick(const void *context, const uint32_t first[3], float voxels[BRICK_VOXELS])
{
    const Tree *tree = context;
    Block blocks[8];
    bool varies = false;
    for (uint32_t i = 0; i < 8; i++) {
        uint32_t at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = (uint32_t)tree->origin[axis] + first[axis] + (i >> axis & 1) * BRICK_CELLS;
        blocks[i] = find_block(tree, at);
        varies |= blocks[i].values || blocks[i].least != blocks[0].least;
    }
    for (size_t i = 0; i < (varies ? BRICK_VOXELS : 1); i++) {
        size_t x = i % BRICK_EDGE, y = i / BRICK_EDGE % BRICK_EDGE, z = i / BRICK_EDGE / BRICK_EDGE;
        voxels[i] =
            block_value(&blocks[x / 8 + y / 8 * 2 + z / 8 * 4], x % 8 * 64 + y % 8 * 8 + z % 8);
    }
    return varies;
}

// With a voxel's margin, over which the density fades.
static bool choose_box(Tree *tree, const ImportOptions *options, uint32_t cells[3], Error *error)
{
    int32_t box[2][3];
    READ(tree, tree->root, box);
    double voxels = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (box[0][axis] > box[1][axis])
            return FAIL(error, STATUS_INPUT, "the grid is empty");
        if (box[0][axis] < -MOST_INDEX || box[1][axis] > MOST_INDEX)
            return FAIL(error, STATUS_INPUT, "the grid's bounds are damaged");
        tree->origin[axis] = (box[0][axis] - 1) & -BRICK_CELLS;
        cells[axis] = (uint32_t)(box[1][axis] + 1 - tree->origin[axis]);
        voxels *= (double)round_up(cells[axis], BRICK_CELLS);
    }
    return import_check_limit(options, LIMIT_VOXELS, (uint64_t)fmin(voxels, 1e18), error);
}

static Transform read_placement(const Tree *tree)
{
    double m[3][3];
    Transform map;
    READ(tree, GRID_MATRIX, m);
    READ(tree, GRID_TRANSLATION, map.origin);
    map.x = (Vec3){m[0][0], m[1][0], m[2][0]};
    map.y = (Vec3){m[0][1], m[1][1], m[2][1]};
    map.z = (Vec3){m[0][2], m[1][2], m[2][2]};
    map.origin = transform_point(&map, (Vec3){tree->origin[0], tree->origin[1], tree->origin[2]});
    return map;
}

bool nanovdb_read_tree(ByteView bytes, const ImportOptions *options, SceneGrid *grid, Error *error)
{
    atomic_bool is_damaged = false;
    Tree tree = {.bytes = bytes, .is_damaged = &is_damaged};
    READ(&tree, GRID_TYPE, tree.type);
    READ(&tree, TREE_ROOT, tree.root);
    tree.root += TREE;
    READ(&tree, tree.root + ROOT_TILE_COUNT, tree.tile_count);
    READ(&tree, tree.root + ROOT_BACKGROUND, tree.background);
    if (is_damaged || tree.tile_count > MOST_TILES)
        return FAIL(error, STATUS_INPUT, "the grid's root is damaged");
    if (tree.type != TYPE_FLOAT && (tree.type < TYPE_4_BITS || tree.type > TYPE_ANY_BITS))
        return FAIL(error, STATUS_INPUT,
                    "the grid's values are of type %u; expected floats, plain or quantised",
                    tree.type);
    uint32_t cells[3];
    if (!choose_box(&tree, options, cells, error) ||
        !scene_grid_build(grid, cells, read_brick, &tree, error))
        return false;
    grid->to_world = read_placement(&tree);
    Transform inverse;
    if (!transform_is_finite(&grid->to_world) || !transform_invert(&grid->to_world, &inverse))
        return FAIL(error, STATUS_INPUT, "the grid's transform is damaged");
    return !is_damaged || FAIL(error, STATUS_INPUT, "a node of the grid lies outside its data");
}
