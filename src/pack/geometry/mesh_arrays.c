#include "pack/geometry/mesh_arrays.h"

#include <stdatomic.h>

#include "base/thread.h"

#define BATCH 256

typedef struct {
    const Packing *packing;
    const Part *part;
    const MeshFacts *facts;
    int run;
    atomic_bool differs, failed;
} PartWriter;

static bool write_items(PartWriter *writer, int section, size_t first, const void *items,
                        size_t count)
{
    bool differs = false;
    if (!chunked_write(&writer->packing->packed->common[section], first, items, count, &differs))
        writer->failed = true;
    if (differs && !writer->differs)
        writer->differs = true;
    return !writer->failed;
}

static bool write_slices(PartWriter *writer, size_t count, void (*write)(void *writer, Slice slice),
                         bool may_share, bool *differs)
{
    if (may_share)
        parallel_slices(count, write, writer);
    else
        write(writer, (Slice){.end = count});
    *differs |= writer->differs;
    return !writer->failed;
}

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

static void write_vertices(void *context, Slice slice)
{
    PartWriter *writer = context;
    const Part *part = writer->part;
    const Mesh *mesh = &writer->packing->scene->meshes.items[part->mesh];
    Transform for_normals = transform_for_normals(&part->transform);
    float handedness = part_is_mirrored(part) ? -1 : 1;
    for (size_t first = slice.first; first < slice.end; first += BATCH) {
        size_t count = MIN_OF(BATCH, slice.end - first);
        size_t place = part->first_vertex + first;
        Vertex vertices[BATCH];
        for (size_t i = 0; i < count; i++)
            vertices[i] = transformed_vertex(mesh, first + i, &part->transform, &for_normals);
        if (!write_items(writer, SECTION_VERTICES, place, vertices, count))
            return;
        if (!writer->packing->packed->header.has_extras)
            continue;
        VertexExtra extras[BATCH];
        for (size_t i = 0; i < count; i++)
            extras[i] = transformed_extra(mesh->extras.count ? mesh->extras.items[first + i]
                                                             : DEFAULT_VERTEX_EXTRA,
                                          &part->transform, handedness);
        if (!write_items(writer, SECTION_EXTRAS, place, extras, count))
            return;
    }
}

bool write_part_vertices(const Packing *packing, const Part *part, bool *differs)
{
    const Section *sections = packing->packed->common;
    bool is_new = chunked_is_new_from(&sections[SECTION_VERTICES], part->first_vertex) &&
                  chunked_is_new_from(&sections[SECTION_EXTRAS], part->first_vertex);
    return write_slices(&(PartWriter){.packing = packing, .part = part},
                        packing->scene->meshes.items[part->mesh].vertices.count, write_vertices,
                        is_new, differs);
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

// A slice may start after the first triangle only in a run that has all of the mesh's.
static void write_run(void *context, Slice slice)
{
    PartWriter *writer = context;
    const Part *part = writer->part;
    const Triangle *all = writer->packing->scene->meshes.items[part->mesh].triangles.items;
    const Material *materials = PACKED_ARRAY(writer->packing->packed, Material, SECTION_MATERIALS);
    // A mirroring transform reverses the winding, and with it the front.
    int second = part_is_mirrored(part) ? 2 : 1;
    for (size_t first = slice.first, next = first; first < slice.end; first += BATCH) {
        size_t count = MIN_OF(BATCH, slice.end - first);
        Triangle triangles[BATCH];
        for (size_t i = 0; i < count; next++) {
            const Triangle *source = &all[next];
            bool emits = materials[source->material].flags & MATERIAL_EMISSIVE;
            if (emits == (writer->run == RUN_EMISSIVE))
                triangles[i++] =
                    (Triangle){.vertex = {part->first_vertex + source->vertex[0],
                                          part->first_vertex + source->vertex[second],
                                          part->first_vertex + source->vertex[3 - second]},
                               .material = solid_word(part, writer->facts, next, source->material)};
        }
        if (!write_items(writer, SECTION_TRIANGLES, part->runs[writer->run].first + first,
                         triangles, count))
            return;
    }
}

bool write_part_triangles(const Packing *packing, const Part *part, const MeshFacts *facts,
                          bool *differs)
{
    for (int run = 0; run < RUN_COUNT; run++) {
        PartWriter writer = {.packing = packing, .part = part, .facts = facts, .run = run};
        TriangleRun own = part->runs[run];
        bool may_share =
            own.count == part_triangle_count(part) &&
            chunked_is_new_from(&packing->packed->common[SECTION_TRIANGLES], own.first);
        if (!write_slices(&writer, own.count, write_run, may_share, differs))
            return false;
    }
    return true;
}
