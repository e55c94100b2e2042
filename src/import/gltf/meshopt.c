// EXT_meshopt_compression, through meshoptimizer, which only asserts what is checked here.
#include "import/gltf/gltf.h"

#ifdef TESSERA_HAS_MESHOPT
#include <meshoptimizer.h>

// No mode of the codec packs better than this.
#define GREATEST_RATIO 1024

static bool apply_filter(const Field *packing, void *data, size_t count, size_t stride)
{
    Field field = field_member(packing, "filter");
    const char *filter = field_as_string(&field, "NONE");
    if (strcmp(filter, "OCTAHEDRAL") == 0 && (stride == 4 || stride == 8))
        meshopt_decodeFilterOct(data, count, stride);
    else if (strcmp(filter, "QUATERNION") == 0 && stride == 8)
        meshopt_decodeFilterQuat(data, count, stride);
    else if (strcmp(filter, "EXPONENTIAL") == 0 && stride % 4 == 0)
        meshopt_decodeFilterExp(data, count, stride);
    else if (strcmp(filter, "NONE") != 0)
        field_report(&field, "is not a filter for a byteStride of %zu", stride);
    return field_ok(packing);
}

bool gltf_unpack_meshopt(Gltf *gltf, const Field *packing, ByteView packed, Buffer *unpacked)
{
    const char *mode = field_string(packing, "mode", "");
    size_t count = field_whole(packing, "count", 0), stride = field_whole(packing, "byteStride", 0);
    bool attributes = strcmp(mode, "ATTRIBUTES") == 0, triangles = strcmp(mode, "TRIANGLES") == 0;
    if (!attributes && !triangles && strcmp(mode, "INDICES") != 0)
        return FIELD_FAIL(packing, "its mode must be ATTRIBUTES, TRIANGLES or INDICES");
    if ((attributes ? !stride || stride % 4 || stride > 256 : stride != 2 && stride != 4) ||
        (triangles && count % 3))
        return FIELD_FAIL(packing, "its byteStride and count do not suit its mode");
    if (count * stride / GREATEST_RATIO > packed.size)
        return FIELD_FAIL(packing, "%zu bytes cannot hold %zu elements", packed.size, count);
    if (!gltf_check_limit(gltf, packing, LIMIT_FILE_BYTES, gltf->unpacked_bytes += count * stride))
        return false;
    if (!memory_reserve(&unpacked->data, &unpacked->capacity, count * stride + 1, 1))
        return FIELD_FAIL_MEMORY(packing);
    unpacked->size = count * stride;
    int failure = (attributes  ? meshopt_decodeVertexBuffer
                   : triangles ? meshopt_decodeIndexBuffer
                               : meshopt_decodeIndexSequence)(unpacked->data, count, stride,
                                                              packed.data, packed.size);
    return failure ? FIELD_FAIL(packing, "the compressed data is damaged")
                   : apply_filter(packing, unpacked->data, count, stride);
}
#endif
