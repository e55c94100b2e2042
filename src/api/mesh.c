// A mesh, its material and its object in one call.
#include <string.h>

#include "api/item.h"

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

// Takes over the mesh, unless it fails.
static bool append(Scene *scene, Mesh *mesh, const Material *material, Error *error)
{
    if (!LIST_RESERVE(scene->materials, scene->materials.count + 1) ||
        !LIST_RESERVE(scene->meshes, scene->meshes.count + 1) ||
        !LIST_RESERVE(scene->objects, scene->objects.count + 1))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < mesh->triangles.count; i++)
        mesh->triangles.items[i].material = (uint32_t)scene->materials.count;
    scene->objects.items[scene->objects.count++] =
        (Object){.mesh = (uint32_t)scene->meshes.count, .transform = TRANSFORM_IDENTITY};
    scene->materials.items[scene->materials.count++] = *material;
    scene->meshes.items[scene->meshes.count++] = *mesh;
    scene->is_edited = true;
    return true;
}

static bool add_mesh(Scene *scene, const TesseraMesh *source, Error *error)
{
    TesseraGeometry geometry = {.vertex_count = source->vertex_count,
                                .triangle_count = source->triangle_count,
                                .positions = source->positions,
                                .normals = source->normals,
                                .indices = source->indices};
    if (!NEED(source->positions, error) || !geometry_check_counts(&geometry, error))
        return false;
    Material material;
    if (!read_material(source, &material, error))
        return false;
    Mesh mesh;
    bool ok = geometry_read(&geometry, &mesh, error);
    if (ok)
        ok = append(scene, &mesh, &material, error);
    if (!ok)
        mesh_free(&mesh);
    return ok;
}

bool tessera_scene_add_mesh(TesseraScene *scene, const TesseraMesh *mesh, TesseraError *error)
{
    Error own;
    TesseraMesh source;
    bool ok = NEED(scene, &own) && COPY_OPTIONS(TesseraMesh, &source, mesh, &own);
    if (ok)
        ok = add_mesh(public_scene_content(scene), &source, &own);
    return boundary_report(ok, &own, error);
}
