#include "pack/pick.h"

#include "bvh/stored.h"
#include "pack/parts.h"

typedef struct {
    double distance;
    uint32_t instance, triangle;
} Closest;

typedef struct {
    const PackedScene *packed;
    Layout layout;
    uint32_t ignored_flags; // Of materials.
    bool takes_any;
    uint32_t instance;
    Vec3 origin, direction, inverse;
    Closest *closest;
} Picker;

static const Section *tree_section(const Picker *picker, int which)
{
    return &picker->packed->trees[picker->layout][which];
}

static void aim(Picker *picker, Vec3 origin, Vec3 direction)
{
    picker->origin = origin;
    picker->direction = direction;
    picker->inverse = (Vec3){1 / direction.x, 1 / direction.y, 1 / direction.z};
}

// Infinite for a miss.
static inline double box_entry(const Picker *picker, Bounds bounds, double limit)
{
    double entry = 0, exit = limit;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        double origin = vec3_component(picker->origin, axis),
               scale = vec3_component(picker->inverse, axis);
        double near = (vec3_component(scale < 0 ? bounds.high : bounds.low, axis) - origin) * scale;
        double far = (vec3_component(scale < 0 ? bounds.low : bounds.high, axis) - origin) * scale;
        entry = near > entry ? near : entry;
        exit = far < exit ? far : exit;
    }
    return entry <= exit ? entry : INFINITY;
}

bool host_ray_meets(HostRay ray, double limit, Bounds bounds)
{
    Picker picker;
    aim(&picker, ray.origin, ray.direction);
    return box_entry(&picker, bounds, limit) < INFINITY;
}

// Möller and Trumbore, 1997.
static void meet_triangle(const Picker *picker, const StoredTriangle *triangle)
{
    uint32_t index = triangle->id & TRIANGLE_INDEX;
    Vec3 first = lanes_vec3(triangle->corners[0]);
    Vec3 edge1 = vec3_subtract(lanes_vec3(triangle->corners[1]), first);
    Vec3 edge2 = vec3_subtract(lanes_vec3(triangle->corners[2]), first);
    Vec3 offset = vec3_subtract(picker->origin, first);
    Vec3 p = vec3_cross(picker->direction, edge2), q = vec3_cross(offset, edge1);
    double scale = 1 / vec3_dot(edge1, p), distance = vec3_dot(edge2, q) * scale;
    double u = vec3_dot(offset, p) * scale, v = vec3_dot(picker->direction, q) * scale;
    Closest *closest = picker->closest;
    bool wins_tie = picker->instance == closest->instance ? index < closest->triangle
                                                          : picker->instance < closest->instance;
    bool is_nearer = distance < closest->distance || (distance == closest->distance && wins_tie);
    if (!(u >= 0 && v >= 0 && u + v <= 1 && distance > 0 && is_nearer))
        return;
    uint32_t material = PACKED_ITEM(picker->packed, Triangle, SECTION_TRIANGLES, index)->material;
    if (!(PACKED_ITEM(picker->packed, Material, SECTION_MATERIALS, material)->flags &
          picker->ignored_flags))
        *closest = (Closest){.distance = distance, .instance = picker->instance, .triangle = index};
}

static void meet_leaf(const Picker *picker, uint32_t leaf)
{
    bool more = true;
    for (size_t lane = 0; more; lane++) {
        StoredTriangle triangle;
        more = stored_triangle(picker->layout, tree_section(picker, SECTION_LEAVES), leaf, lane,
                               &triangle);
        if (stored_triangle_exists(&triangle))
            meet_triangle(picker, &triangle);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): at most twice BVH_MAX_DEPTH deep
static void descend(const Picker *picker, uint32_t child)
{
    uint32_t index = child & CHILD_INDEX;
    if (picker->takes_any && picker->closest->distance < INFINITY)
        return;
    if (child >= CHILD_INSTANCE) {
        const Instance *instance = PACKED_ITEM(picker->packed, Instance, SECTION_INSTANCES, index);
        Transform to_object = transform_from_rows(instance->to_object);
        Picker inside = *picker;
        inside.instance = index;
        aim(&inside, transform_point(&to_object, picker->origin),
            transform_vector(&to_object, picker->direction));
        descend(&inside, *CHUNKED_ITEM(tree_section(picker, SECTION_ROOTS), uint32_t, index));
        return;
    }
    if (child >= CHILD_LEAF) {
        meet_leaf(picker, index);
        return;
    }
    const void *node = stored_node(picker->layout, tree_section(picker, SECTION_NODES), index);
    struct {
        double entry;
        uint32_t child;
    } nearest_first[BVH_WIDTH];
    size_t count = 0;
    for (size_t lane = 0; lane < stored_width(picker->layout); lane++) {
        child = stored_child(picker->layout, node, lane);
        if (child == CHILD_MISSING)
            continue;
        Bounds bounds = box_bounds(stored_box(picker->layout, node, lane));
        double entry = box_entry(picker, bounds, picker->closest->distance);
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

static Closest find_hit(Picker picker, HostRay ray)
{
    Closest closest = {.distance = INFINITY};
    picker.closest = &closest;
    picker.layout =
        picker.packed->trees[LAYOUT_WIDE][SECTION_NODES].count ? LAYOUT_WIDE : LAYOUT_BINARY;
    aim(&picker, ray.origin, ray.direction);
    if (tree_section(&picker, SECTION_NODES)->count)
        descend(&picker, 0);
    return closest;
}

double packed_scene_obstacle(const PackedScene *packed, HostRay ray)
{
    Picker picker = {.packed = packed, .ignored_flags = MATERIAL_PANE, .takes_any = true};
    return find_hit(picker, ray).distance;
}

HostHit packed_scene_trace(const PackedScene *packed, HostRay ray)
{
    Closest closest = find_hit((Picker){.packed = packed, .ignored_flags = MATERIAL_PANE}, ray);
    HostHit hit = {.distance = closest.distance};
    if (closest.distance == INFINITY)
        return hit;
    Vec3 corners[3];
    packed_triangle_corners(packed, closest.instance, closest.triangle, corners);
    hit.normal = vec3_normalize(triangle_perpendicular(corners));
    hit.normal = vec3_scale(hit.normal, vec3_dot(hit.normal, ray.direction) > 0 ? -1 : 1);
    for (int i = 0; i < 3; i++) {
        Vec3 edge = vec3_subtract(corners[i], corners[(i + 1) % 3]);
        hit.edge = !i || vec3_dot(edge, edge) < vec3_dot(hit.edge, hit.edge) ? edge : hit.edge;
    }
    return hit;
}

double packed_scene_pick(const PackedScene *packed, Vec3 origin, Vec3 direction)
{
    HostRay ray = {.origin = packed_point(packed, origin),
                   .direction = vec3_scale(direction, packed->scale)};
    return find_hit((Picker){.packed = packed}, ray).distance;
}
