#include "pack/pick.h"

#include "bvh/stored.h"
#include "pack/parts.h"
#include "shared/exact_math.h"

// As in the kernels: covers the error of a box test that grows with the distance.
#define BOX_SLACK (1 + 0x1p-19f)

typedef struct {
    double distance;
    uint32_t instance, triangle;
    bool is_back;
} Closest;

typedef enum { RAY_OF_LIGHT, RAY_OF_CAMERA, RAY_FOR_ANYTHING, RAY_FOR_SOLIDS } RayKind;

typedef struct {
    const PackedScene *packed;
    Layout layout;
    RayKind kind;
    bool takes_any;
    Closest passed; // Only hits after this one count.
    uint32_t key;   // For random choices.
    uint32_t instance;
    HostRay ray;
    Lanes box_origin, box_inverse; // In floats, for the box tests.
    Closest *closest;
} Picker;

static const Section *tree_section(const Picker *picker, int which)
{
    return &picker->packed->trees[picker->layout][which];
}

static void aim(Picker *picker, HostRay ray)
{
    picker->ray = ray;
    for (int axis = 0; axis < 3; axis++) {
        double inverse = 1 / vec3_component(ray.direction, axis);
        picker->box_origin[axis] = (float)vec3_component(ray.origin, axis);
        picker->box_inverse[axis] = (float)CLAMPED(inverse, -0x1p100, 0x1p100);
    }
}

bool host_ray_meets(HostRay ray, double limit, Bounds bounds)
{
    double entry = 0, exit = limit;
    for (int axis = 0; axis < 3; axis++) {
        double origin = vec3_component(ray.origin, axis);
        double scale = 1 / vec3_component(ray.direction, axis);
        double near = (vec3_component(scale < 0 ? bounds.high : bounds.low, axis) - origin) * scale;
        double far = (vec3_component(scale < 0 ? bounds.low : bounds.high, axis) - origin) * scale;
        entry = near > entry ? near : entry;
        exit = far < exit ? far : exit;
    }
    return entry <= exit;
}

static bool comes_before(const Closest *first, const Closest *second)
{
    if (first->distance != second->distance)
        return first->distance < second->distance;
    if (first->instance != second->instance)
        return first->instance < second->instance;
    return first->triangle < second->triangle;
}

// The rules of geometry/visibility.cl and integrator/trace.cl. Light ignores culling, which depends
// on the camera.
static bool stops_ray(const Picker *picker, const Closest *hit, double u, double v)
{
    const Triangle *triangle =
        PACKED_ITEM(picker->packed, Triangle, SECTION_TRIANGLES, hit->triangle);
    uint32_t flags = packed_material(picker->packed, triangle)->flags;
    if (picker->kind == RAY_FOR_SOLIDS)
        return flags & MATERIAL_SOLID;
    if (flags & MATERIAL_BOUNDARY)
        return picker->kind == RAY_FOR_ANYTHING;
    float coverage = packed_coverage(picker->packed, triangle, u, v);
    if (picker->kind != RAY_OF_LIGHT)
        return coverage > (picker->kind == RAY_OF_CAMERA ? 0.5f : 0) &&
               !(hit->is_back && (flags & MATERIAL_CULLED));
    // Not by the triangle's index, which edits elsewhere change.
    float chance = unit_from_bits(mix_bits(picker->key + float_bits((float)hit->distance)));
    return !(flags & MATERIAL_PANE) && chance < coverage;
}

// Möller and Trumbore, 1997.
static void meet_triangle(const Picker *picker, const StoredTriangle *triangle)
{
    uint32_t index = triangle->id & TRIANGLE_INDEX;
    Vec3 first = lanes_vec3(triangle->corners[0]);
    Vec3 edge1 = vec3_subtract(lanes_vec3(triangle->corners[1]), first);
    Vec3 edge2 = vec3_subtract(lanes_vec3(triangle->corners[2]), first);
    Vec3 offset = vec3_subtract(picker->ray.origin, first);
    Vec3 p = vec3_cross(picker->ray.direction, edge2), q = vec3_cross(offset, edge1);
    double scale = 1 / vec3_dot(edge1, p), distance = vec3_dot(edge2, q) * scale;
    double u = vec3_dot(offset, p) * scale, v = vec3_dot(picker->ray.direction, q) * scale;
    Closest hit = {.distance = distance,
                   .instance = picker->instance,
                   .triangle = index,
                   .is_back = scale < 0};
    if (u >= 0 && v >= 0 && u + v <= 1 && distance > 0 && comes_before(&hit, picker->closest) &&
        comes_before(&picker->passed, &hit) && stops_ray(picker, &hit, u, v))
        *picker->closest = hit;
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

typedef struct {
    float entry;
    uint32_t child;
} Entered;

// Lists the children whose boxes the ray enters, the nearest first, and counts them.
static size_t enter_children(const Picker *picker, uint32_t index, Entered entered[BVH_WIDTH])
{
    Layout layout = picker->layout;
    const void *node = stored_node(layout, tree_section(picker, SECTION_NODES), index);
    size_t count = 0;
    for (size_t first = 0; first < stored_width(layout); first += 4) {
        Lanes entry = lanes_all(0), exit = lanes_all((float)picker->closest->distance);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            Box planes = stored_planes(layout, node, first, axis);
            Lanes low = (planes.low - picker->box_origin[axis]) * picker->box_inverse[axis];
            Lanes high = (planes.high - picker->box_origin[axis]) * picker->box_inverse[axis];
            entry = lanes_max(entry, lanes_min(low, high));
            exit = lanes_min(exit, lanes_max(low, high));
        }
        unsigned lanes = lanes_mask(entry <= exit * BOX_SLACK) & ((1U << stored_width(layout)) - 1);
        for (; lanes; lanes &= lanes - 1) {
            size_t lane = (size_t)__builtin_ctz(lanes);
            uint32_t child = stored_child(layout, node, first + lane);
            if (child == CHILD_MISSING)
                continue;
            size_t place = count++;
            for (; place > 0 && entered[place - 1].entry > entry[lane]; place--)
                entered[place] = entered[place - 1];
            entered[place] = (Entered){.entry = entry[lane], .child = child};
        }
    }
    return count;
}

