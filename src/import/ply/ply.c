// PLY meshes, as text or binary.
#include "import/ply/ply.h"

#include "import/polygon.h"

typedef struct {
    const Importer *importer;
    PlyFile file;
    Buffer text; // Of a file that is not binary.
    Mesh mesh;
    size_t vertex_count; // The file's own. Faces with colours or coordinates add copies.
    bool has_colors;
    Polygon face;
    LIST(float) corner_uvs;
    double values[PLY_ROLE_COUNT]; // Of the latest item.
} Ply;

static float finite_or_zero(double value)
{
    return fits_float(value) ? (float)value : 0;
}

static bool has(const PlyElement *element, PlyRole role)
{
    return element->roles >> role & 1;
}

static bool keep_list_value(Ply *ply, PlyRole role, double value)
{
    if (role == PLY_CORNER_UVS)
        return LIST_PUSH(ply->corner_uvs, finite_or_zero(value)) ||
               FAIL_MEMORY(ply->importer->error);
    if (role != PLY_INDICES)
        return true;
    if (!(value >= 0 && value < (double)ply->vertex_count && value == floor(value)))
        return PLY_FAIL(&ply->file, "there is no vertex %g; the file has %zu", value,
                        ply->vertex_count);
    return LIST_PUSH(ply->face.vertices, (uint32_t)value) || FAIL_MEMORY(ply->importer->error);
}

static bool read_list(Ply *ply, const PlyProperty *property, bool is_wanted)
{
    PlyFile *file = &ply->file;
    double length;
    if (!ply_read_value(file, property->length_type, &length))
        return false;
    if (!(length >= 0 && length <= (double)(file->lines.end - file->lines.at)))
        return PLY_FAIL(file, "a list of %g values does not fit in the file", length);
    for (size_t i = 0; i < (size_t)length; i++) {
        double value;
        if (!ply_read_value(file, property->type, &value))
            return false;
        if (is_wanted && !keep_list_value(ply, property->role, value))
            return false;
    }
    return true;
}

static bool read_scalar(Ply *ply, const PlyProperty *property)
{
    double *value = &ply->values[property->role];
    if (!ply_read_value(&ply->file, property->type, value))
        return false;
    if (property->role >= PLY_RED && property->role <= PLY_BLUE && !property->type.is_float)
        *value /= property->type.bytes == 2 ? UINT16_MAX : UINT8_MAX;
    return true;
}

static bool read_item(Ply *ply, const PlyElement *element, bool wants_lists)
{
    for (size_t i = 0; i < element->property_count; i++) {
        const PlyProperty *property = &ply->file.properties.items[element->first_property + i];
        bool ok = property->length_type.bytes ? read_list(ply, property, wants_lists)
                                              : read_scalar(ply, property);
        if (!ok)
            return false;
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
        if (!fits_float(values[PLY_X + axis]))
            return PLY_FAIL(&ply->file, "the position of vertex %zu is not a finite number",
                            ply->mesh.vertices.count);
        vertex.position[axis] = (float)values[PLY_X + axis];
        vertex.normal[axis] = finite_or_zero(values[PLY_NX + axis]);
    }
    ply->vertex_count++;
    if (!LIST_PUSH(ply->mesh.vertices, vertex))
        return FAIL_MEMORY(ply->importer->error);
    return has(element, PLY_RED) ? color_last_vertex(ply) : true;
}

// Gives a corner of the face a vertex of its own, for the face's coordinates or colour.
static bool split_corner(Ply *ply, size_t corner, bool has_uvs, bool has_color)
{
    Mesh *mesh = &ply->mesh;
    uint32_t original = ply->face.vertices.items[corner];
    Vertex copy = mesh->vertices.items[original];
    if (has_uvs) {
        copy.uv[0] = ply->corner_uvs.items[2 * corner];
        copy.uv[1] = 1 - ply->corner_uvs.items[2 * corner + 1];
    }
    ply->face.vertices.items[corner] = (uint32_t)mesh->vertices.count;
    if (!LIST_PUSH(mesh->vertices, copy))
        return FAIL_MEMORY(ply->importer->error);
    if (mesh->extras.count) {
        VertexExtra extra = mesh->extras.items[original];
        if (!LIST_PUSH(mesh->extras, extra))
            return FAIL_MEMORY(ply->importer->error);
    }
    return has_color ? color_last_vertex(ply) : true;
}

static bool add_face(Ply *ply, const PlyElement *element)
{
    bool has_uvs = ply->corner_uvs.count == 2 * ply->face.vertices.count;
    bool has_color = has(element, PLY_RED);
    for (size_t i = 0; (has_uvs || has_color) && i < ply->face.vertices.count; i++)
        if (!split_corner(ply, i, has_uvs, has_color))
            return false;
    ply->corner_uvs.count = 0;
    if (polygon_add_to_mesh(&ply->face, 0, ply->importer->options, &ply->mesh,
                            ply->importer->error))
        return true;
    ply_locate(&ply->file);
    return false;
}

