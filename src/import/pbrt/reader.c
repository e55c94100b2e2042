// What all parts of the reader need: failures, warnings, names and files.
#include <stdio.h>
#include <xxhash.h>

#include "base/number.h"
#include "import/gzip.h"
#include "import/pbrt/pbrt.h"

bool pbrt_check(Pbrt *pbrt, bool ok)
{
    if (!ok && !pbrt->statement->has_failed)
        error_locate(pbrt->importer->error, "line %zu", pbrt->statement->line);
    pbrt->statement->has_failed |= !ok;
    return !pbrt->statement->has_failed;
}

bool pbrt_check_memory(Pbrt *pbrt, bool ok)
{
    return !pbrt->statement->has_failed &&
           pbrt_check(pbrt, ok || FAIL_MEMORY(pbrt->importer->error));
}

bool pbrt_check_limit(Pbrt *pbrt, Limit limit, double amount)
{
    const Importer *importer = pbrt->importer;
    return !pbrt->statement->has_failed &&
           pbrt_check(pbrt, import_check_limit(importer->options, limit,
                                               (uint64_t)fmin(amount, 1e18), importer->error));
}

#define FORMAT_INTO(text, format)                                                                  \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    number_vformat(text, sizeof(text), format, arguments);                                         \
    va_end(arguments)

void pbrt_leave_out(Pbrt *pbrt, const char *format, ...)
{
    char feature[300];
    FORMAT_INTO(feature, format);
    importer_leave_out(pbrt->importer, feature);
}

void pbrt_approximate(Pbrt *pbrt, const char *format, ...)
{
    char feature[300];
    FORMAT_INTO(feature, format);
    if (pbrt_find(pbrt, NAME_WARNING, feature) == NO_INDEX &&
        pbrt_define(pbrt, NAME_WARNING, feature, 0))
        importer_warn(pbrt->importer, "approximated: %s", feature);
}

void pbrt_leave_out_type(Pbrt *pbrt, const char *type)
{
    Statement *statement = pbrt->statement;
    pbrt_leave_out(pbrt, "%.*s \"%.80s\"", WORD_TEXT(statement->keyword), type);
    for (size_t i = 0; i < statement->parameters.count; i++)
        statement->parameters.items[i].is_used = true;
}

void pbrt_leave_out_unused(Pbrt *pbrt, const char *type)
{
    const Statement *statement = pbrt->statement;
    for (size_t i = 0; i < statement->parameters.count && !statement->has_failed; i++)
        if (!statement->parameters.items[i].is_used)
            pbrt_leave_out(pbrt, "\"%.80s\" of %.*s \"%.80s\"", statement->parameters.items[i].name,
                           WORD_TEXT(statement->keyword), type);
}

bool pbrt_define(Pbrt *pbrt, NameKind kind, const char *name, size_t index)
{
    return pbrt_check_memory(
        pbrt,
        json_object_set_new_nocheck(pbrt->names[kind], name, json_integer((json_int_t)index)) == 0);
}

uint32_t pbrt_find(const Pbrt *pbrt, NameKind kind, const char *name)
{
    const json_t *index = json_object_get(pbrt->names[kind], name);
    return index ? (uint32_t)json_integer_value(index) : NO_INDEX;
}

uint32_t pbrt_require(Pbrt *pbrt, NameKind kind, const char *name)
{
    static const char *const nouns[NAME_KINDS] = {
        "spectrum texture", "float texture", "material", "medium", "object", "coordinate system"};
    uint32_t index = pbrt_find(pbrt, kind, name);
    if (index == NO_INDEX)
        statement_report(pbrt->statement, "no %s \"%.200s\" has been defined", nouns[kind], name);
    return index;
}

uint32_t pbrt_recall(Pbrt *pbrt, const void *recipe, size_t bytes, size_t fresh)
{
    XXH128_hash_t hash = XXH3_128bits(recipe, bytes);
    const uint32_t key[3] = {(uint32_t)hash.low64, (uint32_t)(hash.low64 >> 32),
                             (uint32_t)hash.high64};
    uint32_t index = (uint32_t)fresh;
    pbrt_check_memory(pbrt, index_map_find_or_add(&pbrt->made, key, &index));
    return index;
}

bool pbrt_read_file(Pbrt *pbrt, const char *name, bool is_optional, Buffer *content)
{
    const Importer *importer = pbrt->importer;
    *content = (Buffer){0};
    if (pbrt->statement->has_failed)
        return false;
    bool ok =
        importer_read_external(importer, importer->path, name, content, NULL, importer->error);
    if (!ok && is_optional && importer->error->status == STATUS_SYSTEM) {
        importer_warn(importer, "%s; it is left out", importer->error->message);
        return true;
    }
    if (ok && gzip_is_packed(buffer_view(content))) {
        Buffer packed = *content;
        *content = (Buffer){0};
        ok = gzip_unpack(buffer_view(&packed), importer->options, content, importer->error) ||
             FAIL_AT(importer->error, "%.300s", name);
        buffer_free(&packed);
    }
    if (ok && !content->size && is_optional)
        ok = FAIL(importer->error, STATUS_INPUT, "%.300s: the file is empty", name);
    if (!ok)
        buffer_free(content);
    return pbrt_check(pbrt, ok);
}
