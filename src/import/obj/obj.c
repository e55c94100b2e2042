// Wavefront OBJ. All of a file becomes one mesh.
#include "import/index_map.h"
#include "import/obj/mtl.h"
#include "import/polygon.h"
#include "shared/exact_math.h"

#define MOST_NAME_WARNINGS 5

typedef struct {
    float values[3];
} Triple;

typedef struct {
    uint16_t values[4];
} Color;

// The indices that a face gives for a corner. The last two may be NO_INDEX.
enum { POSITION, COORDINATES, NORMAL, PART_COUNT };

typedef struct {
    const Importer *importer;
    Lines lines;
    MtlSet library;
    LIST(Triple) parts[PART_COUNT];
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

    Mesh mesh;
    IndexMap vertex_indices;
    Polygon face;
} Obj;

static bool read_position(Obj *obj)
{
    double v[7];
    size_t count = lines_numbers(&obj->lines, v, 3, COUNT_OF(v), false),
           index = obj->parts[POSITION].count;
    if (!count)
        return false;
    if (!import_check_limit(obj->importer->options, LIMIT_TRIANGLES, index / 3, obj->lines.error))
        return FAIL_AT(obj->lines.error, "line %zu", obj->lines.line);
    bool ok = LIST_PUSH(obj->parts[POSITION], (Triple){{(float)v[0], (float)v[1], (float)v[2]}});
    while (ok && count >= 6 && obj->colors.count <= index)
        ok = LIST_PUSH(obj->colors, (Color){{UINT16_MAX, UINT16_MAX, UINT16_MAX, UINT16_MAX}});
    if (ok && count >= 6) {
        double white = fmax(fmax(v[3], v[4]), v[5]) > 1.5 ? 255 : 1;
        store_vertex_color(obj->colors.items[index].values,
                           (double[4]){v[3] / white, v[4] / white, v[5] / white, 1});
    }
    return ok || FAIL_MEMORY(obj->lines.error);
}

static bool read_part(Obj *obj, int part)
{
    double v[3] = {0};
    return lines_numbers(&obj->lines, v, part == NORMAL ? 3 : 1, 3, true) &&
           (LIST_PUSH(obj->parts[part], (Triple){{(float)v[0], (float)v[1], (float)v[2]}}) ||
            FAIL_MEMORY(obj->lines.error));
}

// Reads "1", "1/2", "1//3" or "1/2/3". FilmFile indices count back from the latest.
static bool read_corner(Obj *obj, Word word, uint32_t indices[PART_COUNT])
{
    static const char *const names[PART_COUNT] = {"vertex", "texture coordinate", "normal"};
    const char *at = word.text, *end = at + word.length;
    for (int part = 0; part < PART_COUNT; part++) {
        bool negative = at < end && *at == '-';
        const char *digits = at += at < end && (*at == '-' || *at == '+');
        int64_t number = 0, count = (int64_t)obj->parts[part].count;
        for (; at < end && *at >= '0' && *at <= '9'; at++)
            number = MIN_OF(10 * number + (*at - '0'), INT64_C(1) << 40);
        if ((at < end && (*at != '/' || part == NORMAL)) || (at == digits && part == POSITION))
            return LINES_FAIL(&obj->lines, "expected a corner such as 1/2/3, not \"%.*s\"",
                              WORD_TEXT(word));
        // Some programs write an index for a part that the file has none of, or 0 for none.
        bool absent = part != POSITION && (!number || !count);
        if (!absent && (!number || number > count))
            return LINES_FAIL(&obj->lines, "there is no %s %s%lld; the file has %lld so far",
                              names[part], negative ? "-" : "", (long long)number,
                              (long long)count);
        indices[part] = absent ? NO_INDEX : (uint32_t)(negative ? count - number : number - 1);
        at += at < end;
    }
    return true;
}

