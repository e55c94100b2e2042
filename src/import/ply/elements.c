#include "import/ply/elements.h"

#include "base/thread.h"

#define MANY_ITEMS 65536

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

// Of each item of a binary file, if its only list holds a triangle. Zero if that cannot be so.
static size_t item_bytes(const PlyFile *file, const PlyElement *element, ElementUse use)
{
    size_t bytes = 0, lists = 0;
    for (size_t i = 0; i < element->property_count; i++) {
        const PlyProperty *property = &file->properties.items[element->first_property + i];
        lists += property->length_type.bytes != 0;
        bytes += property->length_type.bytes +
                 property->type.bytes * (property->length_type.bytes ? 3U : 1U);
    }
    bool is_plain = use == VERTICES ? !lists : use == FACES && lists == 1 && !has(element, PLY_RED);
    return file->binary && is_plain ? bytes : 0;
}

// Items of one size, for which the mesh has room.
typedef struct {
    const Ply *ply;
    const PlyElement *element;
    ElementUse use;
    size_t item_bytes;
    size_t residual_ends[MOST_SLICES];
    bool is_read[MOST_SLICES];
} EvenItems;

// With a reader of its own, which is as the file's would be on reaching the slice.
static void read_slice(void *context, Slice slice)
{
    EvenItems *all = context;
    Error ignored;
    Importer importer = *all->ply->importer;
    Ply own = {.importer = &importer,
               .file = all->ply->file,
               .mesh = all->ply->mesh,
               .vertex_count = all->ply->vertex_count};
    importer.error = own.file.lines.error = &ignored;
    own.file.lines.at += slice.first * all->item_bytes;
    if (all->use == VERTICES)
        own.mesh.vertices.count = own.mesh.extras.count = own.mesh.residuals.count = slice.first;
    else
        own.mesh.triangles.count += slice.first;
    bool ok = true;
    for (size_t i = slice.first; ok && i < slice.end; i++) {
        ok = read_item(&own, all->element, all->use == FACES);
        if (all->use == VERTICES)
            ok = ok && add_vertex(&own, all->element);
        else
            ok = ok && own.face.vertices.count == 3 && add_face(&own, all->element);
    }
    polygon_free(&own.face);
    all->residual_ends[slice.index] =
        own.mesh.residuals.count > slice.first ? own.mesh.residuals.count : 0;
    all->is_read[slice.index] = ok;
}

static bool make_room(Mesh *mesh, const PlyElement *element, ElementUse use)
{
    size_t count = element->count;
    if (use == FACES)
        return LIST_RESERVE(mesh->triangles, mesh->triangles.count + count);
    if (!LIST_RESERVE(mesh->vertices, count) ||
        (has(element, PLY_RED) && !LIST_RESERVE(mesh->extras, count)))
        return false;
    // Zeroed, as a slice leaves out the residuals after its last. Unused, they take no memory.
    mesh->residuals.items = NEW_ARRAY(Residual, count);
    mesh->residuals.capacity = mesh->residuals.items ? count : 0;
    return mesh->residuals.items != NULL;
}

// On all cores. False leaves the element to be read in order, which also words any fault.
static bool read_even_items(Ply *ply, const PlyElement *element, ElementUse use)
{
    Lines *lines = &ply->file.lines;
    Mesh *mesh = &ply->mesh;
    EvenItems all = {.ply = ply,
                     .element = element,
                     .use = use,
                     .item_bytes = item_bytes(&ply->file, element, use)};
    size_t count = element->count, residuals = 0;
    if (count < MANY_ITEMS || !all.item_bytes ||
        count > (size_t)(lines->end - lines->at) / all.item_bytes || !make_room(mesh, element, use))
        return false;
    size_t slices = parallel_slices(count, read_slice, &all);
    for (size_t i = 0; i < slices; i++) {
        if (!all.is_read[i])
            return false;
        residuals = MAX_OF(residuals, all.residual_ends[i]);
    }
    lines->at += count * all.item_bytes;
    if (use == FACES) {
        mesh->triangles.count += count;
        return true;
    }
    ply->vertex_count = mesh->vertices.count = count;
    ply->has_colors = has(element, PLY_RED);
    mesh->extras.count = ply->has_colors ? count : 0;
    mesh->residuals.count = residuals;
    return true;
}

static bool read_element(Ply *ply, const PlyElement *element, ElementUse use)
{
    const Importer *importer = ply->importer;
    uint64_t triangles = use == VERTICES ? element->count / 3 : element->count;
    if (use != SKIPPED &&
        !import_check_limit(importer->options, LIMIT_TRIANGLES, triangles, importer->error))
        return FAIL_AT(importer->error, "element %.*s", WORD_TEXT(element->name));
    if (read_even_items(ply, element, use))
        return true;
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
bool ply_read_elements(Ply *ply)
{
    PlyFile *file = &ply->file;
    if (!file->elements.items)
        return true;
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
