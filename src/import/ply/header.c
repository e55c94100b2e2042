// A PLY file's header.
#include "import/ply/ply.h"

static bool read_type(Lines *lines, Word word, PlyType *type)
{
    static const struct {
        const char *name, *other_name;
        PlyType type;
    } types[] = {{.name = "char", .other_name = "int8", .type = {.bytes = 1, .is_signed = true}},
                 {.name = "uchar", .other_name = "uint8", .type = {.bytes = 1}},
                 {.name = "short", .other_name = "int16", .type = {.bytes = 2, .is_signed = true}},
                 {.name = "ushort", .other_name = "uint16", .type = {.bytes = 2}},
                 {.name = "int", .other_name = "int32", .type = {.bytes = 4, .is_signed = true}},
                 {.name = "uint", .other_name = "uint32", .type = {.bytes = 4}},
                 {.name = "float",
                  .other_name = "float32",
                  .type = {.bytes = 4, .is_signed = true, .is_float = true}},
                 {.name = "double",
                  .other_name = "float64",
                  .type = {.bytes = 8, .is_signed = true, .is_float = true}}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (word_is(word, types[i].name) || word_is(word, types[i].other_name)) {
            *type = types[i].type;
            return true;
        }
    }
    return LINES_FAIL(lines, "\"%.*s\" is not one of PLY's types", WORD_TEXT(word));
}

static PlyRole role_of(Word name, bool is_list)
{
    static const char *const names[PLY_ROLE_COUNT][4] = {
        [PLY_X] = {"x"},
        [PLY_Y] = {"y"},
        [PLY_Z] = {"z"},
        [PLY_NX] = {"nx", "normal_x"},
        [PLY_NY] = {"ny", "normal_y"},
        [PLY_NZ] = {"nz", "normal_z"},
        [PLY_U] = {"u", "s", "texture_u", "texture_s"},
        [PLY_V] = {"v", "t", "texture_v", "texture_t"},
        [PLY_RED] = {"red", "r", "diffuse_red"},
        [PLY_GREEN] = {"green", "g", "diffuse_green"},
        [PLY_BLUE] = {"blue", "b", "diffuse_blue"},
        [PLY_TEXTURE] = {"texnumber"},
        [PLY_INDICES] = {"vertex_indices", "vertex_index"},
        [PLY_CORNER_UVS] = {"texcoord"}};
    for (PlyRole role = PLY_X; role < PLY_ROLE_COUNT; role++)
        for (size_t i = 0; i < 4 && names[role][i]; i++)
            if (word_is(name, names[role][i]) && is_list == (role >= PLY_INDICES))
                return role;
    return PLY_IGNORED;
}

static bool read_property(PlyFile *file)
{
    Lines *lines = &file->lines;
    if (!file->elements.count)
        return LINES_FAIL(lines, "a property comes before any element");
    PlyElement *element = &file->elements.items[file->elements.count - 1];
    PlyProperty property = {0};
    Word word = lines_word(lines);
    bool is_list = word_is(word, "list");
    if (is_list) {
        if (!read_type(lines, lines_word(lines), &property.length_type))
            return false;
        word = lines_word(lines);
    }
    if (!read_type(lines, word, &property.type))
        return false;
    property.role = role_of(lines_word(lines), is_list);
    element->roles |= 1U << property.role;
    element->property_count++;
    return LIST_PUSH(file->properties, property) || FAIL_MEMORY(lines->error);
}

static bool read_element(PlyFile *file)
{
    Lines *lines = &file->lines;
    PlyElement element = {.name = lines_word(lines), .first_property = file->properties.count};
    double count;
    if (!lines_finite(lines, lines_word(lines), &count))
        return false;
    if (count < 0 || count >= 0x1p48 || count != floor(count))
        return LINES_FAIL(lines, "expected a count");
    element.count = (uint64_t)count;
    return LIST_PUSH(file->elements, element) || FAIL_MEMORY(lines->error);
}

static bool read_format(PlyFile *file)
{
    Word word = lines_word(&file->lines);
    file->big_endian = word_is(word, "binary_big_endian");
    file->binary = file->big_endian || word_is(word, "binary_little_endian");
    return file->binary || word_is(word, "ascii") ||
           LINES_FAIL(&file->lines, "\"%.*s\" is not one of PLY's formats", WORD_TEXT(word));
}

static bool read_statement(PlyFile *file, Word key)
{
    if (word_is(key, "format"))
        return read_format(file);
    if (word_is(key, "element"))
        return read_element(file);
    if (word_is(key, "property"))
        return read_property(file);
    if (word_is(key, "comment")) {
        Word subject = lines_word(&file->lines);
        if (word_is(subject, "texturefile"))
            return LIST_PUSH(file->texture_names, lines_rest(&file->lines)) ||
                   FAIL_MEMORY(file->lines.error);
    }
    return true;
}

// Where lines end with a lone carriage return, a line feed after it is the first byte of the data.
static void start_data(PlyFile *file, const char *first_ending)
{
    Lines *lines = &file->lines;
    lines_next(lines);
    bool lone_returns = first_ending[0] == '\r' && first_ending[1] != '\n';
    if (file->binary && lone_returns && lines->at[-1] == '\n' && lines->at[-2] == '\r')
        lines->at--;
}

bool ply_read_header(PlyFile *file)
{
    Lines *lines = &file->lines;
    file->start = lines->at;
    if (!word_is(lines_any_word(lines), "ply"))
        return LINES_FAIL(lines, "not a PLY file, which starts with \"ply\"");
    const char *first_ending = lines->at;
    while (lines_next(lines)) {
        Word key = lines_word(lines);
        if (word_is(key, "end_header")) {
            start_data(file, first_ending);
            return true;
        }
        if (!read_statement(file, key))
            return false;
    }
    return LINES_FAIL(lines, "the file ends within its header");
}
