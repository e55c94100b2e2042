#include "pack/pick.h"

#include "pack/parts.h"

typedef struct {
    const PackedScene *packed;
    Layout layout;
    Vec3 origin, direction;
} Picker;

#define TREE_ARRAY(picker, type, which)                                                            \
    ((const type *)(picker)->packed->trees[(picker)->layout][which].data)

static bool enters(const Picker *picker, const double low[3], const double high[3], double limit)
{
    double entry = 0;
    for (int axis = 0; axis < 3; axis++) {
        double origin = vec3_component(picker->origin, axis),
               scale = 1 / vec3_component(picker->direction, axis);
        entry = fmax(entry, ((scale < 0 ? high : low)[axis] - origin) * scale);
        limit = fmin(limit, ((scale < 0 ? low : high)[axis] - origin) * scale);
    }
    return entry <= limit;
}

// Möller and Trumbore, 1997.
static double meet_triangle(const Picker *picker, uint32_t id, double limit)
{
    const Triangle *triangles = picker->packed->common[SECTION_TRIANGLES].data;
    const Vertex *vertices = picker->packed->common[SECTION_VERTICES].data;
    const uint32_t *corners = triangles[id & TRIANGLE_INDEX].vertex;
    Vec3 first = vec3_load(vertices[corners[0]].position);
    Vec3 edge1 = vec3_subtract(vec3_load(vertices[corners[1]].position), first);
    Vec3 edge2 = vec3_subtract(vec3_load(vertices[corners[2]].position), first);
    Vec3 offset = vec3_subtract(picker->origin, first);
    Vec3 p = vec3_cross(picker->direction, edge2), q = vec3_cross(offset, edge1);
    double scale = 1 / vec3_dot(edge1, p), distance = vec3_dot(edge2, q) * scale;
    double u = vec3_dot(offset, p) * scale, v = vec3_dot(picker->direction, q) * scale;
    return u >= 0 && v >= 0 && u + v <= 1 && distance > 0 && distance < limit ? distance : limit;
}

static double meet_leaf(const Picker *picker, uint32_t index, double limit)
{
    for (uint32_t i = 0; i < BVH_LEAF_SIZE; i++) {
        uint32_t id = picker->layout == LAYOUT_WIDE
                          ? TREE_ARRAY(picker, LeafPacket, SECTION_LEAVES)[index].ids[i]
                          : TREE_ARRAY(picker, LeafTriangle, SECTION_LEAVES)[index + i].axis[0].id;
        limit = id == NO_INDEX ? limit : meet_triangle(picker, id, limit);
        if (id & TRIANGLE_LAST)
            break;
    }
    return limit;
}

// Gives one child of a node, and its box.
static uint32_t read_child(const Picker *picker, uint32_t index, size_t lane, double low[3],
                           double high[3])
{
    if (picker->layout == LAYOUT_WIDE) {
        const WideNode *node = &TREE_ARRAY(picker, WideNode, SECTION_NODES)[index];
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = node->bounds[axis][0][lane];
            high[axis] = node->bounds[axis][1][lane];
        }
        return node->children[lane];
    }
    const BinaryNode *node = &TREE_ARRAY(picker, BinaryNode, SECTION_NODES)[index];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = (double)node->bounds[axis][2 * lane] - node->bounds[axis][2 * lane + 1];
        high[axis] = (double)node->bounds[axis][2 * lane] + node->bounds[axis][2 * lane + 1];
    }
    return node->children[lane];
}

// NOLINTNEXTLINE(misc-no-recursion): at most twice BVH_MAX_DEPTH deep
static double descend(const Picker *picker, uint32_t child, double limit)
{
    uint32_t index = child & CHILD_INDEX;
    if (child >= CHILD_INSTANCE) {
        const Instance *instances = picker->packed->common[SECTION_INSTANCES].data;
        Transform to_world = instance_to_world(&instances[index]), to_object;
        if (!transform_invert(&to_world, &to_object))
            return limit;
        Picker inside = {picker->packed, picker->layout,
                         transform_point(&to_object, picker->origin),
                         transform_vector(&to_object, picker->direction)};
        return descend(&inside, TREE_ARRAY(picker, uint32_t, SECTION_ROOTS)[index], limit);
    }
    if (child >= CHILD_LEAF)
        return meet_leaf(picker, index, limit);
    for (size_t lane = 0; lane < (picker->layout == LAYOUT_WIDE ? BVH_WIDTH : 2); lane++) {
        double low[3], high[3];
        child = read_child(picker, index, lane, low, high);
        if (low[0] <= high[0] && enters(picker, low, high, limit))
            limit = descend(picker, child, limit);
    }
    return limit;
}

double packed_scene_pick(const PackedScene *packed, Vec3 origin, Vec3 direction)
{
    Picker picker = {packed,
                     packed->trees[LAYOUT_WIDE][SECTION_NODES].bytes ? LAYOUT_WIDE : LAYOUT_BINARY,
                     packed_point(packed, origin), vec3_scale(direction, packed->scale)};
    return descend(&picker, 0, INFINITY);
}
