// A mesh's triangles, from arrays.
#include <float.h>
#include <string.h>

#include "api/item.h"
#include "bvh/bvh.h"

#define DEFAULT_MATERIAL_NAME "(default)"

// Copies one vertex's values from an array that may be NULL.
static bool read_attribute(const char *what, const float *array, size_t vertex, size_t components,
                           double least, double most, float *values, Error *error)
{
    for (size_t c = 0; array && c < components; c++) {
        values[c] = array[vertex * components + c];
        if (!boundary_check(what, values[c], least, most, error))
            return false;
    }
    return true;
}

static bool read_vector(const char *what, const float *array, size_t vertex, size_t components,
                        float *values, Error *error)
{
    return read_attribute(what, array, vertex, components, -LARGEST_VALUE, LARGEST_VALUE, values,
                          error);
}

// Devices differ in what they do with denormals. The packer sees to positions and directions.
static void flush_denormals(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = fabsf(values[i]) < FLT_MIN ? 0 : values[i];
}

static bool read_vertex(const TesseraGeometry *source, size_t index, Vertex *vertex, Error *error)
{
    *vertex = (Vertex){0};
    if (!read_vector("its position", source->positions, index, 3, vertex->position, error))
        return false;
    if (!read_vector("its normal", source->normals, index, 3, vertex->normal, error))
        return false;
    if (!read_vector("its uv", source->uvs, index, 2, vertex->uv, error))
        return false;
    flush_denormals(vertex->uv, 2);
    return true;
}

static bool read_extra(const TesseraGeometry *source, size_t index, VertexExtra *extra,
                       Error *error)
{
    *extra = (VertexExtra){0};
    float color[4] = {1, 1, 1, 1};
    // As in glTF, tangents count only with normals.
    const float *tangents = source->normals ? source->tangents : NULL;
    if (!read_vector("its second uv", source->second_uvs, index, 2, extra->uv, error))
        return false;
    if (!read_vector("its tangent", tangents, index, 4, extra->tangent, error))
        return false;
    if (!read_attribute("its colour", source->colors, index, 4, 0, 1, color, error))
        return false;
    flush_denormals(extra->uv, 2);
    flush_denormals(extra->tangent, 4);
    for (int c = 0; c < 4; c++)
        extra->color[c] = (uint16_t)(color[c] * UINT16_MAX + 0.5f);
    return true;
}

static bool read_vertices(const TesseraGeometry *source, Mesh *mesh, Error *error)
{
    bool has_extras = source->second_uvs || source->tangents || source->colors;
    size_t count = source->vertex_count, extra_count = has_extras ? count : 0;
    if (!LIST_RESERVE(mesh->vertices, count) || !LIST_RESERVE(mesh->extras, extra_count))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        bool ok = read_vertex(source, i, &mesh->vertices.items[i], error);
        if (ok && has_extras)
            ok = read_extra(source, i, &mesh->extras.items[i], error);
        if (!ok)
            return FAIL_AT(error, "vertex %zu", i);
    }
    mesh->vertices.count = count;
    mesh->extras.count = extra_count;
    return true;
}

static bool read_triangles(const TesseraGeometry *source, Mesh *mesh, Error *error)
{
    if (!LIST_RESERVE(mesh->triangles, source->triangle_count))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < source->triangle_count; i++) {
        Triangle triangle = {0};
        for (size_t corner = 0; corner < 3; corner++) {
            size_t index = source->indices ? source->indices[3 * i + corner] : 3 * i + corner;
            if (index >= source->vertex_count)
                return FAIL(error, STATUS_USAGE,
                            "triangle %zu: it uses vertex %zu, but there are %zu", i, index,
                            source->vertex_count);
            triangle.vertex[corner] = (uint32_t)index;
        }
        mesh->triangles.items[mesh->triangles.count++] = triangle;
    }
    return true;
}

bool geometry_check_counts(const TesseraGeometry *source, Error *error)
{
    if (!CHECK_FIELD(source, vertex_count, 3, UINT32_MAX, error))
        return false;
    return CHECK_FIELD(source, triangle_count, 1, BVH_MAX_ITEMS, error);
}

