// PLY meshes, as text or binary.
#include "import/ply/ply.h"

#include "import/polygon.h"

#define HAS(element, role) ((element)->roles >> (role)&1)

typedef struct {
    const Importer *importer;
    PlyFile file;
    Mesh mesh;
    size_t vertex_count; // The file's own. Faces with colours or coordinates add copies.
    bool has_colors;
    Polygon face;
    LIST(float) corner_uvs;
    double values[PLY_ROLE_COUNT]; // Of the latest item.
} Ply;

static float finite_or_zero(double value)
{
    return fabs(value) <= 3.4e38 ? (float)value : 0;
}

static bool read_list(Ply *ply, const PlyProperty *property, bool wanted)
{
    PlyFile *file = &ply->file;
    double length, value;
    if (!ply_read_value(file, property->length_type, &length))
        return false;
    if (!(length >= 0 && length <= (double)(file->lines.end - file->lines.at)))
        return PLY_FAIL(file, "a list of %g values does not fit in the file", length);
    for (size_t i = 0; i < (size_t)length; i++) {
        if (!ply_read_value(file, property->type, &value))
            return false;
        bool is_index = wanted && property->role == PLY_INDICES;
        if (is_index && !(value >= 0 && value < (double)ply->vertex_count && value == floor(value)))
            return PLY_FAIL(file, "there is no vertex %g; the file has %zu", value,
                            ply->vertex_count);
        if ((is_index && !LIST_PUSH(ply->face.vertices, (uint32_t)value)) ||
            (wanted && property->role == PLY_CORNER_UVS &&
             !LIST_PUSH(ply->corner_uvs, finite_or_zero(value))))
            return FAIL_MEMORY(file->lines.error);
    }
    return true;
}

static bool read_item(Ply *ply, const PlyElement *element, bool wants_lists)
{
    for (size_t i = 0; i < element->property_count; i++) {
        const PlyProperty *property = &ply->file.properties.items[element->first_property + i];
        double *value = &ply->values[property->role];
        if (!(property->length_type.bytes ? read_list(ply, property, wants_lists)
                                          : ply_read_value(&ply->file, property->type, value)))
            return false;
        if (property->role >= PLY_RED && property->role <= PLY_BLUE && !property->type.is_float)
            *value /= property->type.bytes == 2 ? UINT16_MAX : UINT8_MAX;
    }
    return true;
}

static bool color_last_vertex(Ply *ply)
{
    const double *values = ply->values;
    if (!mesh_complete_extras(&ply->mesh))
        return FAIL_MEMORY(ply->importer->error);
    ply->has_colors = true;
    store_vertex_color(ply->mesh.extras.items[ply->mesh.extras.count - 1].color,
                       (double[4]){values[PLY_RED], values[PLY_GREEN], values[PLY_BLUE], 1});
    return true;
}

static bool add_vertex(Ply *ply, const PlyElement *element)
{
    const double *values = ply->values;
    Vertex vertex = {.uv = {finite_or_zero(values[PLY_U]), 1 - finite_or_zero(values[PLY_V])}};
    for (int axis = 0; axis < 3; axis++) {
        if (!(fabs(values[PLY_X + axis]) <= 3.4e38))
            return PLY_FAIL(&ply->file, "the position of vertex %zu is not a finite number",
                            ply->mesh.vertices.count);
        vertex.position[axis] = (float)values[PLY_X + axis];
        vertex.normal[axis] = finite_or_zero(values[PLY_NX + axis]);
    }
    ply->vertex_count++;
    return (LIST_PUSH(ply->mesh.vertices, vertex) || FAIL_MEMORY(ply->importer->error)) &&
           (!HAS(element, PLY_RED) || color_last_vertex(ply));
}

static bool add_face(Ply *ply, const PlyElement *element)
{
    Mesh *mesh = &ply->mesh;
    bool has_uvs = ply->corner_uvs.count == 2 * ply->face.vertices.count;
    for (size_t i = 0; (has_uvs || HAS(element, PLY_RED)) && i < ply->face.vertices.count; i++) {
        uint32_t *index = &ply->face.vertices.items[i];
        Vertex copy = mesh->vertices.items[*index];
        if (has_uvs) {
            copy.uv[0] = ply->corner_uvs.items[2 * i];
            copy.uv[1] = 1 - ply->corner_uvs.items[2 * i + 1];
        }
        VertexExtra extra = mesh->extras.count ? mesh->extras.items[*index] : DEFAULT_VERTEX_EXTRA;
        *index = (uint32_t)mesh->vertices.count;
        if (!LIST_PUSH(mesh->vertices, copy) ||
            (mesh->extras.count && !LIST_PUSH(mesh->extras, extra)))
            return FAIL_MEMORY(ply->importer->error);
        if (HAS(element, PLY_RED) && !color_last_vertex(ply))
            return false;
    }
    ply->corner_uvs.count = 0;
    return polygon_add_to_mesh(&ply->face, 0, ply->importer->options, mesh, ply->importer->error) ||
           (ply_locate(&ply->file), false);
}