typedef enum { SKIPPED, VERTICES, FACES } ElementUse;

static bool read_element(Ply *ply, const PlyElement *element, ElementUse use)
{
    const Importer *importer = ply->importer;
    uint64_t triangles = use == FACES ? element->count : element->count / 3;
    if (use != SKIPPED &&
        !import_check_limit(importer->options, LIMIT_TRIANGLES, triangles, importer->error))
        return FAIL_AT(importer->error, "element %.*s", WORD_TEXT(element->name));
    memset(ply->values, 0, sizeof ply->values);
    for (uint64_t i = 0; element->property_count && i < element->count; i++) {
        if (!read_item(ply, element, use == FACES))
            return false;
        if (use == VERTICES && !add_vertex(ply, element))
            return false;
        if (use == FACES && !add_face(ply, element))
            return false;
    }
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
        if (!faces && word_is(element->name, "face") && has(element, PLY_INDICES)) {
            faces = element;
            at_faces = file->lines;
            if (vertices)
                break;
        } else if (!vertices && word_is(element->name, "vertex")) {
            vertices = element;
            if (!has(element, PLY_X) || !has(element, PLY_Y) || !has(element, PLY_Z))
                return FAIL(file->lines.error, STATUS_INPUT,
                            "element vertex: it needs the properties x, y and z");
        }
        if (!read_element(ply, element, vertices == element ? VERTICES : SKIPPED))
            return false;
    }
    if (!faces || !faces->count)
        importer_leave_out(ply->importer, "points, lines and triangle strips");
    file->lines = at_faces;
    return faces ? read_element(ply, faces, FACES) : true;
}

// A missing one is left out with a warning. The caller frees the image's bytes.
static bool read_texture(const Importer *importer, const char *name, EncodedImage *image)
{
    Error cause;
    if (!importer_read_external(importer, importer->path, name, &image->owned, NULL, &cause)) {
        if (cause.status != STATUS_SYSTEM) {
            *importer->error = cause;
            return false;
        }
        importer_warn(importer, "%s; going on without it", cause.message);
    }
    image->bytes = buffer_view(&image->owned);
    if (!image->bytes.data)
        return true;
    if (!LIST_PUSH(importer->scene->textures, PLAIN_TEXTURE))
        return FAIL_MEMORY(importer->error);
    if (!importer_name_items(importer, ITEM_TEXTURE, 0, 1, word_from(name)))
        return FAIL_MEMORY(importer->error);
    size_t culprit;
    return importer_decode_images(importer, image, 1, &culprit, importer->error) ||
           FAIL_AT(importer->error, "%s", name);
}

static bool add_texture(const Importer *importer, Word word)
{
    char *name = strndup(word.text, word.length);
    if (!name)
        return FAIL_MEMORY(importer->error);
    EncodedImage image = {0};
    bool ok = read_texture(importer, name, &image);
    buffer_free(&image.owned);
    free(name);
    return ok;
}

static bool add_material(Ply *ply)
{
    const Importer *importer = ply->importer;
    if (ply->file.texture_name.length && !add_texture(importer, ply->file.texture_name))
        return false;
    bool has_texture = importer->scene->textures.count > 0;
    Material material = importer_plain_material(ply->has_colors || has_texture);
    material.texture_mask = has_texture ? 1U << SLOT_BASE_COLOR : 0;
    return LIST_PUSH(importer->scene->materials, material) || FAIL_MEMORY(importer->error);
}

// Only text can be in another encoding, so any file that is not binary is converted and read again.
static bool read_header(Ply *ply)
{
    const Importer *importer = ply->importer;
    PlyFile *file = &ply->file;
    file->lines = lines_start(importer->content, importer->error);
    if (ply_read_header(file) && file->binary)
        return true;
    file->elements.count = 0;
    file->properties.count = 0;
    if (!text_to_utf8(importer->content, &ply->text, importer->error))
        return false;
    file->lines = lines_start(buffer_view(&ply->text), importer->error);
    if (!ply_read_header(file))
        return false;
    if (file->binary)
        return FAIL(importer->error, STATUS_INPUT,
                    "byte 0: a binary PLY file must start with \"ply\"");
    return true;
}

static bool read_ply(Ply *ply)
{
    if (!read_header(ply))
        return false;
    if (!read_elements(ply))
        return false;
    if (!add_material(ply))
        return false;
    return importer_add_mesh(ply->importer, &ply->mesh, (Word){0});
}

bool import_ply(const Importer *importer)
{
    Ply ply = {.importer = importer};
    bool ok = read_ply(&ply);
    buffer_free(&ply.text);
    mesh_free(&ply.mesh);
    polygon_free(&ply.face);
    free(ply.corner_uvs.items);
    free(ply.file.elements.items);
    free(ply.file.properties.items);
    return ok;
}
