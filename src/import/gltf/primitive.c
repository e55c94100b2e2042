// Primitives: all those of a mesh become a single Mesh.
#include "import/gltf/gltf.h"
#include "shared/exact_math.h"

enum { POSITION, NORMAL, UV0, UV1, TANGENT, COLOR, ATTRIBUTE_COUNT };

static const struct {
    const char *name;
    unsigned least, most;
} attribute_kinds[ATTRIBUTE_COUNT] = {[POSITION] = {.name = "POSITION", .least = 3, .most = 3},
                                      [NORMAL] = {.name = "NORMAL", .least = 3, .most = 3},
                                      [UV0] = {.name = "TEXCOORD_0", .least = 2, .most = 2},
                                      [UV1] = {.name = "TEXCOORD_1", .least = 2, .most = 2},
                                      [TANGENT] = {.name = "TANGENT", .least = 4, .most = 4},
                                      [COLOR] = {.name = "COLOR_0", .least = 3, .most = 4}};

// The vertices of the latest primitive. Those that follow often use the same.
typedef struct {
    json_t *attributes;
    size_t first, count;
} VertexRun;

// Exporters leave NaNs in the normals and coordinates of collapsed faces; those become zero.
static void read_floats(const Accessor *accessor, size_t element, float *values)
{
    for (unsigned c = 0; accessor->data && c < accessor->components; c++) {
        float value = accessor_float(accessor, element, c);
        values[c] = is_finite(value) && magnitude(value) >= 0x1p-126f ? value : 0;
    }
}

static VertexExtra read_extra(const Accessor *attributes, size_t element)
{
    VertexExtra extra = {0};
    float color[4] = {1, 1, 1, 1};
    read_floats(&attributes[UV1], element, extra.uv);
    read_floats(&attributes[COLOR], element, color);
    if (attributes[NORMAL].data)
        read_floats(&attributes[TANGENT], element, extra.tangent);
    for (int c = 0; c < 4; c++)
        extra.color[c] = (uint16_t)(saturated(color[c]) * UINT16_MAX + 0.5f);
    return extra;
}

static bool append_vertices(const Accessor *attributes, Mesh *mesh)
{
    const Accessor *positions = &attributes[POSITION];
    bool has_extras = mesh->extras.count || attributes[UV1].data || attributes[TANGENT].data ||
                      attributes[COLOR].data;
    size_t total = mesh->vertices.count + positions->count;
    if (!LIST_RESERVE(mesh->vertices, total))
        return FIELD_FAIL_MEMORY(&positions->field);
    if (has_extras && !LIST_RESERVE(mesh->extras, total))
        return FIELD_FAIL_MEMORY(&positions->field);
    if (has_extras && !mesh_complete_extras(mesh))
        return FIELD_FAIL_MEMORY(&positions->field);
    for (size_t i = 0; i < positions->count; i++) {
        Vertex vertex = {0};
        for (unsigned c = 0; c < 3; c++) {
            vertex.position[c] = accessor_float(positions, i, c);
            if (!is_finite(vertex.position[c]))
                return FIELD_FAIL(&positions->field, "position %zu is not a finite number", i);
        }
        read_floats(&attributes[NORMAL], i, vertex.normal);
        read_floats(&attributes[UV0], i, vertex.uv);
        mesh->vertices.items[mesh->vertices.count++] = vertex;
        if (has_extras)
            mesh->extras.items[mesh->extras.count++] = read_extra(attributes, i);
    }
    return true;
}

// What reading one mesh needs to remember.
typedef struct {
    BaseMesh *base;
    const MeshBinding *binding;
    VertexRun run;
    DracoPrimitive draco;
} MeshReader;

static bool open_attributes(Gltf *gltf, const Field *primitive, const DracoPrimitive *draco,
                            Accessor attributes[ATTRIBUTE_COUNT])
{
    Field names = field_member(primitive, "attributes");
    for (int kind = 0; kind < ATTRIBUTE_COUNT; kind++) {
        const char *name = attribute_kinds[kind].name;
        if (!gltf_open_attribute(gltf, primitive, draco, name, attribute_kinds[kind].least,
                                 attribute_kinds[kind].most, &attributes[kind]))
            return false;
        Field index = field_member(&names, name);
        if (!accessor_check_count(&attributes[kind], &index, attributes[POSITION].count))
            return false;
    }
    gltf->vertex_count += attributes[POSITION].count;
    return gltf_check_limit(gltf, &names, LIMIT_TRIANGLES, gltf->vertex_count / 3);
}

static bool read_vertices(Gltf *gltf, const Field *primitive, MeshReader *reader)
{
    Field names = field_member(primitive, "attributes");
    bool shareable = !reader->draco.mesh && !field_member(primitive, "targets").json;
    if (shareable && json_equal(names.json, reader->run.attributes))
        return true;
    Accessor attributes[ATTRIBUTE_COUNT] = {0};
    bool ok = open_attributes(gltf, primitive, &reader->draco, attributes);
    reader->run = (VertexRun){.attributes = shareable ? names.json : NULL,
                              .first = reader->base->mesh.vertices.count,
                              .count = attributes[POSITION].count};
    if (ok)
        ok = append_vertices(attributes, &reader->base->mesh);
    for (int kind = 0; kind < ATTRIBUTE_COUNT; kind++)
        accessor_close(&attributes[kind]);
    if (!ok)
        return false;
    return gltf_read_mesh_part(gltf, primitive, &reader->draco, reader->binding, reader->base,
                               reader->run.first);
}