static bool add_vertex(Obj *obj, const uint32_t indices[PART_COUNT], uint32_t smooth_normal)
{
    Mesh *mesh = &obj->mesh;
    Vertex vertex = {0};
    memcpy(vertex.position, &obj->parts[POSITION].items[indices[POSITION]], sizeof vertex.position);
    if (indices[NORMAL] != NO_INDEX)
        memcpy(vertex.normal, &obj->parts[NORMAL].items[indices[NORMAL]], sizeof vertex.normal);
    if (indices[COORDINATES] != NO_INDEX) {
        vertex.uv[0] = obj->parts[COORDINATES].items[indices[COORDINATES]].values[0];
        vertex.uv[1] = 1 - obj->parts[COORDINATES].items[indices[COORDINATES]].values[1];
    }
    bool colored = indices[POSITION] < obj->colors.count;
    bool ok = LIST_PUSH(mesh->vertices, vertex) &&
              (!(colored || mesh->extras.count) || mesh_complete_extras(mesh));
    if (ok && colored)
        memcpy(mesh->extras.items[mesh->extras.count - 1].color,
               &obj->colors.items[indices[POSITION]], sizeof(Color));
    while (ok && smooth_normal != NO_INDEX &&
           obj->vertex_smooth_normals.count < mesh->vertices.count)
        ok = LIST_PUSH(obj->vertex_smooth_normals, NO_INDEX);
    if (ok && smooth_normal != NO_INDEX)
        obj->vertex_smooth_normals.items[mesh->vertices.count - 1] = smooth_normal;
    return ok;
}

static bool add_corner(Obj *obj, const uint32_t indices[PART_COUNT])
{
    uint32_t key[3] = {indices[POSITION], indices[COORDINATES], indices[NORMAL]},
             smooth_normal = NO_INDEX;
    if (indices[NORMAL] == NO_INDEX && obj->smoothing_group) {
        smooth_normal = (uint32_t)obj->smooth_normals.count;
        if (!index_map_find_or_add(&obj->smooth_indices,
                                   (uint32_t[3]){indices[POSITION], obj->smoothing_group},
                                   &smooth_normal) ||
            (smooth_normal == obj->smooth_normals.count &&
             !LIST_PUSH(obj->smooth_normals, (Vec3){0, 0, 0})))
            return false;
        key[NORMAL] = NO_INDEX - 1 - smooth_normal;
    }
    uint32_t vertex = (uint32_t)obj->mesh.vertices.count;
    return index_map_find_or_add(&obj->vertex_indices, key, &vertex) &&
           (vertex < obj->mesh.vertices.count || add_vertex(obj, indices, smooth_normal)) &&
           LIST_PUSH(obj->face.vertices, vertex);
}

static bool read_face(Obj *obj)
{
    for (Word word; (word = lines_word(&obj->lines)).length;) {
        uint32_t indices[PART_COUNT];
        if (!read_corner(obj, word, indices) ||
            !(add_corner(obj, indices) || FAIL_MEMORY(obj->lines.error)))
            return false;
    }
    if (obj->face.vertices.count < 3)
        importer_leave_out(obj->importer, "points and lines");
    return polygon_add_to_mesh(&obj->face, obj->material, obj->importer->options, &obj->mesh,
                               obj->lines.error) ||
           FAIL_AT(obj->lines.error, "line %zu", obj->lines.line);
}

static bool use_material(Obj *obj, Word name)
{
    json_t *known = json_object_getn(obj->name_indices, name.text, name.length);
    obj->material =
        (uint32_t)(known ? (size_t)json_integer_value(known) : obj->material_names.count);
    return known ||
           (json_object_setn_new_nocheck(obj->name_indices, name.text, name.length,
                                         json_integer(obj->material)) == 0 &&
            LIST_PUSH(obj->material_names, name)) ||
           FAIL_MEMORY(obj->lines.error);
}

static bool read_statement(Obj *obj)
{
    Word key = lines_word(&obj->lines);
    if (word_is(key, "v"))
        return read_position(obj);
    if (word_is(key, "f"))
        return read_face(obj);
    if (word_is(key, "vt") || word_is(key, "vn"))
        return read_part(obj, word_is(key, "vt") ? COORDINATES : NORMAL);
    if (word_is(key, "usemtl"))
        return use_material(obj, lines_rest(&obj->lines));
    if (word_is(key, "mtllib"))
        return mtl_read_libraries(&obj->library, &obj->lines);
    if (word_is(key, "s")) {
        Word word = lines_word(&obj->lines);
        double group = 0;
        obj->smoothing_group = word_to_number(word, &group) && group >= 0 && group <= UINT32_MAX
                                   ? (uint32_t)group
                                   : word_is(word, "on");
    } else if (word_is(key, "l") || word_is(key, "p")) {
        importer_leave_out(obj->importer, "points and lines");
    } else if (word_is(key, "curv") || word_is(key, "surf")) {
        importer_leave_out(obj->importer, "free-form curves and surfaces");
    }
    return true;
}

