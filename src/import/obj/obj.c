// Wavefront OBJ. All of a file is read into one mesh.
#include <inttypes.h>

#include "base/index_map.h"
#include "base/number.h"
#include "import/obj/mtl.h"
#include "import/polygon.h"
#include "scene/submesh.h"
#include "shared/exact_math.h"

#define MOST_NAME_WARNINGS 5

typedef struct {
    uint16_t values[4];
} Color;

// The indices that a face gives for a corner. The last two may be NO_INDEX.
enum { POSITION, COORDINATES, NORMAL, PART_COUNT };

// What an "o" or "g" statement starts.
typedef struct {
    Word name;
    size_t first_triangle;
} Section;

typedef LIST(Section) Sections;

typedef struct {
    const Importer *importer;
    Lines lines;
    MtlSet library;
    LIST(Vec3) parts[PART_COUNT];
    LIST(Color) colors; // For the positions, up to the last that has one.

    // Faces without normals share one at each position within a smoothing group.
    uint32_t smoothing_group;
    IndexMap smooth_indices;
    LIST(Vec3) smooth_normals;
    LIST(uint32_t) vertex_smooth_normals; // For the mesh's vertices, up to the last that has one.

    // Materials may be defined after their use, so triangles first refer to this list of names.
    LIST(Word) material_names;
    json_t *name_indices;
    uint32_t material;

    Sections objects, groups;

    Mesh mesh;
    IndexMap vertex_indices;
    Polygon face;
} Obj;

static bool add_part(Obj *obj, int part, const double v[3])
{
    return LIST_PUSH(obj->parts[part], (Vec3){v[0], v[1], v[2]}) || FAIL_MEMORY(obj->lines.error);
}

// Programs write colours from 0 to 1, or to 255.
static bool color_position(Obj *obj, size_t index, const double rgb[3])
{
    const Color white = {.values = {UINT16_MAX, UINT16_MAX, UINT16_MAX, UINT16_MAX}};
    while (obj->colors.count <= index)
        if (!LIST_PUSH(obj->colors, white))
            return FAIL_MEMORY(obj->lines.error);
    double full = fmax(fmax(rgb[0], rgb[1]), rgb[2]) > 1.5 ? 255 : 1;
    store_vertex_color(obj->colors.items[index].values,
                       (double[4]){rgb[0] / full, rgb[1] / full, rgb[2] / full, 1});
    return true;
}

static bool read_position(Obj *obj)
{
    double v[7];
    size_t count = lines_numbers(&obj->lines, v, 3, COUNT_OF(v), false);
    if (!count)
        return false;
    size_t index = obj->parts[POSITION].count;
    if (!import_check_limit(obj->importer->options, LIMIT_TRIANGLES, index / 3, obj->lines.error))
        return FAIL_AT(obj->lines.error, "line %zu", obj->lines.line);
    if (count >= 6 && !color_position(obj, index, v + 3))
        return false;
    return add_part(obj, POSITION, v);
}

static bool read_part(Obj *obj, int part)
{
    double v[3] = {0};
    if (!lines_numbers(&obj->lines, v, part == NORMAL ? 3 : 1, 3, true))
        return false;
    return add_part(obj, part, v);
}

// Indices count from 1, or back from the latest if they are negative.
static bool resolve_index(const Obj *obj, int part, bool is_negative, uint64_t number,
                          uint32_t *index)
{
    static const char *const names[PART_COUNT] = {"vertex", "texture coordinate", "normal"};
    size_t count = obj->parts[part].count;
    // Some programs write an index for a part that the file has none of, or 0 for none.
    if (part != POSITION && (!number || !count))
        *index = NO_INDEX;
    else if (number && number <= count)
        *index = (uint32_t)(is_negative ? count - number : number - 1);
    else
        return LINES_FAIL(&obj->lines, "there is no %s %s%" PRIu64 "; the file has %zu so far",
                          names[part], is_negative ? "-" : "", number, count);
    return true;
}

static bool fail_at_corner(const Obj *obj, Word word)
{
    return LINES_FAIL(&obj->lines, "expected a corner such as 1/2/3, not \"%.*s\"",
                      WORD_TEXT(word));
}

