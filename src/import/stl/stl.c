// STL, as text or binary. Its facets are flat, and their order of corners says which way they face.
#include <inttypes.h>

#include "base/index_map.h"
#include "import/polygon.h"
#include "import/text/lines.h"
#include "shared/exact_math.h"

#define HEADER_BYTES 84
#define FACET_BYTES 50
#define PREFETCHED_FACETS 8
// Enough to tell text from binary, without converting all of a binary file.
#define PROBE_BYTES 65536

typedef struct {
    const Importer *importer;
    Mesh mesh;
    IndexMap shared_corners;
    Polygon facet;
    Buffer text;
    Word solid_name;
    size_t solid_count;
    const uint8_t *header_color; // RGB, where the header has one.
    IndexMap color_materials;
} Stl;

// Positions that differ only beyond a float's digits get different keys too, but for a rare few.
static void make_key(Vec3 position, uint32_t key[3])
{
    for (int axis = 0; axis < 3; axis++) {
        double value = vec3_component(position, axis);
        uint32_t rest = float_bits((float)(value - (float)value));
        key[axis] = float_bits((float)value) + (rest ? mix_bits(rest) : 0);
    }
}

static bool add_corner(Stl *stl, Vec3 position)
{
    Mesh *mesh = &stl->mesh;
    uint32_t key[3], index = (uint32_t)mesh->vertices.count;
    make_key(position, key);
    if (!index_map_find_or_add(&stl->shared_corners, key, &index))
        return FAIL_MEMORY(stl->importer->error);
    const float rounded[3] = {(float)position.x, (float)position.y, (float)position.z};
    const float *found = index < mesh->vertices.count ? mesh->vertices.items[index].position : NULL;
    if (!found || found[0] != rounded[0] || found[1] != rounded[1] || found[2] != rounded[2]) {
        index = (uint32_t)mesh->vertices.count;
        if (!LIST_PUSH(mesh->vertices, (Vertex){0}) || !mesh_set_position(mesh, index, position))
            return FAIL_MEMORY(stl->importer->error);
    }
    return LIST_PUSH(stl->facet.vertices, index) || FAIL_MEMORY(stl->importer->error);
}

static bool end_facet(Stl *stl, uint32_t material)
{
    return polygon_add_to_mesh(&stl->facet, material, stl->importer, &stl->mesh);
}

static Material colored_material(double red, double green, double blue)
{
    Material material = importer_plain_material(true);
    const double encoded[3] = {red, green, blue};
    for (int c = 0; c < 3; c++)
        material.values.base_color[c] = linear_from_srgb((float)encoded[c]);
    return material;
}

// A facet has 5 bits for each colour. Materialise writes "COLOR=" into the header, has red lowest,
// and sets the top bit for the header's colour. VisCAM and SolidView have blue lowest, and set that
// bit where there is a colour.
static bool find_material(Stl *stl, uint16_t bits, uint32_t *material)
{
    Scene *scene = stl->importer->scene;
    *material = 0;
    if ((bits >> 15) == (stl->header_color != NULL))
        return true;
    *material = (uint32_t)scene->materials.count;
    if (!index_map_find_or_add(&stl->color_materials, (uint32_t[3]){bits}, material))
        return FAIL_MEMORY(stl->importer->error);
    double low = (bits & 31) / 31.0, middle = (bits >> 5 & 31) / 31.0,
           high = (bits >> 10 & 31) / 31.0;
    return *material < scene->materials.count ||
           LIST_PUSH(scene->materials, stl->header_color ? colored_material(low, middle, high)
                                                         : colored_material(high, middle, low)) ||
           FAIL_MEMORY(stl->importer->error);
}

static uint16_t facet_bits(ByteView file, size_t index)
{
    uint16_t bits;
    memcpy(&bits, file.data + HEADER_BYTES + (index + 1) * FACET_BYTES - sizeof bits, sizeof bits);
    return bits;
}

static uint64_t promised_facets(ByteView file)
{
    uint32_t count = 0;
    if (file.size >= HEADER_BYTES)
        memcpy(&count, file.data + HEADER_BYTES - sizeof count, sizeof count);
    return count;
}

// The key of a float is its bits.
static void prefetch_corners(const Stl *stl, size_t index)
{
    uint32_t vectors[4][3]; // The first is the normal.
    memcpy(vectors, stl->importer->content.data + HEADER_BYTES + index * FACET_BYTES,
           sizeof vectors);
    for (int i = 1; i < 4; i++)
        index_map_prefetch(&stl->shared_corners, vectors[i]);
}

static bool read_binary_facet(Stl *stl, size_t index, bool has_colors)
{
    size_t offset = HEADER_BYTES + index * FACET_BYTES;
    struct {
        float normal[3], corners[3][3];
    } facet;
    memcpy(&facet, stl->importer->content.data + offset, sizeof facet);
    for (int i = 0; i < 3; i++) {
        const float *corner = facet.corners[i];
        if (!isfinite(corner[0]) || !isfinite(corner[1]) || !isfinite(corner[2]))
            return FAIL(stl->importer->error, STATUS_INPUT,
                        "byte %zu: a corner of facet %zu is not a finite number", offset,
                        index + 1);
        if (!add_corner(stl, vec3_load(corner)))
            return false;
    }
    uint32_t material = 0;
    if (has_colors && !find_material(stl, facet_bits(stl->importer->content, index), &material))
        return false;
    return end_facet(stl, material);
}

