// PLY meshes, as text or binary.
#include "import/ply/ply.h"

#include "import/polygon.h"

typedef struct {
    const Importer *importer;
    PlyFile file;
    Buffer text; // Of a file that is not binary.
    Mesh mesh;
    size_t vertex_count; // The file's own. Faces with colours or coordinates add copies.
    bool has_colors, reads_strips;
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
    if (ply->reads_strips && (value == -1 || value == UINT32_MAX))
        return LIST_PUSH(ply->face.vertices, NO_INDEX) || FAIL_MEMORY(ply->importer->error);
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
        vertex.normal[axis] = finite_or_zero(values[PLY_NX + axis]);
    }
    ply->vertex_count++;
    Vec3 position = {values[PLY_X], values[PLY_Y], values[PLY_Z]};
    if (!LIST_PUSH(ply->mesh.vertices, vertex) ||
        !mesh_set_position(&ply->mesh, ply->mesh.vertices.count - 1, position))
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
    if (!LIST_PUSH(mesh->vertices, copy) ||
        !mesh_set_position(mesh, mesh->vertices.count - 1, mesh_position(mesh, original)))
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
    // Each texture has a material. The one after those is for faces without any.
    double texture = ply->values[PLY_TEXTURE], textures = (double)ply->file.texture_names.count;
    uint32_t material = (uint32_t)(texture >= 0 && texture < textures ? texture : textures);
    if (polygon_add_to_mesh(&ply->face, material, ply->importer, &ply->mesh))
        return true;
    ply_locate(&ply->file);
    return false;
}

// An index of -1 starts a new strip.
static bool add_strips(Ply *ply)
{
    const Importer *importer = ply->importer;
    const uint32_t *indices = ply->face.vertices.items;
    size_t count = ply->face.vertices.count, length = 0;
    ply->face.vertices.count = ply->corner_uvs.count = 0;
    for (size_t i = 0; i < count; i++) {
        length = indices[i] == NO_INDEX ? 0 : length + 1;
        if (length < 3)
            continue;
        uint32_t a = indices[length % 2 ? i - 2 : i - 1], b = indices[length % 2 ? i - 1 : i - 2],
                 c = indices[i];
        if (a == b || b == c || c == a)
            continue;
        if (!import_check_limit(importer->options, LIMIT_TRIANGLES, ply->mesh.triangles.count + 1,
                                importer->error)) {
            ply_locate(&ply->file);
            return false;
        }
        if (!LIST_PUSH(ply->mesh.triangles, (Triangle){.vertex = {a, b, c}}))
            return FAIL_MEMORY(importer->error);
    }
    return true;
}

typedef enum { VERTICES, FACES, STRIPS, SKIPPED } ElementUse;

static bool read_element(Ply *ply, const PlyElement *element, ElementUse use)
{
    const Importer *importer = ply->importer;
    uint64_t triangles = use == VERTICES ? element->count / 3 : element->count;
    if (use != SKIPPED &&
        !import_check_limit(importer->options, LIMIT_TRIANGLES, triangles, importer->error))
        return FAIL_AT(importer->error, "element %.*s", WORD_TEXT(element->name));
    memset(ply->values, 0, sizeof ply->values);
    ply->reads_strips = use == STRIPS;
    for (uint64_t i = 0; element->property_count && i < element->count; i++) {
        if (!read_item(ply, element, use == FACES || use == STRIPS))
            return false;
        if (use == VERTICES && !add_vertex(ply, element))
            return false;
        if (use == FACES && !add_face(ply, element))
            return false;
        if (use == STRIPS && !add_strips(ply))
            return false;
    }
    return true;
}

// Sets the place of the first element of each use, or SIZE_MAX. Returns the end of those places.
static size_t find_elements(const PlyFile *file, size_t places[SKIPPED])
{
    static const char *const names[SKIPPED] = {"vertex", "face", "tristrips"};
    size_t end = 0;
    for (ElementUse use = VERTICES; use < SKIPPED; use++) {
        places[use] = SIZE_MAX;
        for (size_t i = file->elements.count; i-- > 0;) {
            const PlyElement *element = &file->elements.items[i];
            if (word_is(element->name, names[use]) &&
                (use == VERTICES || has(element, PLY_INDICES)))
                places[use] = i;
        }
        end = MAX_OF(end, places[use] + 1);
    }
    return end;
}