// Reads "1", "1/2", "1//3" or "1/2/3".
static bool read_corner(const Obj *obj, Word word, uint32_t indices[PART_COUNT])
{
    const char *at = word.text;
    const char *end = at + word.length;
    for (int part = 0; part < PART_COUNT; part++) {
        bool is_negative = at < end && *at == '-';
        if (at < end && (*at == '-' || *at == '+'))
            at++;
        uint64_t number = 0;
        size_t digits = at < end ? number_scan_whole(at, (size_t)(end - at), &number) : 0;
        at += digits;
        if (at < end && *at == '/' && part != NORMAL)
            at++;
        else if (at < end)
            return fail_at_corner(obj, word);
        if (!digits && part == POSITION)
            return fail_at_corner(obj, word);
        if (!resolve_index(obj, part, is_negative, number, &indices[part]))
            return false;
    }
    return true;
}

static Vertex make_vertex(const Obj *obj, const uint32_t indices[PART_COUNT])
{
    Vertex vertex = {0};
    if (indices[NORMAL] != NO_INDEX)
        vec3_store(vertex.normal, obj->parts[NORMAL].items[indices[NORMAL]]);
    if (indices[COORDINATES] != NO_INDEX) {
        Vec3 uv = obj->parts[COORDINATES].items[indices[COORDINATES]];
        vertex.uv[0] = (float)uv.x;
        vertex.uv[1] = 1 - (float)uv.y;
    }
    return vertex;
}

// This and the next two are false without memory.
static bool add_vertex(Obj *obj, const uint32_t indices[PART_COUNT], uint32_t smooth_normal)
{
    Mesh *mesh = &obj->mesh;
    size_t index = mesh->vertices.count;
    if (!LIST_PUSH(mesh->vertices, make_vertex(obj, indices)))
        return false;
    if (!mesh_set_position(mesh, index, obj->parts[POSITION].items[indices[POSITION]]))
        return false;
    bool is_colored = indices[POSITION] < obj->colors.count;
    if ((is_colored || mesh->extras.count) && !mesh_complete_extras(mesh))
        return false;
    if (is_colored)
        memcpy(mesh->extras.items[index].color, &obj->colors.items[indices[POSITION]],
               sizeof(Color));
    if (smooth_normal == NO_INDEX)
        return true;
    while (obj->vertex_smooth_normals.count < index)
        if (!LIST_PUSH(obj->vertex_smooth_normals, NO_INDEX))
            return false;
    return LIST_PUSH(obj->vertex_smooth_normals, smooth_normal);
}

static bool find_smooth_normal(Obj *obj, uint32_t position, uint32_t *index)
{
    const uint32_t key[3] = {position, obj->smoothing_group};
    *index = (uint32_t)obj->smooth_normals.count;
    if (!index_map_find_or_add(&obj->smooth_indices, key, index))
        return false;
    if (*index < obj->smooth_normals.count)
        return true;
    return LIST_PUSH(obj->smooth_normals, (Vec3){0, 0, 0});
}

static bool add_corner(Obj *obj, const uint32_t indices[PART_COUNT])
{
    uint32_t key[3] = {indices[POSITION], indices[COORDINATES], indices[NORMAL]};
    uint32_t smooth_normal = NO_INDEX;
    if (indices[NORMAL] == NO_INDEX && obj->smoothing_group) {
        if (!find_smooth_normal(obj, indices[POSITION], &smooth_normal))
            return false;
        key[NORMAL] = NO_INDEX - 1 - smooth_normal;
    }
    uint32_t vertex = (uint32_t)obj->mesh.vertices.count;
    if (!index_map_find_or_add(&obj->vertex_indices, key, &vertex))
        return false;
    if (vertex == obj->mesh.vertices.count && !add_vertex(obj, indices, smooth_normal))
        return false;
    return LIST_PUSH(obj->face.vertices, vertex);
}

static bool read_face(Obj *obj)
{
    for (Word word = lines_word(&obj->lines); word.length; word = lines_word(&obj->lines)) {
        uint32_t indices[PART_COUNT] = {0};
        if (!read_corner(obj, word, indices))
            return false;
        if (!add_corner(obj, indices))
            return FAIL_MEMORY(obj->lines.error);
    }
    if (obj->face.vertices.count < 3)
        importer_leave_out(obj->importer, "points and lines");
    return polygon_add_to_mesh(&obj->face, obj->material, obj->importer, &obj->mesh) ||
           FAIL_AT(obj->lines.error, "line %zu", obj->lines.line);
}

