// Triangle meshes, bilinear patches, subdivision surfaces and PLY files.
#include "import/pbrt/pbrt.h"

#define PATCH_STEPS 8 // Along each edge of one that is not flat.

// Those that do not match the positions are of no use, and pbrt drops them too.
static const double *read_attribute(Pbrt *pbrt, const char *name, size_t group, size_t count)
{
    const PbrtParameter *parameter = parameter_array(pbrt->statement, name, group);
    if (parameter && parameter->numbers.count != group * count)
        pbrt_leave_out(pbrt, "\"%s\" of a mesh, as it is not given for each vertex", name);
    return parameter && parameter->numbers.count == group * count ? parameter->numbers.items : NULL;
}

static Vec3 vector_at(const double *numbers, size_t index)
{
    return (Vec3){numbers[3 * index], numbers[3 * index + 1], numbers[3 * index + 2]};
}

static bool read_vertices(Pbrt *pbrt, Mesh *mesh)
{
    const PbrtParameter *positions = parameter_array(pbrt->statement, "P", 3);
    if (!positions)
        return PBRT_FAIL(pbrt, "the mesh has no positions \"P\"");
    size_t count = positions->numbers.count / 3;
    const double *normals = read_attribute(pbrt, "N", 3, count),
                 *uvs = read_attribute(pbrt, "uv", 2, count);
    parameter_named(pbrt->statement, "S");
    parameter_named(pbrt->statement, "faceIndices");
    for (size_t i = 0; i < count; i++) {
        Vertex vertex = {.uv = {uvs ? (float)uvs[2 * i] : 0, uvs ? 1 - (float)uvs[2 * i + 1] : 0}};
        if (normals)
            vec3_store(vertex.normal, vec3_normalize(vector_at(normals, i)));
        if (!pbrt_check_memory(
                pbrt, LIST_PUSH(mesh->vertices, vertex) &&
                          mesh_set_position(mesh, i, vector_at(positions->numbers.items, i))))
            return false;
    }
    return !pbrt->statement->has_failed;
}

// A mesh of one face needs none. NULL on failure.
static const double *read_indices(Pbrt *pbrt, size_t corners, size_t vertices, size_t *faces)
{
    static const double in_order[4] = {0, 1, 2, 3};
    const PbrtParameter *indices = parameter_array(pbrt->statement, "indices", corners);
    *faces = indices ? indices->numbers.count / corners : 1;
    if (!indices && vertices != corners)
        statement_report(pbrt->statement, "the mesh has no \"indices\"");
    for (size_t i = 0; indices && i < indices->numbers.count; i++)
        if (indices->numbers.items[i] < 0 || indices->numbers.items[i] >= (double)vertices)
            statement_report(pbrt->statement, "index %zu is %g, but there are %zu vertices", i,
                             indices->numbers.items[i], vertices);
    return pbrt->statement->has_failed ? NULL
           : indices && *faces         ? indices->numbers.items
                                       : in_order;
}

static bool read_triangles(Pbrt *pbrt, Mesh *mesh)
{
    size_t count;
    const double *indices =
        read_vertices(pbrt, mesh) ? read_indices(pbrt, 3, mesh->vertices.count, &count) : NULL;
    if (!indices || !pbrt_check_memory(pbrt, LIST_RESERVE(mesh->triangles, count)))
        return false;
    for (size_t i = 0; i < count; i++, indices += 3)
        mesh->triangles.items[mesh->triangles.count++] = (Triangle){
            .vertex = {(uint32_t)indices[0], (uint32_t)indices[1], (uint32_t)indices[2]}};
    return true;
}

// Corner 1 is along u from corner 0, and corner 2 along v.
typedef struct {
    Vec3 positions[4], normals[4], uvs[4];
} Patch;

static Vec3 bilinear(const Vec3 corners[4], double u, double v)
{
    Vec3 sum = {0, 0, 0};
    for (int i = 0; i < 4; i++)
        sum = vec3_advance(sum, corners[i], (i & 1 ? u : 1 - u) * (i & 2 ? v : 1 - v));
    return sum;
}

