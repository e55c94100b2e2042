#include "pack/geometry/subdivision.h"

#include "base/thread.h"

#define MOST_SAMPLES 4096
#define FINEST_RATIO 4 // Edges are cut down to this many detail radii, or to their distance.
#define MOST_DEPTH 160
#define MOST_ADDED_TRIANGLES (1 << 16)

static void placed_corners(const Mesh *mesh, size_t triangle, const Transform *transform,
                           Vec3 corners[3])
{
    mesh_corners(mesh, triangle, corners);
    for (int i = 0; i < 3; i++)
        corners[i] = transform_point(transform, corners[i]);
}

static double distance_between(Vec3 first, Vec3 second)
{
    return vec3_length(vec3_subtract(first, second));
}

// For triangles from all over the scene, the radius of the ball that holds each. Counts them.
static size_t sample_reaches(const Scene *scene, Vec3 center, double reaches[MOST_SAMPLES])
{
    size_t stride = divide_up(scene->objects.count + 1, MOST_SAMPLES), count = 0;
    size_t each = MOST_SAMPLES / divide_up(scene->objects.count + 1, stride);
    for (size_t i = 0; i < scene->objects.count; i += stride) {
        const Object *object = &scene->objects.items[i];
        const Mesh *mesh = object->hidden ? NULL : &scene->meshes.items[object->mesh];
        size_t samples = mesh ? MIN_OF(each, mesh->triangles.count) : 0;
        for (size_t sample = 0; sample < samples; sample++) {
            Vec3 corners[3];
            placed_corners(mesh, sample * mesh->triangles.count / samples, &object->transform,
                           corners);
            double reach = 0;
            for (int corner = 0; corner < 3; corner++)
                reach = fmax(reach, distance_between(corners[corner], center));
            if (reach > 0)
                reaches[count++] = reach;
        }
    }
    return count;
}

// A power of two, so that it seldom changes. Without an anchor, the few triangles that happen to be
// at the origin must not decide.
static double find_detail_radius(const Scene *scene, Vec3 center)
{
    double reaches[MOST_SAMPLES], radius = INFINITY;
    size_t count = sample_reaches(scene, center, reaches);
    if (scene->anchor.exists) {
        for (size_t i = 0; i < count; i++)
            radius = MIN_OF(radius, reaches[i]);
    } else if (count) {
        sort_doubles(reaches, count);
        radius = reaches[count / 10];
    }
    return radius < INFINITY ? 0.5 / normalizing_scale(radius) : INFINITY;
}

static double longest_edge_of(const Vec3 corners[3])
{
    double longest = 0;
    for (int i = 0; i < 3; i++) {
        Vec3 edge = vec3_subtract(corners[i], corners[(i + 1) % 3]);
        longest = MAX_OF(longest, vec3_dot(edge, edge));
    }
    return sqrt(longest);
}

typedef struct {
    const Mesh *mesh;
    double longest_edges[MOST_SLICES];
    Bounds bounds[MOST_SLICES];
} SliceExtents;

static void measure_edges(void *context, Slice slice)
{
    SliceExtents *all = context;
    double longest = 0;
    for (size_t i = slice.first; i < slice.end; i++) {
        Vec3 corners[3];
        mesh_corners(all->mesh, i, corners);
        double edge = longest_edge_of(corners);
        longest = MAX_OF(longest, edge);
    }
    all->longest_edges[slice.index] = longest;
}

static void bound_vertices(void *context, Slice slice)
{
    SliceExtents *all = context;
    Bounds bounds = BOUNDS_EMPTY;
    for (size_t i = slice.first; i < slice.end; i++)
        bounds_include(&bounds, mesh_position(all->mesh, i));
    all->bounds[slice.index] = bounds;
}

static MeshExtent measure_mesh(const Mesh *mesh)
{
    MeshExtent extent = {.serial = serial_of(mesh->shared), .bounds = BOUNDS_EMPTY};
    SliceExtents all = {.mesh = mesh};
    for (size_t i = parallel_slices(mesh->vertices.count, bound_vertices, &all); i-- > 0;)
        bounds_include_all(&extent.bounds, all.bounds[i]);
    for (size_t i = parallel_slices(mesh->triangles.count, measure_edges, &all); i-- > 0;)
        extent.longest_edge = MAX_OF(extent.longest_edge, all.longest_edges[i]);
    return extent;
}

