#include "pack/pick.h"

#include "pack/parts.h"

typedef struct {
    double distance;
    uint32_t instance, triangle;
} Closest;

typedef struct {
    const PackedScene *packed;
    Layout layout;
    uint32_t ignored_flags; // Of materials.
    uint32_t instance;
    Vec3 origin, direction, inverse;
    Closest *closest;
} Picker;

#define TREE_ARRAY(picker, type, which)                                                            \
    ((const type *)(picker)->packed->trees[(picker)->layout][which].data)

static void aim(Picker *picker, Vec3 origin, Vec3 direction)
{
    picker->origin = origin;
    picker->direction = direction;
    picker->inverse = (Vec3){1 / direction.x, 1 / direction.y, 1 / direction.z};
}

// Infinite for a miss.
static inline double box_entry(const Picker *picker, const double low[3], const double high[3])
{
    double entry = 0, exit = picker->closest->distance;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        double origin = vec3_component(picker->origin, axis),
               scale = vec3_component(picker->inverse, axis);
        double near = ((scale < 0 ? high : low)[axis] - origin) * scale;
        double far = ((scale < 0 ? low : high)[axis] - origin) * scale;
        entry = near > entry ? near : entry;
        exit = far < exit ? far : exit;
    }
    return entry <= exit ? entry : INFINITY;
}

// Möller and Trumbore, 1997.
static void meet_triangle(const Picker *picker, uint32_t index)
{
    const Section *sections = picker->packed->common;
    const Triangle *triangle = (const Triangle *)sections[SECTION_TRIANGLES].data + index;
    const Material *material =
        (const Material *)sections[SECTION_MATERIALS].data + triangle->material;
    const Vertex *vertices = sections[SECTION_VERTICES].data;
    Vec3 first = vec3_load(vertices[triangle->vertex[0]].position);
    Vec3 edge1 = vec3_subtract(vec3_load(vertices[triangle->vertex[1]].position), first);
    Vec3 edge2 = vec3_subtract(vec3_load(vertices[triangle->vertex[2]].position), first);
    Vec3 offset = vec3_subtract(picker->origin, first);
    Vec3 p = vec3_cross(picker->direction, edge2), q = vec3_cross(offset, edge1);
    double scale = 1 / vec3_dot(edge1, p), distance = vec3_dot(edge2, q) * scale;
    double u = vec3_dot(offset, p) * scale, v = vec3_dot(picker->direction, q) * scale;
    Closest *closest = picker->closest;
    bool wins_tie = picker->instance == closest->instance ? index < closest->triangle
                                                          : picker->instance < closest->instance;
    if (u >= 0 && v >= 0 && u + v <= 1 && distance > 0 &&
        !(material->flags & picker->ignored_flags) &&
        (distance < closest->distance || (distance == closest->distance && wins_tie)))
        *closest = (Closest){distance, picker->instance, index};
}

static void meet_leaf(const Picker *picker, uint32_t index)
{
    for (uint32_t i = 0, id = 0; i < BVH_LEAF_SIZE && !(id & TRIANGLE_LAST); i++) {
        id = picker->layout == LAYOUT_WIDE
                 ? TREE_ARRAY(picker, LeafPacket, SECTION_LEAVES)[index].ids[i]
                 : TREE_ARRAY(picker, LeafTriangle, SECTION_LEAVES)[index + i].axis[0].id;
        if (id != NO_INDEX)
            meet_triangle(picker, id & TRIANGLE_INDEX);
    }
}

// Gives one child of a node, and its box.
static inline uint32_t read_child(const Picker *picker, uint32_t index, size_t lane, double low[3],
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
static void descend(const Picker *picker, uint32_t child)
{
    uint32_t index = child & CHILD_INDEX;
    if (child >= CHILD_INSTANCE) {
        const Instance *instances = picker->packed->common[SECTION_INSTANCES].data;
        Transform to_object = transform_from_rows(instances[index].to_object);
        Picker inside = *picker;
        inside.instance = index;
        aim(&inside, transform_point(&to_object, picker->origin),
            transform_vector(&to_object, picker->direction));
        descend(&inside, TREE_ARRAY(picker, uint32_t, SECTION_ROOTS)[index]);
        return;
    }
    if (child >= CHILD_LEAF) {
        if (index) // Leaf 0 stands for a missing child.
            meet_leaf(picker, index);
        return;
    }
    struct {
        double entry;
        uint32_t child;
    } nearest_first[BVH_WIDTH];
    size_t count = 0;
    for (size_t lane = 0; lane < (picker->layout == LAYOUT_WIDE ? BVH_WIDTH : 2); lane++) {
        double low[3], high[3];
        child = read_child(picker, index, lane, low, high);
        double entry = box_entry(picker, low, high);
        if (entry == INFINITY)
            continue;
        size_t place = count++;
        for (; place > 0 && nearest_first[place - 1].entry > entry; place--)
            nearest_first[place] = nearest_first[place - 1];
        nearest_first[place].entry = entry;
        nearest_first[place].child = child;
    }
    for (size_t i = 0; i < count && nearest_first[i].entry <= picker->closest->distance; i++)
        descend(picker, nearest_first[i].child);
}

static Closest find_closest(const PackedScene *packed, Vec3 origin, Vec3 direction,
                            uint32_t ignored_flags)
{
    Closest closest = {INFINITY, 0, 0};
    Picker picker = {packed,
                     packed->trees[LAYOUT_WIDE][SECTION_NODES].bytes ? LAYOUT_WIDE : LAYOUT_BINARY,
                     ignored_flags, .closest = &closest};
    aim(&picker, origin, direction);
    if (packed->trees[picker.layout][SECTION_NODES].bytes)
        descend(&picker, 0);
    return closest;
}

HostHit packed_scene_trace(const PackedScene *packed, Vec3 origin, Vec3 direction)
{
    Closest closest = find_closest(packed, origin, direction, MATERIAL_PANE);
    HostHit hit = {.distance = closest.distance};
    if (closest.distance == INFINITY)
        return hit;
    Vec3 corners[3];
    packed_triangle_corners(packed, closest.instance, closest.triangle, corners);
    hit.normal = vec3_normalize(triangle_perpendicular(corners));
    hit.normal = vec3_scale(hit.normal, vec3_dot(hit.normal, direction) > 0 ? -1 : 1);
    for (int i = 0; i < 3; i++) {
        Vec3 edge = vec3_subtract(corners[i], corners[(i + 1) % 3]);
        hit.edge = !i || vec3_dot(edge, edge) < vec3_dot(hit.edge, hit.edge) ? edge : hit.edge;
    }
    return hit;
}

double packed_scene_pick(const PackedScene *packed, Vec3 origin, Vec3 direction)
{
    return find_closest(packed, packed_point(packed, origin), vec3_scale(direction, packed->scale),
                        0)
        .distance;
}