bool geometry_read(const TesseraGeometry *source, Mesh *mesh, Error *error)
{
    *mesh = (Mesh){.shared = shared_create()};
    if (!mesh->shared)
        return FAIL_MEMORY(error);
    if (!source->triangle_count)
        return true;
    if (!read_vertices(source, mesh, error))
        return false;
    return read_triangles(source, mesh, error);
}

static bool check_geometry(const TesseraGeometry *source, Error *error)
{
    if (!source->triangle_count)
        return true;
    if (!source->positions)
        return FAIL(error, STATUS_USAGE, "positions is NULL; expected three for each vertex");
    size_t count = source->material_count;
    if (!source->materials && count)
        return FAIL(error, STATUS_USAGE, "materials is NULL, but material_count is %zu", count);
    if (source->materials && count != 1 && count != source->triangle_count)
        return FAIL(error, STATUS_USAGE,
                    "material_count is %zu; expected 1, or %zu for one to each triangle", count,
                    source->triangle_count);
    return geometry_check_counts(source, error);
}

// All triangles without a material share one, which is added when it is first needed.
static bool find_default_material(Scene *scene, uint32_t *index, Error *error)
{
    for (size_t i = 0; i < scene->materials.count; i++) {
        if (strcmp(scene_item_name(scene, ITEM_MATERIAL, i), DEFAULT_MATERIAL_NAME) == 0) {
            *index = (uint32_t)i;
            return true;
        }
    }
    Item material;
    if (!item_add(scene, TESSERA_MATERIAL, DEFAULT_MATERIAL_NAME, &material, error))
        return false;
    *index = material.index;
    return true;
}

static bool assign_materials(Scene *scene, const TesseraGeometry *source, Mesh *mesh, Error *error)
{
    Triangle *triangles = mesh->triangles.items;
    TesseraId last_id = 0;
    Item material = {.index = NO_INDEX};
    bool needs_default = false;
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        size_t place = source->material_count == 1 ? 0 : i;
        TesseraId id = source->materials ? source->materials[place] : 0;
        if (!id)
            material.index = NO_INDEX;
        else if (id != last_id && !item_resolve_as(scene, id, TESSERA_MATERIAL, &material, error))
            return FAIL_AT(error, "materials[%zu]", place);
        last_id = id;
        needs_default |= !id;
        triangles[i].material = material.index;
    }
    if (!needs_default)
        return true;
    // Last, since it may change the scene.
    uint32_t fallback;
    if (!find_default_material(scene, &fallback, error))
        return false;
    for (size_t i = 0; i < mesh->triangles.count; i++)
        if (triangles[i].material == NO_INDEX)
            triangles[i].material = fallback;
    return true;
}

static bool set_geometry(Scene *scene, Mesh *target, const TesseraGeometry *given, Error *error)
{
    TesseraGeometry source;
    if (!COPY_OPTIONS(TesseraGeometry, &source, given, error) || !check_geometry(&source, error))
        return false;
    Mesh mesh;
    bool ok = geometry_read(&source, &mesh, error);
    if (ok)
        ok = assign_materials(scene, &source, &mesh, error);
    if (!ok) {
        mesh_free(&mesh);
        return false;
    }
    mesh_free(target);
    *target = mesh;
    scene->is_edited = true;
    return true;
}

bool tessera_scene_set_geometry(TesseraScene *scene, TesseraId mesh,
                                const TesseraGeometry *geometry, TesseraError *error)
{
    Error own;
    if (!NEED(scene, &own))
        return boundary_report(false, &own, error);
    Scene *content = public_scene_content(scene);
    Item item;
    bool ok = item_resolve_as(content, mesh, TESSERA_MESH, &item, &own);
    if (ok && !set_geometry(content, item.data, geometry, &own))
        ok = item_blame(content, item, &own);
    return boundary_report(ok, &own, error);
}