static bool measure_meshes(Subdivision *self, const Scene *scene)
{
    if (!LIST_RESERVE(self->extents, scene->meshes.count))
        return false;
    for (size_t i = 0; i < scene->meshes.count; i++) {
        const Mesh *mesh = &scene->meshes.items[i];
        if (i >= self->extents.count ||
            !is_same_serial(self->extents.items[i].serial, serial_of(mesh->shared)))
            self->extents.items[i] = measure_mesh(mesh);
    }
    self->extents.count = scene->meshes.count;
    return true;
}

static bool is_too_coarse(const Subdivision *self, double edge, Bounds bounds)
{
    Vec3 nearest = {CLAMPED(self->center.x, bounds.low.x, bounds.high.x),
                    CLAMPED(self->center.y, bounds.low.y, bounds.high.y),
                    CLAMPED(self->center.z, bounds.low.z, bounds.high.z)};
    return edge > COARSEST_RATIO * fmax(self->radius, distance_between(nearest, self->center));
}

static bool may_be_too_coarse(const Subdivision *self, const Object *object)
{
    const MeshExtent *extent = &self->extents.items[object->mesh];
    const Transform *t = &object->transform;
    double edge = extent->longest_edge *
                  sqrt(vec3_dot(t->x, t->x) + vec3_dot(t->y, t->y) + vec3_dot(t->z, t->z));
    return edge > COARSEST_RATIO * self->radius &&
           is_too_coarse(self, edge, transform_bounds(t, extent->bounds));
}

static bool has_coarse_triangle(const Subdivision *self, const Mesh *mesh,
                                const Transform *transform)
{
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        Vec3 corners[3];
        placed_corners(mesh, i, transform, corners);
        Bounds bounds = BOUNDS_EMPTY;
        for (int corner = 0; corner < 3; corner++)
            bounds_include(&bounds, corners[corner]);
        if (is_too_coarse(self, longest_edge_of(corners), bounds))
            return true;
    }
    return false;
}

static void average(float *mean, const float *other, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mean[i] = (mean[i] + other[i]) / 2;
}

static bool add_midpoint(Mesh *mesh, uint32_t first, uint32_t second)
{
    Vertex vertex = mesh->vertices.items[first];
    average(vertex.normal, mesh->vertices.items[second].normal, 3);
    average(vertex.uv, mesh->vertices.items[second].uv, 2);
    Vec3 middle =
        vec3_scale(vec3_add(mesh_position(mesh, first), mesh_position(mesh, second)), 0.5);
    if (!LIST_PUSH(mesh->vertices, vertex) ||
        !mesh_set_position(mesh, mesh->vertices.count - 1, middle))
        return false;
    if (!mesh->extras.count)
        return true;
    VertexExtra extra = mesh->extras.items[first], other = mesh->extras.items[second];
    average(extra.tangent, other.tangent, 3);
    average(extra.uv, other.uv, 2);
    for (int c = 0; c < 4; c++)
        extra.color[c] = (uint16_t)((extra.color[c] + other.color[c]) / 2);
    return LIST_PUSH(mesh->extras, extra);
}