static bool use_material(Obj *obj, Word name)
{
    obj->material = name_table_find(obj->name_indices, name);
    if (obj->material != NO_INDEX)
        return true;
    obj->material = (uint32_t)obj->material_names.count;
    if (!name_table_set(obj->name_indices, name, obj->material))
        return FAIL_MEMORY(obj->lines.error);
    return LIST_PUSH(obj->material_names, name) || FAIL_MEMORY(obj->lines.error);
}

// Zero: none.
static uint32_t read_smoothing_group(Word word)
{
    double group = 0;
    if (word_to_number(word, &group) && group >= 0 && group <= UINT32_MAX)
        return (uint32_t)group;
    return word_is(word, "on");
}

static bool read_statement(Obj *obj)
{
    Word key = lines_word(&obj->lines);
    if (word_is(key, "v"))
        return read_position(obj);
    if (word_is(key, "f"))
        return read_face(obj);
    if (word_is(key, "vt"))
        return read_part(obj, COORDINATES);
    if (word_is(key, "vn"))
        return read_part(obj, NORMAL);
    if (word_is(key, "usemtl"))
        return use_material(obj, lines_rest(&obj->lines));
    if (word_is(key, "mtllib"))
        return mtl_read_libraries(&obj->library, &obj->lines);
    if (word_is(key, "s")) {
        obj->smoothing_group = read_smoothing_group(lines_word(&obj->lines));
    } else if (word_is(key, "o") || word_is(key, "g")) {
        Lines ahead = obj->lines;
        Section section = {.name = lines_rest(&ahead), .first_triangle = obj->mesh.triangles.count};
        Sections *list = word_is(key, "o") ? &obj->objects : &obj->groups;
        return LIST_PUSH(*list, section) || FAIL_MEMORY(obj->lines.error);
    } else if (word_is(key, "l") || word_is(key, "p")) {
        importer_leave_out(obj->importer, "points and lines");
    } else if (word_is(key, "curv") || word_is(key, "surf")) {
        importer_leave_out(obj->importer, "free-form curves and surfaces");
    }
    return true;
}

// Weighted by the corner's angle, so that the way a face is cut into triangles does not matter.
static void add_corner_normal(const Mesh *mesh, const Triangle *triangle, int corner, Vec3 *sum)
{
    Vec3 positions[3];
    for (int i = 0; i < 3; i++)
        positions[i] = mesh_position(mesh, triangle->vertex[(corner + i) % 3]);
    Vec3 first = vec3_normalize(vec3_subtract(positions[1], positions[0]));
    Vec3 second = vec3_normalize(vec3_subtract(positions[2], positions[0]));
    Vec3 perpendicular = vec3_cross(first, second);
    float angle = arc_tangent2((float)vec3_length(perpendicular), (float)vec3_dot(first, second));
    *sum = vec3_advance(*sum, vec3_normalize(perpendicular), angle);
}