static bool read_binary(Stl *stl)
{
    ByteView file = stl->importer->content;
    Error *error = stl->importer->error;
    if (file.size < HEADER_BYTES)
        return FAIL(error, STATUS_INPUT, "byte %zu: the file ends within its header", file.size);
    uint64_t count = promised_facets(file);
    uint64_t present = (file.size - HEADER_BYTES) / FACET_BYTES;
    // Programs that write as they go leave the count at zero.
    if (!count && (file.size - HEADER_BYTES) % FACET_BYTES == 0)
        count = present;
    if (count > present)
        return FAIL(error, STATUS_INPUT,
                    "byte %zu: the file is cut short; its header promises %" PRIu64 " facets",
                    file.size, count);
    if (!import_check_limit(stl->importer->options, LIMIT_TRIANGLES, count, error))
        return FAIL_AT(error, "byte 80");
    const uint8_t *mark = memmem(file.data, HEADER_BYTES - 4 - 3, "COLOR=", 6);
    if (mark) {
        const uint8_t *rgb = stl->header_color = mark + 6;
        stl->importer->scene->materials.items[0] =
            colored_material(rgb[0] / 255.0, rgb[1] / 255.0, rgb[2] / 255.0);
    }
    // Programs that copy the header leave the facets' bits at zero, which would mean black.
    bool has_colors = false;
    for (size_t facet = 0; facet < count && !has_colors; facet++)
        has_colors = facet_bits(file, facet) != 0;
    // A closed mesh has half as many vertices as triangles.
    if (!index_map_reserve(&stl->shared_corners, count / 2))
        return FAIL_MEMORY(error);
    for (size_t facet = 0; facet < count; facet++) {
        prefetch_corners(stl, MIN_OF(facet + PREFETCHED_FACETS, count - 1));
        if (!read_binary_facet(stl, facet, has_colors))
            return false;
    }
    return true;
}

static bool read_text_corner(Stl *stl, Lines *lines)
{
    double v[3];
    if (!lines_numbers(lines, v, 3, 3, false))
        return false;
    return add_corner(stl, (Vec3){v[0], v[1], v[2]});
}

static bool end_text_facet(Stl *stl, const Lines *lines)
{
    if (stl->facet.vertices.count == 1 || stl->facet.vertices.count == 2)
        return LINES_FAIL(lines, "the facet has under three corners");
    return end_facet(stl, 0) || FAIL_AT(lines->error, "line %zu", lines->line);
}

// Some programs write it as two words, of which this takes the second.
static bool is_end_of_solid(Word word, Lines *lines)
{
    if (word_is(word, "end"))
        return word_is(lines_word(lines), "solid");
    return word_is(word, "endsolid");
}

static bool read_text(Stl *stl)
{
    if (!text_to_utf8(stl->importer->content, &stl->text, stl->importer->error))
        return false;
    Lines lines = lines_start(buffer_view(&stl->text), stl->importer->error);
    bool ended = false;
    for (Word word = lines_any_word(&lines); word.length; word = lines_any_word(&lines)) {
        ended = is_end_of_solid(word, &lines);
        if (ended) {
            lines_rest(&lines);
        } else if (word_is(word, "solid")) {
            stl->solid_name = lines_rest(&lines);
            stl->solid_count++;
        } else if (word_is(word, "vertex")) {
            if (!read_text_corner(stl, &lines))
                return false;
        } else if (word_is(word, "endloop") || word_is(word, "endfacet")) {
            if (!end_text_facet(stl, &lines))
                return false;
        }
    }
    return ended || LINES_FAIL(&lines, "the file is cut short: \"endsolid\" is missing");
}

// Binary files may start with "solid" too, so the next line has to tell.
static bool starts_as_text(Lines lines)
{
    if (!word_starts_with(lines_any_word(&lines), "solid"))
        return false;
    if (!lines_next(&lines))
        return false;
    Word word = lines_any_word(&lines);
    return word_is(word, "facet") || word_is(word, "endsolid") || word_is(word, "color");
}

static bool read_facets(Stl *stl)
{
    ByteView file = stl->importer->content;
    if (file.size == HEADER_BYTES + promised_facets(file) * FACET_BYTES)
        return read_binary(stl);
    Buffer head;
    ByteView probe = {.data = file.data, .size = MIN_OF(file.size, PROBE_BYTES)};
    if (!text_to_utf8(probe, &head, stl->importer->error))
        return false;
    bool is_text = starts_as_text(lines_start(buffer_view(&head), stl->importer->error));
    buffer_free(&head);
    return is_text ? read_text(stl) : read_binary(stl);
}

static bool read_stl(Stl *stl)
{
    if (!LIST_PUSH(stl->importer->scene->materials, importer_plain_material(false)))
        return FAIL_MEMORY(stl->importer->error);
    if (!read_facets(stl))
        return false;
    return importer_add_mesh(stl->importer, &stl->mesh,
                             stl->solid_count == 1 ? stl->solid_name : (Word){0});
}

bool import_stl(const Importer *importer)
{
    Stl stl = {.importer = importer};
    bool ok = read_stl(&stl);
    buffer_free(&stl.text);
    mesh_free(&stl.mesh);
    index_map_free(&stl.shared_corners);
    index_map_free(&stl.color_materials);
    polygon_free(&stl.facet);
    return ok;
}
