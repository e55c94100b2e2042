#include <math.h>

#include "import/ply/ply.h"

static bool read_type(Lines *lines, Word word, PlyType *type)
{
    static const struct {
        const char *name, *other_name;
        PlyType type;
    } types[] = {{"char", "int8", {1, true, false}},    {"uchar", "uint8", {1, false, false}},
                 {"short", "int16", {2, true, false}},  {"ushort", "uint16", {2, false, false}},
                 {"int", "int32", {4, true, false}},    {"uint", "uint32", {4, false, false}},
                 {"float", "float32", {4, true, true}}, {"double", "float64", {8, true, true}}};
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
    static const char *const names[PLY_ROLE_COUNT][4] = {[PLY_X] = {"x"},
                                                         {"y"},
                                                         {"z"},
                                                         {"nx", "normal_x"},
                                                         {"ny", "normal_y"},
                                                         {"nz", "normal_z"},
                                                         {"u", "s", "texture_u", "texture_s"},
                                                         {"v", "t", "texture_v", "texture_t"},
                                                         {"red", "r", "diffuse_red"},
                                                         {"green", "g", "diffuse_green"},
                                                         {"blue", "b", "diffuse_blue"},
                                                         {"vertex_indices", "vertex_index"},
                                                         {"texcoord"}};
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
    if ((is_list && !read_type(lines, lines_word(lines), &property.length_type)) ||
        !read_type(lines, is_list ? lines_word(lines) : word, &property.type))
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

bool ply_read_header(PlyFile *file)
{
    Lines *lines = &file->lines;
    file->start = lines->at;
    if (!word_is(lines_any_word(lines), "ply"))
        return LINES_FAIL(lines, "not a PLY file, which starts with \"ply\"");
    const char *first_ending = lines->at;
    while (lines_next(lines)) {
        Word word = lines_word(lines);
        if (word_is(word, "end_header")) {
            lines_next(lines);
            // After a lone carriage return, a line feed is the first byte of the data.
            bool lone_returns = first_ending[0] == '\r' && first_ending[1] != '\n';
            lines->at -=
                file->binary && lone_returns && lines->at[-1] == '\n' && lines->at[-2] == '\r';
            return true;
        }
        if (word_is(word, "comment") && word_is(lines_word(lines), "texturefile"))
            file->texture_name = lines_rest(lines);
        bool ok = word_is(word, "format")    ? read_format(file)
                  : word_is(word, "element") ? read_element(file)
                                             : !word_is(word, "property") || read_property(file);
        if (!ok)
            return false;
    }
    return LINES_FAIL(lines, "the file ends within its header");
}

void ply_locate(const PlyFile *file)
{
    if (file->binary)
        error_locate(file->lines.error, "byte %td", file->lines.at - file->start);
    else
        error_locate(file->lines.error, "line %zu", file->lines.line);
}

bool ply_read_value(PlyFile *file, PlyType type, double *value)
{
    Lines *lines = &file->lines;
    Word word = file->binary ? (Word){lines->at, type.bytes} : lines_any_word(lines);
    if (!word.length || (size_t)(lines->end - word.text) < word.length)
        return PLY_FAIL(file, "the file is cut short");
    if (!file->binary)
        return word_to_number(word, value) || lines_finite(lines, word, value);
    lines->at += type.bytes;
    uint64_t bits = 0;
    for (size_t i = 0; i < type.bytes; i++)
        bits = bits << 8 | (uint8_t)word.text[file->big_endian ? i : type.bytes - 1 - i];
    if (type.bytes == 8) {
        memcpy(value, &bits, sizeof *value);
    } else if (type.is_float) {
        float single;
        memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
        *value = single;
    } else {
        uint64_t range = UINT64_C(1) << 8 * type.bytes;
        *value = (double)bits - (type.is_signed && bits >= range / 2 ? (double)range : 0);
    }
    return true;
}
