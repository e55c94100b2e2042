#include "api/handles.h"

static bool read_material(const TesseraMesh *source, Material *material, Error *error)
{
    *material = material_plastic(vec3_load(source->base_color), source->roughness);
    memcpy(material->values.emission, source->emission, sizeof source->emission);
    material->values.metallic = source->metallic;
    material->values.specular = source->specular;
    material->values.transmission = source->transmission;
    material->flags = source->transmission > 0 ? MATERIAL_SOLID : 0;
    for (int i = 0; i < 3; i++)
        if (!boundary_check("base_color", source->base_color[i], 0, 1, error) ||
            !boundary_check("emission", source->emission[i], 0, LARGEST_VALUE, error))
            return false;
    return CHECK_FIELD(source, metallic, 0, 1, error) &&
           CHECK_FIELD(source, roughness, 0, 1, error) &&
           CHECK_FIELD(source, specular, 0, 1, error) &&
           CHECK_FIELD(source, transmission, 0, 1, error);
}

static bool read_vertices(const TesseraMesh *source, Mesh *mesh, Error *error)
{
    if (!LIST_RESERVE(mesh->vertices, source->vertex_count))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < source->vertex_count; i++) {
        Vertex vertex = {0};
        for (size_t axis = 0; axis < 3; axis++) {
            vertex.position[axis] = source->positions[3 * i + axis];
            vertex.normal[axis] = source->normals ? source->normals[3 * i + axis] : 0;
            if (!boundary_check("its position", vertex.position[axis], -LARGEST_VALUE,
                                LARGEST_VALUE, error) ||
                !boundary_check("its normal", vertex.normal[axis], -LARGEST_VALUE, LARGEST_VALUE,
                                error))
                return FAIL_AT(error, "vertex %zu", i);
        }
        mesh->vertices.items[mesh->vertices.count++] = vertex;
    }
    return true;
}

static bool read_triangles(const TesseraMesh *source, uint32_t material, Mesh *mesh, Error *error)
{
    if (!LIST_RESERVE(mesh->triangles, source->triangle_count))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < source->triangle_count; i++) {
        Triangle triangle = {.material = material};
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

static bool add_mesh(Scene *scene, const TesseraMesh *source, Error *error)
{
    Material material;
    Mesh mesh = {0};
    bool ok = NEED(source->positions, error) &&
              CHECK_FIELD(source, vertex_count, 3, UINT32_MAX, error) &&
              CHECK_FIELD(source, triangle_count, 1, BVH_MAX_ITEMS, error) &&
              read_material(source, &material, error) && read_vertices(source, &mesh, error) &&
              read_triangles(source, (uint32_t)scene->materials.count, &mesh, error) &&
              ((LIST_RESERVE(scene->materials, scene->materials.count + 1) &&
                LIST_RESERVE(scene->meshes, scene->meshes.count + 1) &&
                LIST_PUSH(scene->objects, (Object){.mesh = (uint32_t)scene->meshes.count,
                                                   .transform = TRANSFORM_IDENTITY})) ||
               FAIL_MEMORY(error));
    if (ok) {
        scene->materials.items[scene->materials.count++] = material;
        scene->meshes.items[scene->meshes.count++] = mesh;
    } else {
        mesh_free(&mesh);
    }
    return ok;
}

bool tessera_scene_add_mesh(TesseraScene *scene, const TesseraMesh *mesh, TesseraError *error)
{
    Error own;
    TesseraMesh source;
    return boundary_report(NEED(scene, &own) && COPY_OPTIONS(TesseraMesh, &source, mesh, &own) &&
                               add_mesh(public_scene_content(scene), &source, &own),
                           &own, error);
}