static bool add_patch_vertex(const Patch *patch, double u, double v, Mesh *mesh)
{
    const Vec3 *p = patch->positions;
    Vec3 normal = bilinear(patch->normals, u, v), uv = bilinear(patch->uvs, u, v);
    if (vec3_length(normal) == 0)
        normal = vec3_cross(vec3_subtract(bilinear(p, 1, v), bilinear(p, 0, v)),
                            vec3_subtract(bilinear(p, u, 1), bilinear(p, u, 0)));
    Vertex vertex = {.uv = {(float)uv.x, (float)uv.y}};
    vec3_store(vertex.normal, vec3_normalize(normal));
    return LIST_PUSH(mesh->vertices, vertex) &&
           mesh_set_position(mesh, mesh->vertices.count - 1, bilinear(p, u, v));
}

static bool add_patch(const Patch *patch, Mesh *mesh)
{
    const Vec3 *p = patch->positions;
    Vec3 diagonal = vec3_subtract(p[3], p[0]);
    double warp = fabs(vec3_dot(vec3_normalize(triangle_perpendicular(p)), diagonal));
    uint32_t steps = warp > 1e-4 * vec3_length(diagonal) ? PATCH_STEPS : 1,
             first = (uint32_t)mesh->vertices.count;
    for (uint32_t y = 0; y <= steps; y++)
        for (uint32_t x = 0; x <= steps; x++)
            if (!add_patch_vertex(patch, (double)x / steps, (double)y / steps, mesh))
                return false;
    return mesh_add_grid_triangles(mesh, first, steps, steps);
}

static void read_patches(Pbrt *pbrt, Mesh *mesh)
{
    Mesh corners = {0};
    size_t count = 0;
    const double *indices = read_vertices(pbrt, &corners)
                                ? read_indices(pbrt, 4, corners.vertices.count, &count)
                                : NULL;
    bool has_uvs = parameter_named(pbrt->statement, "uv");
    for (size_t i = 0; indices && corners.vertices.items && i < count; i++) {
        Patch patch;
        for (int k = 0; k < 4; k++) {
            size_t index = (size_t)indices[4 * i + (size_t)k];
            const Vertex *vertex = &corners.vertices.items[index];
            patch.positions[k] = mesh_position(&corners, index);
            patch.normals[k] = vec3_load(vertex->normal);
            patch.uvs[k] =
                has_uvs ? (Vec3){vertex->uv[0], vertex->uv[1], 0} : (Vec3){k & 1, 1 - (k >> 1), 0};
        }
        if (!pbrt_check_memory(pbrt, add_patch(&patch, mesh)) ||
            !pbrt_check_limit(pbrt, LIMIT_TRIANGLES,
                              (double)(pbrt->triangles + mesh->triangles.count)))
            break;
    }
    mesh_free(&corners);
}

static void read_subdivided(Pbrt *pbrt, Mesh *mesh)
{
    double asked = parameter_number(pbrt->statement, "levels", 3);
    int levels = (int)CLAMPED(asked, 0, 24);
    if (read_triangles(pbrt, mesh) &&
        pbrt_check_limit(pbrt, LIMIT_TRIANGLES,
                         (double)pbrt->triangles +
                             ldexp((double)mesh->triangles.count, 2 * levels)))
        pbrt_check_memory(pbrt, mesh_subdivide_loop(mesh, (unsigned)levels));
}

// Its colours and textures are not pbrt's, so only the shape is kept.
static void read_ply(Pbrt *pbrt, Mesh *mesh)
{
    const char *name = parameter_text(pbrt->statement, "filename", "");
    Buffer content;
    if (!pbrt_read_file(pbrt, name, false, &content))
        return;
    Importer ply = *pbrt->importer;
    ply.content = buffer_view(&content);
    ply.scene = scene_create();
    if (pbrt_check_memory(pbrt, ply.scene) &&
        pbrt_check(pbrt, import_ply(&ply) || FAIL_AT(ply.error, "%.300s", name)) && ply.scene &&
        ply.scene->meshes.count) {
        *mesh = ply.scene->meshes.items[0];
        ply.scene->meshes.items[0] = (Mesh){0};
        mesh->extras.count = 0;
    }
    scene_destroy(ply.scene);
    buffer_free(&content);
}

bool pbrt_read_mesh(Pbrt *pbrt, const char *type, Mesh *mesh)
{
    if (is_text(type, "trianglemesh"))
        read_triangles(pbrt, mesh);
    else if (is_text(type, "plymesh"))
        read_ply(pbrt, mesh);
    else if (is_text(type, "bilinearmesh"))
        read_patches(pbrt, mesh);
    else if (is_text(type, "loopsubdiv"))
        read_subdivided(pbrt, mesh);
    else
        return false;
    return true;
}