// The place in the index list of a triangle's corner.
static size_t corner_place(uint64_t mode, size_t triangle, size_t corner)
{
    if (mode == MODE_STRIP)
        return triangle + (corner && triangle % 2 ? 3 - corner : corner);
    if (mode == MODE_FAN)
        return corner == 2 ? 0 : triangle + corner + 1;
    return 3 * triangle + corner;
}

static bool append_triangles(Gltf *gltf, const Field *primitive, const Accessor *indices,
                             uint64_t mode, VertexRun run, uint32_t material, Mesh *mesh)
{
    if (indices->data && !accessor_is_unsigned(indices))
        return FIELD_FAIL(&indices->field, "indices must be unsigned integers");
    size_t places = indices->data ? indices->count : run.count;
    size_t count = mode == MODE_TRIANGLES ? places / 3 : MAX_OF(places, 2) - 2;
    gltf->triangle_count += count;
    if (!gltf_check_limit(gltf, primitive, LIMIT_TRIANGLES, gltf->triangle_count))
        return false;
    if (!LIST_RESERVE(mesh->triangles, mesh->triangles.count + count))
        return FIELD_FAIL_MEMORY(primitive);
    for (size_t i = 0; i < count; i++) {
        Triangle triangle = {.material = material};
        for (size_t corner = 0; corner < 3; corner++) {
            size_t place = corner_place(mode, i, corner);
            size_t vertex = indices->data ? accessor_whole(indices, place, 0) : place;
            if (vertex >= run.count)
                return FIELD_FAIL(&indices->field,
                                  "index %zu is %zu, but there are only %zu vertices", place,
                                  vertex, run.count);
            triangle.vertex[corner] = (uint32_t)(run.first + vertex);
        }
        mesh->triangles.items[mesh->triangles.count++] = triangle;
    }
    return true;
}

static Field variant_material(Gltf *gltf, const Field *primitive)
{
    Extension extension;
    Field mappings =
        field_member(gltf_extension(&extension, primitive, "KHR_materials_variants"), "mappings");
    for (size_t i = 0; gltf->variant != NO_INDEX && i < field_length(&mappings); i++) {
        Field mapping = field_element(&mappings, i);
        Field variants = field_member(&mapping, "variants");
        for (size_t v = 0; v < field_length(&variants); v++) {
            Field variant = field_element(&variants, v);
            if (field_as_whole(&variant, NO_INDEX) == gltf->variant)
                return field_follow_member(&mapping, "material", &gltf->materials);
        }
    }
    return field_follow_member(primitive, "material", &gltf->materials);
}

static uint32_t primitive_material(Gltf *gltf, const Field *primitive)
{
    Field material = variant_material(gltf, primitive);
    if (material.json)
        return (uint32_t)material.index;
    if (gltf->default_material == NO_INDEX) {
        gltf->default_material = (uint32_t)gltf->scene->materials.count;
        if (!LIST_PUSH(gltf->scene->materials, material_default()))
            field_report(primitive, "out of memory");
    }
    return gltf->default_material;
}

static bool read_primitive(Gltf *gltf, const Field *primitive, MeshReader *reader)
{
    Field names = field_member(primitive, "attributes");
    Field mode_field = field_member(primitive, "mode");
    uint64_t mode = field_as_whole(&mode_field, MODE_TRIANGLES);
    if (!field_require(primitive, "attributes"))
        return false;
    if (mode > MODE_FAN)
        return FIELD_FAIL(&mode_field, "is not one of glTF's modes");
    if (mode < MODE_TRIANGLES)
        importer_leave_out(gltf->importer, "points and lines");
    if (mode < MODE_TRIANGLES || !field_member(&names, "POSITION").json)
        return field_ok(primitive);
    uint32_t material = primitive_material(gltf, primitive);
    Accessor indices = {0};
    gltf_open_draco(gltf, primitive, &reader->draco);
    if (field_ok(primitive))
        read_vertices(gltf, primitive, reader);
    if (field_ok(primitive))
        gltf_open_attribute(gltf, primitive, &reader->draco, NULL, 1, 1, &indices);
    if (field_ok(primitive))
        append_triangles(gltf, primitive, &indices, reader->draco.mesh ? MODE_TRIANGLES : mode,
                         reader->run, material, &reader->base->mesh);
    accessor_close(&indices);
    gltf_close_draco(&reader->draco);
    return field_ok(primitive);
}

bool gltf_read_primitives(Gltf *gltf, const Field *mesh, const MeshBinding *binding, BaseMesh *base)
{
    MeshReader reader = {.base = base, .binding = binding};
    Field primitives = field_member(mesh, "primitives");
    for (size_t i = 0; i < field_length(&primitives); i++) {
        Field primitive = field_element(&primitives, i);
        if (!read_primitive(gltf, &primitive, &reader))
            return false;
    }
    return field_ok(mesh);
}