// Weighted by angle, so that the way a face is cut into triangles does not matter.
static void smooth_normals(Obj *obj)
{
    const Mesh *mesh = &obj->mesh;
    const uint32_t *shared = obj->vertex_smooth_normals.items;
    size_t count = obj->vertex_smooth_normals.count;
    for (size_t i = 0; count && i < 3 * mesh->triangles.count; i++) {
        const uint32_t *corners = mesh->triangles.items[i / 3].vertex, own = corners[i % 3];
        if (own >= count || shared[own] == NO_INDEX)
            continue;
        Vec3 position = vec3_load(mesh->vertices.items[own].position), edges[2];
        for (size_t e = 0; e < 2; e++)
            edges[e] = vec3_normalize(vec3_subtract(
                vec3_load(mesh->vertices.items[corners[(i + 1 + e) % 3]].position), position));
        Vec3 perpendicular = vec3_cross(edges[0], edges[1]),
             *sum = &obj->smooth_normals.items[shared[own]];
        *sum = vec3_advance(
            *sum, vec3_normalize(perpendicular),
            arc_tangent2((float)vec3_length(perpendicular), (float)vec3_dot(edges[0], edges[1])));
    }
    for (size_t i = 0; i < count; i++)
        if (shared[i] != NO_INDEX)
            vec3_store(mesh->vertices.items[i].normal,
                       vec3_normalize(obj->smooth_normals.items[shared[i]]));
}

static bool resolve_materials(Obj *obj)
{
    Scene *scene = obj->importer->scene;
    uint32_t plain = (uint32_t)scene->materials.count,
             *indices = NEW_ARRAY(uint32_t, obj->material_names.count);
    bool ok = indices && LIST_PUSH(scene->materials, importer_plain_material(obj->colors.count));
    for (size_t i = 0, warnings = 0; ok && i < obj->material_names.count; i++) {
        Word name = obj->material_names.items[i];
        indices[i] = MIN_OF(mtl_find(&obj->library, name), plain);
        if (indices[i] == plain && name.length && warnings++ < MOST_NAME_WARNINGS)
            importer_warn(obj->importer,
                          "the material \"%.*s\" is not defined, so a plain one stands in",
                          WORD_TEXT(name));
    }
    for (size_t i = 0; ok && i < obj->mesh.triangles.count; i++)
        obj->mesh.triangles.items[i].material = indices[obj->mesh.triangles.items[i].material];
    free(indices);
    return ok || FAIL_MEMORY(obj->lines.error);
}

static void obj_free(Obj *obj)
{
    mtl_set_free(&obj->library);
    for (int part = 0; part < PART_COUNT; part++)
        free(obj->parts[part].items);
    free(obj->colors.items);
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
               .name_indices = json_object()};
    obj.smooth_indices.dense = obj.vertex_indices.dense = true;
    obj.lines.continuing = obj.lines.comments = true;
    bool ok = mtl_set_init(&obj.library, importer) && use_material(&obj, (Word){"", 0});
    for (bool more = true; ok && more; more = lines_next(&obj.lines))
        ok = read_statement(&obj);
    if (ok && !obj.parts[POSITION].count)
        ok = FAIL(importer->error, STATUS_INPUT,
                  "not an OBJ file: none of its %zu lines is a vertex", obj.lines.line);
    if (ok)
        smooth_normals(&obj);
    ok = ok && resolve_materials(&obj) && mtl_decode_maps(&obj.library) &&
         importer_add_mesh(importer, &obj.mesh);
    obj_free(&obj);
    buffer_free(&text);
    return ok;
}
