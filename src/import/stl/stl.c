// STL, as text or binary. Its facets are flat, and their order of corners says which way they face.
#include "import/index_map.h"
#include "import/polygon.h"
#include "import/text/lines.h"

#define HEADER_BYTES 84
#define FACET_BYTES 50

typedef struct {
    const Importer *importer;
    Mesh mesh;
    IndexMap shared_corners;
    Polygon facet;
} Stl;

static bool add_corner(Stl *stl, const float position[3])
{
    Vertex vertex = {.position = {position[0], position[1], position[2]}};
    uint32_t key[3], index = (uint32_t)stl->mesh.vertices.count;
    memcpy(key, position, sizeof key);
    return (index_map_find_or_add(&stl->shared_corners, key, &index) &&
            (index < stl->mesh.vertices.count || LIST_PUSH(stl->mesh.vertices, vertex)) &&
            LIST_PUSH(stl->facet.vertices, index)) ||
           FAIL_MEMORY(stl->importer->error);
}

static bool end_facet(Stl *stl)
{
    return polygon_add_to_mesh(&stl->facet, 0, stl->importer->options, &stl->mesh,
                               stl->importer->error);
}

static uint64_t promised_facets(ByteView file)
{
    uint32_t count = 0;
    if (file.size >= HEADER_BYTES)
        memcpy(&count, file.data + HEADER_BYTES - sizeof count, sizeof count);
    return count;
}

static bool read_binary(Stl *stl)
{
    ByteView file = stl->importer->content;
    Error *error = stl->importer->error;
    if (file.size < HEADER_BYTES)
        return FAIL(error, STATUS_INPUT, "byte %zu: the file ends within its header", file.size);
    uint64_t count = promised_facets(file), present = (file.size - HEADER_BYTES) / FACET_BYTES;
    // Programs that write as they go leave the count at zero.
    count = !count && (file.size - HEADER_BYTES) % FACET_BYTES == 0 ? present : count;
    if (count > present)
        return FAIL(error, STATUS_INPUT,
                    "byte %zu: the file is cut short; its header promises %llu facets", file.size,
                    (unsigned long long)count);
    if (!import_check_limit(stl->importer->options, LIMIT_TRIANGLES, count, error))
        return FAIL_AT(error, "byte 80");
    for (size_t facet = 0; facet < count; facet++) {
        float rows[4][3]; // The normal comes first.
        memcpy(rows, file.data + HEADER_BYTES + facet * FACET_BYTES, sizeof rows);
        for (int corner = 1; corner < 4; corner++) {
            if (!isfinite(rows[corner][0]) || !isfinite(rows[corner][1]) ||
                !isfinite(rows[corner][2]))
                return FAIL(error, STATUS_INPUT,
                            "byte %zu: a corner of facet %zu is not a finite number",
                            HEADER_BYTES + facet * FACET_BYTES, facet + 1);
            if (!add_corner(stl, rows[corner]))
                return false;
        }
        if (!end_facet(stl))
            return false;
    }
    return true;
}

static bool read_text(Stl *stl, Lines lines)
{
    bool ended = false;
    for (Word word; (word = lines_any_word(&lines)).length;) {
        bool names = word_is(word, "solid") || word_is(word, "endsolid") ||
                     (word_is(word, "end") && word_is(lines_word(&lines), "solid"));
        ended = names && !word_is(word, "solid");
        if (names) {
            lines_rest(&lines);
        } else if (word_is(word, "vertex")) {
            double v[3];
            if (!lines_numbers(&lines, v, 3, 3, false) ||
                !add_corner(stl, (float[3]){(float)v[0], (float)v[1], (float)v[2]}))
                return false;
        } else if (word_is(word, "endloop") || word_is(word, "endfacet")) {
            if (stl->facet.vertices.count == 1 || stl->facet.vertices.count == 2)
                return LINES_FAIL(&lines, "the facet has under three corners");
            if (!end_facet(stl))
                return FAIL_AT(lines.error, "line %zu", lines.line);
        }
    }
    return ended || LINES_FAIL(&lines, "the file is cut short: \"endsolid\" is missing");
}

// Binary files may start with "solid" too, so the next line has to tell.
static bool is_text(Lines lines)
{
    Word word = lines_any_word(&lines);
    if (word.length < 5 || !word_is((Word){word.text, 5}, "solid") || !lines_next(&lines))
        return false;
    word = lines_any_word(&lines);
    return word_is(word, "facet") || word_is(word, "endsolid") || word_is(word, "color");
}

bool import_stl(const Importer *importer)
{
    Stl stl = {.importer = importer};
    Buffer text = {0};
    bool fits_binary =
        importer->content.size == HEADER_BYTES + promised_facets(importer->content) * FACET_BYTES;
    bool ok = fits_binary || text_to_utf8(importer->content, &text, importer->error);
    Lines lines =
        lines_start(fits_binary ? importer->content : buffer_view(&text), importer->error);
    ok = ok && (!fits_binary && is_text(lines) ? read_text(&stl, lines) : read_binary(&stl)) &&
         (LIST_PUSH(importer->scene->materials, importer_plain_material(false)) ||
          FAIL_MEMORY(importer->error)) &&
         importer_add_mesh(importer, &stl.mesh);
    buffer_free(&text);
    mesh_free(&stl.mesh);
    index_map_free(&stl.shared_corners);
    polygon_free(&stl.facet);
    return ok;
}
