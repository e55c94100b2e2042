// Ear clipping, in the plane that the polygon mostly lies in. Only a reflex corner can be within an
// ear, and clipping one changes only its neighbours (Held, "FIST", 2001), so few tests are needed.
#include "import/polygon.h"

// For each corner. It bounds the time that any input takes.
#define MOST_STEPS_PER_CORNER 20000
#define LARGEST_FAN 32

typedef struct PolygonCorner {
    Point2 at;
    uint32_t before, after;
    uint32_t leaf;   // In the tree of reflex corners, or NO_INDEX.
    uint32_t ticket; // Of its latest entry in the queue.
} Corner;

typedef struct PolygonEntry {
    uint32_t corner, ticket;
} Entry;

typedef struct {
    Polygon *polygon;
    Corner *corners;
    uint32_t count, any_corner; // Of those that are left.
    uint32_t material;
    Mesh *mesh;
    uint64_t steps, most_steps;
} Clipping;

static double turn_at(const Corner *corners, uint32_t tip)
{
    return point2_turn(corners[corners[tip].before].at, corners[tip].at,
                       corners[corners[tip].after].at);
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
    Vec3 first = mesh_position(mesh, vertices[0]);
    Vec3 last = {0, 0, 0};
    Vec3 normal = {0, 0, 0};
    for (uint32_t i = 1; i < count; i++) {
        Vec3 offset = vec3_subtract(mesh_position(mesh, vertices[i]), first);
        normal = vec3_add(normal, vec3_cross(last, offset));
        last = offset;
    }
    int axis = longest_axis(normal);
    double side = vec3_component(normal, axis) < 0 ? -1 : 1;
    for (uint32_t i = 0; i < count; i++) {
        Vec3 position = mesh_position(mesh, vertices[i]);
        corners[i] = (Corner){.at = {vec3_component(position, (axis + 1) % 3),
                                     side * vec3_component(position, (axis + 2) % 3)},
                              .before = (i + count - 1) % count,
                              .after = (i + 1) % count,
                              .leaf = NO_INDEX};
    }
}

static bool is_convex(const Corner *corners, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (turn_at(corners, i) < 0)
            return false;
    return true;
}

static bool list_reflex_corners(Clipping *self)
{
    CornerTree *tree = &self->polygon->reflex;
    tree->leaves.count = 0;
    for (uint32_t i = 0; i < self->count; i++)
        if (turn_at(self->corners, i) <= 0 &&
            !LIST_PUSH(tree->leaves, (CornerLeaf){.point = self->corners[i].at, .id = i}))
            return false;
    if (!corner_tree_build(tree))
        return false;
    for (uint32_t leaf = 0; leaf < tree->leaves.count; leaf++)
        self->corners[tree->leaves.items[leaf].id].leaf = leaf;
    return true;
}

static void forget_reflex(Clipping *self, uint32_t corner)
{
    if (self->corners[corner].leaf != NO_INDEX)
        corner_tree_remove(&self->polygon->reflex, self->corners[corner].leaf);
    self->corners[corner].leaf = NO_INDEX;
}

static bool is_ear(Clipping *self, uint32_t tip)
{
    const Corner *corners = self->corners;
    const Point2 triangle[3] = {corners[corners[tip].before].at, corners[tip].at,
                                corners[corners[tip].after].at};
    double turn = turn_at(corners, tip);
    self->steps++;
    return turn == 0 ||
           (turn > 0 && !corner_tree_meets(&self->polygon->reflex, triangle, &self->steps));
}

// The mesh has room for it.
static void add_triangle(Mesh *mesh, uint32_t a, uint32_t b, uint32_t c, uint32_t material)
{
    mesh->triangles.items[mesh->triangles.count++] =
        (Triangle){.vertex = {a, b, c}, .material = material};
}

static void clip(Clipping *self, uint32_t tip)
{
    const uint32_t *vertices = self->polygon->vertices.items;
    const Corner *ear = &self->corners[tip];
    add_triangle(self->mesh, vertices[ear->before], vertices[tip], vertices[ear->after],
                 self->material);
    self->corners[ear->before].after = ear->after;
    self->corners[ear->after].before = ear->before;
    self->any_corner = ear->after;
    self->count--;
}

