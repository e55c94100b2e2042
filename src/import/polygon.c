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

// So that the polygon runs anticlockwise. Tells whether it is convex.
static bool flatten(const Polygon *polygon, const Mesh *mesh, Corner *corners, uint32_t count)
{
    Vec3 first = vec3_load(mesh->vertices.items[polygon->vertices.items[0]].position),
         last = {0, 0, 0}, normal = last;
    for (uint32_t i = 1; i < count; i++) {
        Vec3 offset = vec3_subtract(
            vec3_load(mesh->vertices.items[polygon->vertices.items[i]].position), first);
        normal = vec3_add(normal, vec3_cross(last, offset));
        last = offset;
    }
    int axis = fabs(normal.x) > fmax(fabs(normal.y), fabs(normal.z)) ? 0
               : fabs(normal.y) > fabs(normal.z)                     ? 1
                                                                     : 2;
    double side = vec3_component(normal, axis) < 0 ? -1 : 1;
    for (uint32_t i = 0; i < count; i++) {
        const float *position = mesh->vertices.items[polygon->vertices.items[i]].position;
        corners[i] = (Corner){position[(axis + 1) % 3], side * position[(axis + 2) % 3],
                              (i + count - 1) % count, (i + 1) % count};
    }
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
    const Corner *b = &corners[tip], *a = &corners[b->before], *c = &corners[b->after];
    if (turn(a, b, c) <= 0)
        return turn(a, b, c) == 0;
    for (const Corner *p = &corners[c->after]; p != a && *tests_left;
         p = &corners[p->after], --*tests_left)
        if (turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && turn(c, a, p) >= 0 && !same_place(p, a) &&
            !same_place(p, b) && !same_place(p, c))
            return false;
    return true;
}

bool polygon_add_to_mesh(Polygon *polygon, uint32_t material, const ImportOptions *options,
                         Mesh *mesh, Error *error)
{
    size_t count = polygon->vertices.count;
    const uint32_t *vertices = polygon->vertices.items;
    polygon->vertices.count = 0;
    if (count < 3)
        return true;
    if (!import_check_limit(options, LIMIT_TRIANGLES, mesh->triangles.count + count - 2, error))
        return false;
    if (count >= UINT32_MAX || !LIST_RESERVE(mesh->triangles, mesh->triangles.count + count - 2) ||
        !LIST_RESERVE(polygon->corners, count))
        return FAIL_MEMORY(error);
    if (count == 3) {
        mesh->triangles.items[mesh->triangles.count++] =
            (Triangle){{vertices[0], vertices[1], vertices[2]}, material};
        return true;
    }
    Corner *corners = polygon->corners.items;
    uint64_t tests_left =
        flatten(polygon, mesh, corners, (uint32_t)count) ? 0 : count * MOST_TESTS_PER_CORNER;
    // Without tests, every corner is an ear, which makes a fan.
    for (uint32_t tip = 1, passed = 0; count > 2; tip = corners[tip].after) {
        tests_left = passed > count ? 0 : tests_left - (tests_left > 0);
        if (tests_left && count > 3 && !is_ear(corners, tip, &tests_left)) {
            passed++;
            continue;
        }
        const Corner *ear = &corners[tip];
        mesh->triangles.items[mesh->triangles.count++] =
            (Triangle){{vertices[ear->before], vertices[tip], vertices[ear->after]}, material};
        corners[ear->before].after = ear->after;
        corners[ear->after].before = ear->before;
        count--;
        passed = 0;
    }
    return true;
}

void polygon_free(Polygon *polygon)
{
    free(polygon->vertices.items);
    free(polygon->corners.items);
}