// `add` is NULL to skip it.
static bool read_element(Ply *ply, const PlyElement *element,
                         bool (*add)(Ply *, const PlyElement *))
{
    if (add && !import_check_limit(ply->importer->options, LIMIT_TRIANGLES,
                                   add == add_face ? element->count : element->count / 3,
                                   ply->importer->error))
        return FAIL_AT(ply->importer->error, "element %.*s", WORD_TEXT(element->name));
    memset(ply->values, 0, sizeof ply->values);
    for (uint64_t i = 0; element->property_count && i < element->count; i++)
        if (!read_item(ply, element, add == add_face) || (add && !add(ply, element)))
            return false;
    return true;
}

// Faces are read last, wherever they are in the file.
static bool read_elements(Ply *ply)
{
    PlyFile *file = &ply->file;
    const PlyElement *faces = NULL, *vertices = NULL;
    Lines at_faces = file->lines;
    for (size_t i = 0; i < file->elements.count; i++) {
        const PlyElement *element = &file->elements.items[i];
        if (!faces && word_is(element->name, "face") && HAS(element, PLY_INDICES)) {
            faces = element;
            at_faces = file->lines;
        } else if (!vertices && word_is(element->name, "vertex")) {
            vertices = element;
        }
        if (vertices == element &&
            !(HAS(element, PLY_X) && HAS(element, PLY_Y) && HAS(element, PLY_Z)))
            return FAIL(file->lines.error, STATUS_INPUT,
                        "element vertex: it needs the properties x, y and z");
        if (vertices && faces == element)
            break;
        if (!read_element(ply, element, vertices == element ? add_vertex : NULL))
            return false;
    }
    if (!faces || !faces->count)
        importer_leave_out(ply->importer, "points, lines and triangle strips");
    file->lines = at_faces;
    return !faces || read_element(ply, faces, add_face);
}

static bool add_material(Ply *ply)
{
    const Importer *importer = ply->importer;
    Word word = ply->file.texture_name;
    char *name = strndup(word.length ? word.text : "", word.length);
    EncodedImage image = {0};
    Error cause;
    if (name && word.length &&
        !importer_read_external(importer, importer->path, name, &image.owned, NULL, &cause)) {
        if (cause.status != STATUS_SYSTEM) {
            free(name);
            *importer->error = cause;
            return false;
        }
        importer_warn(importer, "%s; going on without it", cause.message);
    }
    image.bytes = buffer_view(&image.owned);
    Material material = importer_plain_material(ply->has_colors || image.bytes.data);
    material.texture_mask = image.bytes.data ? 1U << SLOT_BASE_COLOR : 0;
    size_t culprit;
    bool ok = (name && LIST_PUSH(importer->scene->materials, material) &&
               LIST_PUSH(importer->scene->textures, PLAIN_TEXTURE)) ||
              FAIL_MEMORY(importer->error);
    if (ok && !image.bytes.data)
        importer->scene->textures.count = 0;
    else if (ok)
        ok = importer_decode_images(importer, &image, 1, &culprit, importer->error) ||
             FAIL_AT(importer->error, "%s", name);
    buffer_free(&image.owned);
    free(name);
    return ok;
}

bool import_ply(const Importer *importer)
{
    Ply ply = {.importer = importer,
               .file = {.lines = lines_start(importer->content, importer->error)}};
    Buffer text = {0};
    // Only text can be in another encoding.
    bool ok = true;
    if (!ply_read_header(&ply.file) || !ply.file.binary) {
        ply.file.elements.count = ply.file.properties.count = 0;
        ok = text_to_utf8(importer->content, &text, importer->error);
        ply.file.lines = lines_start(ok ? buffer_view(&text) : importer->content, importer->error);
        ok = ok && ply_read_header(&ply.file) &&
             (!ply.file.binary || FAIL(importer->error, STATUS_INPUT,
                                       "byte 0: a binary PLY file must start with \"ply\""));
    }
    ok = ok && read_elements(&ply) && add_material(&ply) && importer_add_mesh(importer, &ply.mesh);
    buffer_free(&text);
    mesh_free(&ply.mesh);
    polygon_free(&ply.face);
    free(ply.corner_uvs.items);
    free(ply.file.elements.items);
    free(ply.file.properties.items);
    return ok;
}