static bool enqueue(Clipping *self, uint32_t corner)
{
    if (turn_at(self->corners, corner) > 0)
        forget_reflex(self, corner);
    self->corners[corner].ticket++;
    return LIST_PUSH(self->polygon->queue,
                     (Entry){.corner = corner, .ticket = self->corners[corner].ticket});
}

// An ear's neighbours go to the back of the queue, which keeps the triangles small.
static bool clip_queued_ears(Clipping *self)
{
    Polygon *polygon = self->polygon;
    polygon->queue.count = 0;
    for (uint32_t i = 0, corner = self->any_corner; i < self->count;
         i++, corner = self->corners[corner].after)
        if (!enqueue(self, corner))
            return false;
    for (size_t next = 0;
         next < polygon->queue.count && self->count > 3 && self->steps < self->most_steps; next++) {
        Entry entry = polygon->queue.items[next];
        const Corner *tip = &self->corners[entry.corner];
        if (entry.ticket != tip->ticket || !is_ear(self, entry.corner))
            continue;
        forget_reflex(self, entry.corner);
        clip(self, entry.corner);
        if (!enqueue(self, tip->before) || !enqueue(self, tip->after))
            return false;
    }
    return true;
}

// Leaves three corners, or more where it is stuck. False without memory.
static bool clip_ears(Clipping *self)
{
    if (!list_reflex_corners(self))
        return false;
    // Corners that touch or lie in line can free an ear that is not their neighbour.
    for (uint32_t before = UINT32_MAX; self->count > 3 && self->count < before;) {
        before = self->count;
        if (!clip_queued_ears(self))
            return false;
    }
    return true;
}

// As of what rounding leaves of a straight edge.
static bool has_no_area(const Clipping *self)
{
    double area = 0, outline = 0;
    Point2 first = self->corners[self->any_corner].at;
    for (uint32_t i = 0, corner = self->any_corner; i < self->count;
         i++, corner = self->corners[corner].after) {
        Point2 from = self->corners[corner].at, to = self->corners[self->corners[corner].after].at;
        area += fabs(point2_turn(first, from, to));
        outline += fabs(to.x - from.x) + fabs(to.y - from.y);
    }
    return area <= 1e-6 * outline * outline;
}

bool polygon_add_to_mesh(Polygon *polygon, uint32_t material, const Importer *importer, Mesh *mesh)
{
    size_t count = polygon->vertices.count;
    const uint32_t *vertices = polygon->vertices.items;
    polygon->vertices.count = 0;
    if (count < 3)
        return true;
    size_t total = mesh->triangles.count + count - 2;
    if (!import_check_limit(importer->options, LIMIT_TRIANGLES, total, importer->error))
        return false;
    if (count >= UINT32_MAX || !LIST_RESERVE(mesh->triangles, total))
        return FAIL_MEMORY(importer->error);
    if (count == 3) {
        add_triangle(mesh, vertices[0], vertices[1], vertices[2], material);
        return true;
    }
    if (!LIST_RESERVE(polygon->corners, count))
        return FAIL_MEMORY(importer->error);
    Clipping self = {.polygon = polygon,
                     .corners = polygon->corners.items,
                     .count = (uint32_t)count,
                     .any_corner = 1,
                     .material = material,
                     .mesh = mesh,
                     .most_steps = count * MOST_STEPS_PER_CORNER};
    project(vertices, mesh, self.corners, self.count);
    if (count > LARGEST_FAN || !is_convex(self.corners, self.count)) {
        if (!clip_ears(&self))
            return FAIL_MEMORY(importer->error);
        if (self.count > 3 && !polygon->has_warned && !has_no_area(&self)) {
            importer_warn(importer,
                          "a polygon of %zu corners crosses itself, and is only roughly filled",
                          count);
            polygon->has_warned = true;
        }
    }
    while (self.count > 2)
        clip(&self, self.any_corner);
    return true;
}

void polygon_free(Polygon *polygon)
{
    free(polygon->vertices.items);
    free(polygon->corners.items);
    free(polygon->queue.items);
    corner_tree_free(&polygon->reflex);
}
