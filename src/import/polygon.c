// Ear clipping, in the plane that the polygon mostly lies in.
#include "import/polygon.h"

// Tests of a corner against an ear, for each corner. It bounds the time that any input takes.
#define MOST_TESTS_PER_CORNER 20000

typedef struct PolygonCorner {
    double x, y;
    uint32_t before, after;
} Corner;

static double turn(const Corner *a, const Corner *b, const Corner *c)
{
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static int longest_axis(Vec3 v)
{
    if (fabs(v.x) > fmax(fabs(v.y), fabs(v.z)))
        return 0;
    return fabs(v.y) > fabs(v.z) ? 1 : 2;
}

// Projects the polygon so that it runs anticlockwise.
static void project(const uint32_t *vertices, const Mesh *mesh, Corner *corners, uint32_t count)
{
    Vec3 first = vec3_load(mesh->vertices.items[vertices[0]].position);
    Vec3 last = {0, 0, 0};
    Vec3 normal = {0, 0, 0};
    for (uint32_t i = 1; i < count; i++) {
        Vec3 offset = vec3_subtract(vec3_load(mesh->vertices.items[vertices[i]].position), first);
        normal = vec3_add(normal, vec3_cross(last, offset));
        last = offset;
    }
    int axis = longest_axis(normal);
    double side = vec3_component(normal, axis) < 0 ? -1 : 1;
    for (uint32_t i = 0; i < count; i++) {
        const float *position = mesh->vertices.items[vertices[i]].position;
        corners[i] = (Corner){.x = position[(axis + 1) % 3],
                              .y = side * position[(axis + 2) % 3],
                              .before = (i + count - 1) % count,
                              .after = (i + 1) % count};
    }
}

static bool is_convex(const Corner *corners, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (turn(&corners[corners[i].before], &corners[i], &corners[corners[i].after]) < 0)
            return false;
    return true;
}

static bool same_place(const Corner *a, const Corner *b)
{
    return a->x == b->x && a->y == b->y;
}

// Corners may be shared, as where a cut joins a hole to the outline.
static bool is_ear(const Corner *corners, uint32_t tip, uint64_t *tests_left)
{
    const Corner *b = &corners[tip];
    const Corner *a = &corners[b->before];
    const Corner *c = &corners[b->after];
    if (turn(a, b, c) <= 0)
        return turn(a, b, c) == 0;
    for (const Corner *p = &corners[c->after]; p != a && *tests_left; p = &corners[p->after]) {
        bool is_inside = turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && turn(c, a, p) >= 0;
        if (is_inside && !same_place(p, a) && !same_place(p, b) && !same_place(p, c))
            return false;
        --*tests_left;
    }
    return true;
}

// The mesh has room for it.
static void add_triangle(Mesh *mesh, uint32_t a, uint32_t b, uint32_t c, uint32_t material)
{
    mesh->triangles.items[mesh->triangles.count++] =
        (Triangle){.vertex = {a, b, c}, .material = material};
}

// Without tests, every corner is an ear, which makes a fan.
static void clip_ears(const uint32_t *vertices, Corner *corners, uint32_t count, uint32_t material,
                      Mesh *mesh)
{
    uint64_t tests_left = is_convex(corners, count) ? 0 : (uint64_t)count * MOST_TESTS_PER_CORNER;
    uint32_t passed = 0; // Since the last ear.
    for (uint32_t tip = 1; count > 2; tip = corners[tip].after) {
        if (passed > count)
            tests_left = 0;
        else if (tests_left)
            tests_left--;
        if (tests_left && count > 3 && !is_ear(corners, tip, &tests_left)) {
            passed++;
            continue;
        }
        const Corner *ear = &corners[tip];
        add_triangle(mesh, vertices[ear->before], vertices[tip], vertices[ear->after], material);
        corners[ear->before].after = ear->after;
        corners[ear->after].before = ear->before;
        count--;
        passed = 0;
    }
}

bool polygon_add_to_mesh(Polygon *polygon, uint32_t material, const ImportOptions *options,
                         Mesh *mesh, Error *error)
{
    size_t count = polygon->vertices.count;
    const uint32_t *vertices = polygon->vertices.items;
    polygon->vertices.count = 0;
    if (count < 3)
        return true;
    size_t total = mesh->triangles.count + count - 2;
    if (!import_check_limit(options, LIMIT_TRIANGLES, total, error))
        return false;
    if (count >= UINT32_MAX || !LIST_RESERVE(mesh->triangles, total))
        return FAIL_MEMORY(error);
    if (count == 3) {
        add_triangle(mesh, vertices[0], vertices[1], vertices[2], material);
        return true;
    }
    if (!LIST_RESERVE(polygon->corners, count))
        return FAIL_MEMORY(error);
    project(vertices, mesh, polygon->corners.items, (uint32_t)count);
    clip_ears(vertices, polygon->corners.items, (uint32_t)count, material, mesh);
    return true;
}

void polygon_free(Polygon *polygon)
{
    free(polygon->vertices.items);
    free(polygon->corners.items);
}