// The first corner of the longest edge that is to be cut, or -1. Whether one is depends on its ends
// alone, so neighbours agree and no cracks open.
static int edge_to_cut(const Subdivision *self, const SubdividedObject *object,
                       const Triangle *triangle)
{
    Vec3 corners[3];
    for (int i = 0; i < 3; i++)
        corners[i] = transform_point(&object->transform,
                                     mesh_position(&object->pieces, triangle->vertex[i]));
    int chosen = -1;
    double longest = FINEST_RATIO * self->radius;
    for (int i = 0; i < 3; i++) {
        Vec3 from = corners[i], to = corners[(i + 1) % 3];
        double length = distance_between(from, to);
        if (length > longest &&
            length > distance_between(vec3_scale(vec3_add(from, to), 0.5), self->center)) {
            chosen = i;
            longest = length;
        }
    }
    return chosen;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_DEPTH deep
static bool add_pieces(const Subdivision *self, SubdividedObject *object, Triangle triangle,
                       int depth, size_t *cuts_left)
{
    Mesh *mesh = &object->pieces;
    int edge = depth < MOST_DEPTH && *cuts_left ? edge_to_cut(self, object, &triangle) : -1;
    if (edge < 0)
        return LIST_PUSH(mesh->triangles, triangle);
    --*cuts_left;
    if (!add_midpoint(mesh, triangle.vertex[edge], triangle.vertex[(edge + 1) % 3]))
        return false;
    Triangle other = triangle;
    triangle.vertex[(edge + 1) % 3] = other.vertex[edge] = (uint32_t)mesh->vertices.count - 1;
    return add_pieces(self, object, triangle, depth + 1, cuts_left) &&
           add_pieces(self, object, other, depth + 1, cuts_left);
}

static bool subdivide(const Subdivision *self, const Mesh *mesh, SubdividedObject *object)
{
    if (!has_coarse_triangle(self, mesh, &object->transform))
        return true;
    Mesh *pieces = &object->pieces;
    if (!LIST_ASSIGN(pieces->vertices, mesh->vertices) ||
        !LIST_ASSIGN(pieces->residuals, mesh->residuals) ||
        !LIST_ASSIGN(pieces->extras, mesh->extras))
        return false;
    size_t cuts_left = MOST_ADDED_TRIANGLES;
    for (size_t i = 0; i < mesh->triangles.count; i++)
        if (!add_pieces(self, object, mesh->triangles.items[i], 0, &cuts_left))
            return false;
    pieces->shared = shared_create();
    return pieces->shared != NULL;
}

static void free_objects(SubdividedObjects *objects)
{
    for (size_t i = 0; i < objects->count; i++)
        mesh_free(&objects->items[i].pieces);
    free(objects->items);
    *objects = (SubdividedObjects){0};
}

// Takes what is still right from the objects `before`.
static bool subdivide_objects(Subdivision *self, const Scene *scene, SubdividedObjects *before)
{
    size_t next = 0, triangles = 0;
    for (uint32_t i = 0; i < scene->objects.count && triangles < MOST_ADDED_TRIANGLES; i++) {
        const Object *object = &scene->objects.items[i];
        if (object->hidden || object_moves(object) || !may_be_too_coarse(self, object))
            continue;
        const Mesh *mesh = &scene->meshes.items[object->mesh];
        SubdividedObject fresh = {
            .object = i, .mesh_serial = serial_of(mesh->shared), .transform = object->transform};
        if (!LIST_PUSH(self->objects, fresh))
            return false;
        SubdividedObject *now = &self->objects.items[self->objects.count - 1];
        while (next < before->count && before->items[next].object < i)
            next++;
        SubdividedObject *old = next < before->count ? &before->items[next] : NULL;
        if (old && is_same_serial(old->mesh_serial, now->mesh_serial) &&
            IS_SAME(old->transform, now->transform)) {
            now->pieces = old->pieces;
            *old = (SubdividedObject){.object = old->object};
        } else if (!subdivide(self, mesh, now)) {
            return false;
        }
        if (now->pieces.triangles.count)
            triangles += now->pieces.triangles.count - mesh->triangles.count;
    }
    return true;
}

static bool make_view(Subdivision *self, Packing *packing)
{
    const Scene *scene = packing->scene;
    Scene *view = &self->view, own = *view;
    for (size_t i = 0; i < self->objects.count; i++) {
        const SubdividedObject *cut = &self->objects.items[i];
        if (!cut->pieces.triangles.count)
            continue;
        if (packing->scene != view) {
            *view = *scene;
            view->meshes = own.meshes;
            view->objects = own.objects;
            if (!LIST_ASSIGN(view->meshes, scene->meshes) ||
                !LIST_ASSIGN(view->objects, scene->objects))
                return false;
            packing->scene = view;
        }
        view->objects.items[cut->object].mesh = (uint32_t)view->meshes.count;
        view->objects.items[cut->object].instanced = false;
        if (!LIST_PUSH(view->meshes, cut->pieces))
            return false;
    }
    return true;
}

bool subdivision_update(Subdivision *self, Packing *packing)
{
    const Scene *scene = packing->scene;
    Vec3 center = scene->anchor.exists ? scene->anchor.position : (Vec3){0, 0, 0};
    packing->detail_radius = find_detail_radius(scene, center);
    if (packing->detail_radius != self->radius || !IS_SAME(center, self->center))
        free_objects(&self->objects);
    self->center = center;
    self->radius = packing->detail_radius;
    SubdividedObjects before = self->objects;
    self->objects = (SubdividedObjects){0};
    bool ok = measure_meshes(self, scene) && subdivide_objects(self, scene, &before);
    free_objects(&before);
    return ok && make_view(self, packing);
}

void subdivision_free(Subdivision *self)
{
    free(self->extents.items);
    free_objects(&self->objects);
    free(self->view.meshes.items);
    free(self->view.objects.items);
}
