// Faces are weighed by their angle at the corner (Thuermer and Wuethrich, "Computing Vertex Normals
// from Polygonal Facets", 1998), so that the result does not depend on how they are cut up.
#include "scene/smooth.h"

#include "base/index_map.h"
#include "shared/exact_math.h"

// Of a larger fan, an even choice of so many counts, which keeps the time linear.
#define MOST_FACES 256

typedef struct {
    const Mesh *mesh;
    double least_cosine;
    Vec3 *face_normals;
    float *angles;     // For each corner.
    uint32_t *corners; // Those of each place in turn;
    uint32_t *ends;    // and where each place's end.
    uint32_t place_count;
    Mesh made;
} Smoother;

static uint32_t vertex_of(const Mesh *mesh, size_t corner)
{
    return mesh->triangles.items[corner / 3].vertex[corner % 3];
}

static void measure_faces(Smoother *self)
{
    for (size_t face = 0; face < self->mesh->triangles.count; face++) {
        Vec3 points[3];
        mesh_corners(self->mesh, face, points);
        self->face_normals[face] = vec3_normalize(triangle_perpendicular(points));
        for (size_t i = 0; i < 3; i++) {
            Vec3 a = vec3_normalize(vec3_subtract(points[(i + 1) % 3], points[i]));
            Vec3 b = vec3_normalize(vec3_subtract(points[(i + 2) % 3], points[i]));
            self->angles[3 * face + i] =
                arc_tangent2((float)vec3_length(vec3_cross(a, b)), (float)vec3_dot(a, b));
        }
    }
}

// Sorts the corners by the place of their vertex. Exporters round one point in several ways, so
// places are cells of about a millionth of the mesh.
static bool find_places(Smoother *self)
{
    const Mesh *mesh = self->mesh;
    Bounds bounds = mesh_bounds(mesh);
    double scale = 0x1p20 / fmax(bounds_radius(bounds), 1e-300);
    uint32_t *places = NEW_ARRAY(uint32_t, mesh->vertices.count);
    IndexMap map = {0};
    bool ok = places != NULL;
    for (size_t i = 0; ok && i < mesh->vertices.count; i++) {
        Vec3 cell = vec3_scale(vec3_subtract(mesh_position(mesh, i), bounds.low), scale);
        uint32_t key[3];
        for (int axis = 0; axis < 3; axis++)
            key[axis] = (uint32_t)CLAMPED(vec3_component(cell, axis) + 0.381966, 0, UINT32_MAX);
        places[i] = self->place_count;
        ok = index_map_find_or_add(&map, key, &places[i]);
        self->place_count += places[i] == self->place_count;
    }
    size_t corner_count = ok ? 3 * mesh->triangles.count : 0;
    for (size_t corner = 0; corner < corner_count; corner++)
        self->ends[places[vertex_of(mesh, corner)] + 1]++;
    for (size_t place = 1; place < self->place_count; place++)
        self->ends[place] += self->ends[place - 1];
    for (uint32_t corner = 0; corner < corner_count; corner++)
        self->corners[self->ends[places[vertex_of(mesh, corner)]]++] = corner;
    index_map_free(&map);
    free(places);
    return ok;
}

static Vec3 normal_at(const Smoother *self, const uint32_t *fan, size_t count, uint32_t corner)
{
    Vec3 own = self->face_normals[corner / 3], sum = vec3_all(0);
    for (size_t i = 0; i < count; i += divide_up(count, MOST_FACES)) {
        Vec3 other = self->face_normals[fan[i] / 3];
        if (vec3_dot(own, other) > self->least_cosine)
            sum = vec3_advance(sum, other, self->angles[fan[i]]);
    }
    return vec3_normalize(sum);
}

// Neighbouring corners of a fan share a vertex if they have all in common.
static bool add_corner(Smoother *self, uint32_t corner, Vec3 normal, size_t first_of_fan)
{
    const Mesh *mesh = self->mesh;
    Mesh *made = &self->made;
    uint32_t source = vertex_of(mesh, corner);
    Vertex vertex = mesh->vertices.items[source];
    vec3_store(vertex.normal, normal);
    size_t count = made->vertices.count, place = MAX_OF(first_of_fan + 16, count) - 16;
    while (place < count && !(IS_SAME(made->vertices.items[place], vertex) &&
                              (!mesh->extras.count ||
                               IS_SAME(made->extras.items[place], mesh->extras.items[source]))))
        place++;
    made->triangles.items[corner / 3].vertex[corner % 3] = (uint32_t)place;
    if (place < count)
        return true;
    return LIST_PUSH(made->vertices, vertex) &&
           (!mesh->extras.count || LIST_PUSH(made->extras, mesh->extras.items[source])) &&
           mesh_set_position(made, place, mesh_position(mesh, source));
}

static bool make_mesh(Smoother *self)
{
    if (!LIST_ASSIGN(self->made.triangles, self->mesh->triangles))
        return false;
    for (size_t place = 0, start = 0; place < self->place_count; start = self->ends[place++]) {
        const uint32_t *fan = &self->corners[start];
        size_t count = self->ends[place] - start, first_of_fan = self->made.vertices.count;
        for (size_t i = 0; i < count; i++)
            if (!add_corner(self, fan[i], normal_at(self, fan, count, fan[i]), first_of_fan))
                return false;
    }
    return true;
}

bool mesh_smooth(Mesh *mesh, double degrees)
{
    size_t faces = mesh->triangles.count;
    if (!faces)
        return true;
    Smoother self = {.mesh = mesh,
                     // With a margin, so that rounding never decides at a right angle.
                     .least_cosine = sine_cosine_of_turns((float)(degrees / 360)).cosine + 1e-6,
                     .face_normals = NEW_ARRAY(Vec3, faces),
                     .angles = NEW_ARRAY(float, 3 * faces),
                     .corners = NEW_ARRAY(uint32_t, 3 * faces),
                     .ends = NEW_ARRAY(uint32_t, mesh->vertices.count + 1)};
    bool ok = self.face_normals && self.angles && self.corners && self.ends && find_places(&self);
    if (ok)
        measure_faces(&self);
    ok = ok && make_mesh(&self);
    mesh_free(ok ? mesh : &self.made);
    if (ok)
        *mesh = self.made;
    free(self.face_normals);
    free(self.angles);
    free(self.corners);
    free(self.ends);
    return ok;
}