// NOLINTNEXTLINE(misc-no-recursion): at most twice BVH_MAX_DEPTH deep
static void descend(const Picker *picker, uint32_t child)
{
    uint32_t index = child & CHILD_INDEX;
    if (child >= CHILD_INSTANCE) {
        const Instance *instance = PACKED_ITEM(picker->packed, Instance, SECTION_INSTANCES, index);
        if (instance->hidden_from & (picker->kind == RAY_OF_LIGHT ? RAYS_SHADOW : RAYS_CAMERA))
            return;
        Transform to_object = transform_from_rows(instance->to_object);
        Picker inside = *picker;
        inside.instance = index;
        aim(&inside, (HostRay){.origin = transform_point(&to_object, picker->ray.origin),
                               .direction = transform_vector(&to_object, picker->ray.direction)});
        descend(&inside, *CHUNKED_ITEM(tree_section(picker, SECTION_ROOTS), uint32_t, index));
        return;
    }
    if (child >= CHILD_LEAF) {
        meet_leaf(picker, index);
        return;
    }
    Entered entered[BVH_WIDTH];
    size_t count = enter_children(picker, index, entered);
    for (size_t i = 0; i < count; i++) {
        double reach = picker->closest->distance;
        if (entered[i].entry > reach * BOX_SLACK || (picker->takes_any && reach < INFINITY))
            return;
        descend(picker, entered[i].child);
    }
}

static Closest find_hit(Picker picker, HostRay ray)
{
    Closest closest = {.distance = INFINITY};
    picker.closest = &closest;
    picker.key = mix_bits(float_bits((float)ray.direction.x));
    picker.layout =
        picker.packed->trees[LAYOUT_WIDE][SECTION_NODES].count ? LAYOUT_WIDE : LAYOUT_BINARY;
    aim(&picker, ray);
    if (tree_section(&picker, SECTION_NODES)->count)
        descend(&picker, 0);
    return closest;
}

double packed_scene_obstacle(const PackedScene *packed, HostRay ray)
{
    return find_hit((Picker){.packed = packed, .takes_any = true}, ray).distance;
}

static HostHit describe_hit(const PackedScene *packed, HostRay ray, Closest closest)
{
    HostHit hit = {.distance = closest.distance, .is_back = closest.is_back};
    if (closest.distance == INFINITY)
        return hit;
    hit.material = solid_material(
        PACKED_ITEM(packed, Triangle, SECTION_TRIANGLES, closest.triangle)->material);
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

HostHit packed_scene_trace(const PackedScene *packed, HostRay ray)
{
    return describe_hit(packed, ray, find_hit((Picker){.packed = packed}, ray));
}

HostHit packed_scene_look(const PackedScene *packed, HostRay ray)
{
    return describe_hit(packed, ray,
                        find_hit((Picker){.packed = packed, .kind = RAY_OF_CAMERA}, ray));
}

bool packed_scene_meets_anything(const PackedScene *packed, HostRay ray, double limit)
{
    return find_hit((Picker){.packed = packed, .kind = RAY_FOR_ANYTHING}, ray).distance < limit;
}

size_t packed_scene_cross_solids(const PackedScene *packed, HostRay ray, SolidCrossing *crossings,
                                 size_t most)
{
    Picker picker = {.packed = packed, .kind = RAY_FOR_SOLIDS};
    for (size_t count = 0; count < most; count++) {
        Closest hit = find_hit(picker, ray);
        if (hit.distance == INFINITY)
            return count;
        uint32_t solid = PACKED_ITEM(packed, Triangle, SECTION_TRIANGLES, hit.triangle)->material;
        const Instance *instance = PACKED_ITEM(packed, Instance, SECTION_INSTANCES, hit.instance);
        crossings[count] = (SolidCrossing){.solid = solid_resized(solid, instance->size_offset),
                                           .leaves = hit.is_back};
        picker.passed = hit;
    }
    return most;
}

double packed_scene_pick(const PackedScene *packed, Vec3 origin, Vec3 direction)
{
    HostRay ray = {.origin = packed_point(packed, origin), .direction = vec3_normalize(direction)};
    double distance = packed_scene_look(packed, ray).distance;
    return distance / (vec3_length(direction) * packed->scale);
}
