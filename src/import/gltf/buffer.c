// URIs, buffers and buffer views.
#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "import/gltf/gltf.h"

static bool decode_percents(const char *text, Buffer *content, Error *error)
{
    buffer_append(content, "", 0);
    for (const char *at = text; *at; at++) {
        char byte = *at;
        if (at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            const char digits[3] = {at[1], at[2], 0};
            byte = (char)strtol(digits, NULL, 16);
            at += 2;
        }
        buffer_append(content, &byte, 1);
    }
    return !content->failed || FAIL_MEMORY(error);
}

static bool read_data_uri(const char *uri, Buffer *content, Error *error)
{
    const char *comma = strchr(uri, ',');
    if (!comma)
        return FAIL(error, STATUS_INPUT, "the data URI has no comma");
    bool base64 = comma - uri >= 7 && strncasecmp(comma - 7, ";base64", 7) == 0;
    return base64 ? text_decode_base64(comma + 1, content, error)
                  : decode_percents(comma + 1, content, error);
}

static bool read_file_uri(const Gltf *gltf, const char *uri, Buffer *content, Error *error)
{
    const Importer *importer = gltf->importer;
    if (word_starts_with(word_from(uri), "file://"))
        uri += strlen("file://");
    Buffer name = {0};
    bool ok = decode_percents(uri, &name, error);
    if (ok)
        ok = importer_read_external(importer, importer->path, buffer_text(&name), content, NULL,
                                    error);
    // Some exporters write a name's own percent signs as they are.
    Error ignored;
    if (!ok && strchr(uri, '%'))
        ok = importer_read_external(importer, importer->path, uri, content, NULL, &ignored);
    buffer_free(&name);
    return ok;
}

bool gltf_is_data_uri(const char *uri)
{
    return strncasecmp(uri, "data:", 5) == 0;
}

bool gltf_read_uri(const Gltf *gltf, const char *uri, Buffer *content, Error *error)
{
    *content = (Buffer){0};
    bool ok = gltf_is_data_uri(uri) ? read_data_uri(uri, content, error)
                                    : read_file_uri(gltf, uri, content, error);
    if (!ok)
        buffer_free(content);
    return ok;
}

static bool load_buffer(Gltf *gltf, const Field *buffer, GltfBytes *loaded)
{
    Field uri = field_member(buffer, "uri");
    Field length = field_member(buffer, "byteLength");
    const char *text = field_as_string(&uri, NULL);
    uint64_t size = field_as_whole(&length, 0);
    if (!field_require(buffer, "byteLength"))
        return false;
    ByteView found = gltf->binary_chunk;
    if (text) {
        buffer_free(&loaded->owned); // Left by a fault that was deferred.
        Error cause;
        if (!gltf_read_uri(gltf, text, &loaded->owned, &cause))
            return FIELD_FAIL_WITH(&uri, &cause);
        found = buffer_view(&loaded->owned);
    } else if (buffer->index || !found.data) {
        return FIELD_FAIL(&uri, "is missing, and no binary chunk stands in for it");
    }
    if (size > found.size)
        return FIELD_FAIL(&length, "is %" PRIu64 ", but the data is cut short at %zu bytes", size,
                          found.size);
    loaded->bytes = (ByteView){.data = found.data, .size = size};
    return true;
}

static bool stored_bytes(Gltf *gltf, const Field *view, ByteView *bytes)
{
    Field buffer = field_follow_member(view, "buffer", &gltf->buffers);
    uint64_t offset = field_whole(view, "byteOffset", 0);
    uint64_t size = field_whole(view, "byteLength", 0);
    if (!field_require(view, "buffer") || !field_require(view, "byteLength"))
        return false;
    GltfBytes *loaded = &gltf->buffer_bytes[buffer.index];
    if (!loaded->bytes.data && !load_buffer(gltf, &buffer, loaded))
        return false;
    if (offset + size > loaded->bytes.size)
        return FIELD_FAIL(view, "ends at byte %" PRIu64 ", but buffers[%zu] has only %zu",
                          offset + size, buffer.index, loaded->bytes.size);
    *bytes = (ByteView){.data = loaded->bytes.data + offset, .size = size};
    return true;
}

#ifdef TESSERA_HAS_MESHOPT
static bool unpack_view(Gltf *gltf, const Field *packing, Buffer *unpacked)
{
    ByteView packed;
    if (!stored_bytes(gltf, packing, &packed))
        return false;
    if (gltf_unpack_meshopt(gltf, packing, packed, unpacked))
        return true;
    buffer_free(unpacked);
    return false;
}
#endif

bool gltf_view_bytes(Gltf *gltf, const Field *view, ByteView *bytes, size_t *stride)
{
    *stride = field_whole(view, "byteStride", 0);
#ifdef TESSERA_HAS_MESHOPT
    Extension extension;
    const Field *packing = gltf_extension(&extension, view, "EXT_meshopt_compression");
    if (!packing->json)
        packing = gltf_extension(&extension, view, "KHR_meshopt_compression");
    if (packing->json) {
        Buffer *unpacked = &gltf->unpacked_views[view->index].owned;
        if (!unpacked->data && !unpack_view(gltf, packing, unpacked))
            return false;
        *bytes = buffer_view(unpacked);
        return true;
    }
#endif
    return stored_bytes(gltf, view, bytes);
}
