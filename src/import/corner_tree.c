#include "import/corner_tree.h"

#include <math.h>

typedef struct CornerBox {
    Point2 low, high;
} Box2;

static const Box2 empty = {.low = {INFINITY, INFINITY}, .high = {-INFINITY, -INFINITY}};

static Box2 joined(Box2 a, Box2 b)
{
    return (Box2){.low = {MIN_OF(a.low.x, b.low.x), MIN_OF(a.low.y, b.low.y)},
                  .high = {MAX_OF(a.high.x, b.high.x), MAX_OF(a.high.y, b.high.y)}};
}

static Box2 box_of(Point2 point)
{
    return (Box2){.low = point, .high = point};
}

static uint64_t morton_code(Point2 point, Box2 all)
{
    double size = fmax(fmax(all.high.x - all.low.x, all.high.y - all.low.y), 0x1p-500);
    uint64_t x = (uint64_t)((point.x - all.low.x) / size * 0x1p31),
             y = (uint64_t)((point.y - all.low.y) / size * 0x1p31);
    uint64_t code = 0;
    for (int bit = 31; bit >= 0; bit--)
        code = code << 2 | (x >> bit & 1) << 1 | (y >> bit & 1);
    return code;
}

static int compare_leaves(const void *first, const void *second)
{
    uint64_t a = ((const CornerLeaf *)first)->order, b = ((const CornerLeaf *)second)->order;
    return (a > b) - (a < b);
}

bool corner_tree_build(CornerTree *tree)
{
    CornerLeaf *leaves = tree->leaves.items;
    size_t count = tree->leaves.count, width = 1;
    while (width < count)
        width *= 2;
    if (!LIST_RESERVE(tree->boxes, 2 * width))
        return false;
    tree->boxes.count = 2 * width;
    Box2 all = empty, *boxes = tree->boxes.items;
    for (size_t i = 0; i < count; i++)
        all = joined(all, box_of(leaves[i].point));
    for (size_t i = 0; i < count; i++)
        leaves[i].order = morton_code(leaves[i].point, all);
    if (count)
        qsort(leaves, count, sizeof *leaves, compare_leaves);
    for (size_t i = 0; i < width; i++)
        boxes[width + i] = i < count ? box_of(leaves[i].point) : empty;
    for (size_t node = width; --node > 0;)
        boxes[node] = joined(boxes[2 * node], boxes[2 * node + 1]);
    return true;
}

void corner_tree_remove(CornerTree *tree, size_t leaf)
{
    Box2 *boxes = tree->boxes.items;
    size_t node = tree->boxes.count / 2 + leaf;
    boxes[node] = empty;
    for (node /= 2; node > 0; node /= 2)
        boxes[node] = joined(boxes[2 * node], boxes[2 * node + 1]);
}

static bool may_overlap(Box2 box, const Point2 triangle[3], Box2 around)
{
    if (box.low.x > around.high.x || box.high.x < around.low.x || box.low.y > around.high.y ||
        box.high.y < around.low.y)
        return false;
    for (int i = 0; i < 3; i++) {
        Point2 from = triangle[i], to = triangle[(i + 1) % 3];
        Point2 leftmost = {to.y > from.y ? box.low.x : box.high.x,
                           to.x > from.x ? box.high.y : box.low.y};
        if (point2_turn(from, to, leftmost) < 0)
            return false;
    }
    return true;
}

// Corners may be shared, as where a cut joins a hole to the outline.
static bool is_corner(Point2 point, const Point2 triangle[3])
{
    for (int i = 0; i < 3; i++)
        if (point.x == triangle[i].x && point.y == triangle[i].y)
            return true;
    return false;
}

bool corner_tree_meets(const CornerTree *tree, const Point2 triangle[3], uint64_t *steps)
{
    Box2 around = joined(joined(box_of(triangle[0]), box_of(triangle[1])), box_of(triangle[2]));
    size_t stack[64] = {1}, depth = 1;
    while (depth) {
        size_t node = stack[--depth];
        ++*steps;
        if (!may_overlap(tree->boxes.items[node], triangle, around))
            continue;
        if (node < tree->boxes.count / 2) {
            stack[depth++] = 2 * node;
            stack[depth++] = 2 * node + 1;
        } else if (!is_corner(tree->boxes.items[node].low, triangle)) {
            return true;
        }
    }
    return false;
}

void corner_tree_free(CornerTree *tree)
{
    free(tree->leaves.items);
    free(tree->boxes.items);
}
