#include "pack/geometry/mesh_arrays.h"

#define BATCH 256

// Devices may flush denormals, so none may be stored.
static void store_flushed(float destination[3], Vec3 v)
{
    vec3_store(destination, v);
    for (int axis = 0; axis < 3; axis++)
        destination[axis] = fabsf(destination[axis]) < 0x1p-60f ? 0 : destination[axis];
}

static Vertex transformed_vertex(const Mesh *mesh, size_t index, const Transform *transform,
                                 const Transform *for_normals)
{
    Vertex vertex = mesh->vertices.items[index];
    store_flushed(vertex.position, transform_point(transform, mesh_position(mesh, index)));
    store_flushed(vertex.normal,
                  vec3_normalize(transform_vector(for_normals, vec3_load(vertex.normal))));
    return vertex;
}

static VertexExtra transformed_extra(VertexExtra extra, const Transform *transform,
                                     float handedness)
{
    store_flushed(extra.tangent,
                  vec3_normalize(transform_vector(transform, vec3_load(extra.tangent))));
    extra.tangent[3] *= handedness;
    return extra;
}

bool write_part_vertices(const Packing *packing, const Part *part, bool *differs)
{
    const Mesh *mesh = &packing->scene->meshes.items[part->mesh];
    Section *sections = packing->packed->common;
    Transform for_normals = transform_for_normals(&part->transform);
    float handedness = part_is_mirrored(part) ? -1 : 1;
    for (size_t first = 0; first < mesh->vertices.count; first += BATCH) {
        size_t count = MIN_OF(BATCH, mesh->vertices.count - first);
        size_t place = part->first_vertex + first;
        Vertex vertices[BATCH];
        for (size_t i = 0; i < count; i++)
            vertices[i] = transformed_vertex(mesh, first + i, &part->transform, &for_normals);
        if (!chunked_write(&sections[SECTION_VERTICES], place, vertices, count, differs))
            return false;
        if (!packing->packed->header.has_extras)
            continue;
        VertexExtra extras[BATCH];
        for (size_t i = 0; i < count; i++)
            extras[i] = transformed_extra(mesh->extras.count ? mesh->extras.items[first + i]
                                                             : DEFAULT_VERTEX_EXTRA,
                                          &part->transform, handedness);
        if (!chunked_write(&sections[SECTION_EXTRAS], place, extras, count, differs))
            return false;
    }
    return true;
}

bool write_part_motions(const Packing *packing, const Part *part)
{
    const Mesh *mesh = &packing->scene->meshes.items[part->mesh];
    for (size_t first = 0; first < mesh->motions.count; first += BATCH) {
        size_t count = MIN_OF(BATCH, mesh->motions.count - first);
        VertexMotion motions[BATCH] = {0};
        for (size_t i = 0; i < 2 * count; i++) {
            Vec3 offset = vec3_load(mesh->motions.items[first + i / 2].offsets[i % 2]);
            store_flushed(motions[i / 2].offsets[i % 2],
                          transform_vector(&part->transform, offset));
        }
        if (!chunked_write(&packing->packed->common[SECTION_VERTEX_MOTIONS],
                           part->first_motion + first, motions, count, NULL))
            return false;
    }
    return true;
}

static uint32_t solid_word(const Part *part, const MeshFacts *facts, size_t triangle,
                           uint32_t material)
{
    if (!facts->solid_sizes)
        return material;
    return solid_resized(material,
                         SOLID_UNIT_SIZE + facts->solid_sizes[triangle] + part->size_offset);
}

static bool write_run(const Packing *packing, const Part *part, const MeshFacts *facts, int run,
                      bool *differs)
{
    const Triangle *all = packing->scene->meshes.items[part->mesh].triangles.items, *source = all;
    const Material *materials = PACKED_ARRAY(packing->packed, Material, SECTION_MATERIALS);
    // A mirroring transform reverses the winding, and with it the front.
    int second = part_is_mirrored(part) ? 2 : 1;
    for (uint32_t first = 0; first < part->runs[run].count; first += BATCH) {
        size_t count = MIN_OF(BATCH, part->runs[run].count - first);
        Triangle triangles[BATCH];
        for (size_t i = 0; i < count; source++) {
            bool emits = materials[source->material].flags & MATERIAL_EMISSIVE;
            if (emits == (run == RUN_EMISSIVE))
                triangles[i++] = (Triangle){
                    .vertex = {part->first_vertex + source->vertex[0],
                               part->first_vertex + source->vertex[second],
                               part->first_vertex + source->vertex[3 - second]},
                    .material = solid_word(part, facts, (size_t)(source - all), source->material)};
        }
        if (!chunked_write(&packing->packed->common[SECTION_TRIANGLES],
                           part->runs[run].first + first, triangles, count, differs))
            return false;
    }
    return true;
}

bool write_part_triangles(const Packing *packing, const Part *part, const MeshFacts *facts,
                          bool *differs)
{
    for (int run = 0; run < RUN_COUNT; run++)
        if (!write_run(packing, part, facts, run, differs))
            return false;
    return true;
}