static void smooth_normals(Obj *obj)
{
    const Mesh *mesh = &obj->mesh;
    const uint32_t *shared = obj->vertex_smooth_normals.items;
    size_t count = obj->vertex_smooth_normals.count;
    for (size_t i = 0; count && i < mesh->triangles.count; i++) {
        const Triangle *triangle = &mesh->triangles.items[i];
        for (int corner = 0; corner < 3; corner++) {
            uint32_t vertex = triangle->vertex[corner];
            if (vertex < count && shared[vertex] != NO_INDEX)
                add_corner_normal(mesh, triangle, corner,
                                  &obj->smooth_normals.items[shared[vertex]]);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (shared[i] != NO_INDEX)
            vec3_store(mesh->vertices.items[i].normal,
                       vec3_normalize(obj->smooth_normals.items[shared[i]]));
}

static bool resolve_materials(Obj *obj)
{
    Scene *scene = obj->importer->scene;
    uint32_t plain = (uint32_t)scene->materials.count;
    if (!LIST_PUSH(scene->materials, importer_plain_material(obj->colors.count)))
        return FAIL_MEMORY(obj->lines.error);
    uint32_t *indices = NEW_ARRAY(uint32_t, obj->material_names.count);
    if (!indices)
        return FAIL_MEMORY(obj->lines.error);
    size_t warnings = 0;
    for (size_t i = 0; i < obj->material_names.count; i++) {
        Word name = obj->material_names.items[i];
        uint32_t defined = name_table_find(obj->library.material_indices, name);
        indices[i] = defined == NO_INDEX ? plain : defined;
        if (defined != NO_INDEX || !name.length || warnings == MOST_NAME_WARNINGS)
            continue;
        warnings++;
        importer_warn(obj->importer,
                      "the material \"%.*s\" is not defined, so a plain one stands in",
                      WORD_TEXT(name));
    }
    for (size_t i = 0; i < obj->mesh.triangles.count; i++)
        obj->mesh.triangles.items[i].material = indices[obj->mesh.triangles.items[i].material];
    free(indices);
    return true;
}

// Faces before the first section get the file's name.
static bool add_sections(const Obj *obj, const Sections *sections)
{
    const Importer *importer = obj->importer;
    if (!import_check_limit(importer->options, LIMIT_INSTANCES, sections->count, importer->error))
        return false;
    Section section = {0};
    for (size_t i = 0; i <= sections->count; i++) {
        Section next = i < sections->count ? sections->items[i]
                                           : (Section){.first_triangle = obj->mesh.triangles.count};
        Mesh part;
        bool ok = mesh_extract(&obj->mesh, section.first_triangle, next.first_triangle, &part) ||
                  FAIL_MEMORY(importer->error);
        if (ok && part.triangles.count)
            ok = importer_add_mesh(importer, &part, section.name);
        mesh_free(&part);
        if (!ok)
            return false;
        section = next;
    }
    return true;
}

static bool read_obj(Obj *obj)
{
    const Importer *importer = obj->importer;
    if (!mtl_set_init(&obj->library, importer))
        return false;
    if (!use_material(obj, word_from("")))
        return false;
    do {
        if (!read_statement(obj))
            return false;
    } while (lines_next(&obj->lines));
    if (!obj->parts[POSITION].count)
        return FAIL(importer->error, STATUS_INPUT,
                    "not an OBJ file: none of its %zu lines is a vertex", obj->lines.line);
    if (!obj->mesh.triangles.count && !importer->scene->unsupported.count)
        importer_leave_out(importer, "points and lines");
    smooth_normals(obj);
    if (!resolve_materials(obj))
        return false;
    if (!mtl_decode_maps(&obj->library))
        return false;
    const Sections *sections = obj->objects.count ? &obj->objects : &obj->groups;
    if (importer->options->separates_objects && sections->count > 1)
        return add_sections(obj, sections);
    return importer_add_mesh(importer, &obj->mesh,
                             obj->objects.count == 1 ? obj->objects.items[0].name : (Word){0});
}

static void obj_free(Obj *obj)
{
    mtl_set_free(&obj->library);
    for (int part = 0; part < PART_COUNT; part++)
        free(obj->parts[part].items);
    free(obj->colors.items);
    free(obj->objects.items);
    free(obj->groups.items);
    index_map_free(&obj->smooth_indices);
    free(obj->smooth_normals.items);
    free(obj->vertex_smooth_normals.items);
    free(obj->material_names.items);
    json_decref(obj->name_indices);
    mesh_free(&obj->mesh);
    index_map_free(&obj->vertex_indices);
    polygon_free(&obj->face);
}

bool import_obj(const Importer *importer)
{
    Buffer text;
    if (!text_to_utf8(importer->content, &text, importer->error))
        return false;
    Obj obj = {.importer = importer,
               .lines = lines_start(buffer_view(&text), importer->error),
               .smooth_indices = {.dense = true},
               .name_indices = json_object(),
               .vertex_indices = {.dense = true}};
    obj.lines.continuing = true;
    obj.lines.comments = true;
    bool ok = read_obj(&obj);
    obj_free(&obj);
    buffer_free(&text);
    return ok;
}