// Faces that come before the vertices are read in a second pass.
static bool read_elements(Ply *ply)
{
    PlyFile *file = &ply->file;
    size_t places[SKIPPED], end = find_elements(file, places);
    const PlyElement *vertices =
        places[VERTICES] < end ? &file->elements.items[places[VERTICES]] : NULL;
    if (vertices && (!has(vertices, PLY_X) || !has(vertices, PLY_Y) || !has(vertices, PLY_Z)))
        return FAIL(file->lines.error, STATUS_INPUT,
                    "element vertex: it needs the properties x, y and z");
    Lines start = file->lines;
    for (int pass = 0; pass < 2; pass++) {
        file->lines = start;
        for (size_t i = 0; i < (pass ? MIN_OF(places[VERTICES], end) : end); i++) {
            ElementUse use = VERTICES;
            while (use < SKIPPED && places[use] != i)
                use++;
            if (!read_element(ply, &file->elements.items[i],
                              !pass && i < places[VERTICES] ? SKIPPED : use))
                return false;
        }
    }
    if (!ply->mesh.triangles.count && ply->vertex_count)
        importer_leave_out(ply->importer, "points and lines");
    return true;
}

// A missing one is left out with a warning.
static bool read_image(const Importer *importer, Word word, EncodedImage *image)
{
    char *name = strndup(word.text, word.length);
    if (!name)
        return FAIL_MEMORY(importer->error);
    Error cause;
    bool found =
        importer_read_external(importer, importer->path, name, &image->owned, NULL, &cause);
    free(name);
    if (found)
        image->bytes = buffer_view(&image->owned);
    else if (cause.status == STATUS_SYSTEM)
        importer_warn(importer, "%s; going on without it", cause.message);
    else
        *importer->error = cause;
    return found || cause.status == STATUS_SYSTEM;
}

static bool add_material(const Ply *ply, uint32_t image)
{
    const Importer *importer = ply->importer;
    Scene *scene = importer->scene;
    Material material = importer_plain_material(ply->has_colors || image != NO_INDEX);
    if (image != NO_INDEX) {
        Texture texture = PLAIN_TEXTURE;
        texture.image = image;
        material.texture_mask = 1U << SLOT_BASE_COLOR;
        material.textures[SLOT_BASE_COLOR] = (uint32_t)scene->textures.count;
        if (!importer_name_items(importer, ITEM_TEXTURE, scene->textures.count, 1,
                                 ply->file.texture_names.items[image]) ||
            !LIST_PUSH(scene->textures, texture))
            return FAIL_MEMORY(importer->error);
    }
    return LIST_PUSH(scene->materials, material) || FAIL_MEMORY(importer->error);
}

// The caller frees the images' bytes.
static bool read_materials(const Ply *ply, EncodedImage *images)
{
    const Importer *importer = ply->importer;
    const Word *names = ply->file.texture_names.items;
    size_t count = ply->file.texture_names.count, culprit;
    for (uint32_t i = 0; i < count; i++) {
        if (names[i].length && !read_image(importer, names[i], &images[i]))
            return false;
        if (!add_material(ply, images[i].bytes.data ? i : NO_INDEX))
            return false;
    }
    if (count && !importer_decode_images(importer, images, count, &culprit, importer->error))
        return FAIL_AT(importer->error, "%.*s", WORD_TEXT(names[culprit]));
    bool needs_plain = !count;
    for (size_t i = 0; i < ply->mesh.triangles.count && !needs_plain; i++)
        needs_plain = ply->mesh.triangles.items[i].material == count;
    return !needs_plain || add_material(ply, NO_INDEX);
}

static bool add_materials(const Ply *ply)
{
    size_t count = ply->file.texture_names.count;
    EncodedImage *images = NEW_ARRAY(EncodedImage, count);
    if (!images)
        return FAIL_MEMORY(ply->importer->error);
    bool ok = read_materials(ply, images);
    for (size_t i = 0; i < count; i++)
        buffer_free(&images[i].owned);
    free(images);
    return ok;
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
    file->texture_names.count = 0;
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
    if (!add_materials(ply))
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
    free(ply.file.texture_names.items);
    free(ply.file.elements.items);
    free(ply.file.properties.items);
    return ok;
}
