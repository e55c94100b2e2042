// EXT_ and KHR_meshopt_compression, through meshoptimizer, which only asserts what is checked here.
#include "import/gltf/gltf.h"
#include "import/gltf/meshopt_newer.h"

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
    else if (strcmp(filter, "COLOR") == 0 && (stride == 4 || stride == 8))
        meshopt_newer_decode_colors(data, count, stride);
    else if (strcmp(filter, "NONE") != 0)
        field_report(&field, "is not a filter for a byteStride of %zu", stride);
    return field_ok(packing);
}

typedef int Decoder(void *destination, size_t count, size_t stride, const unsigned char *packed,
                    size_t packed_size);

static int decode_attributes(void *destination, size_t count, size_t stride,
                             const unsigned char *packed, size_t packed_size)
{
    if (packed_size && packed[0] == MESHOPT_NEWER_HEADER)
        return !meshopt_newer_decode_attributes(destination, count, stride,
                                                (ByteView){.data = packed, .size = packed_size});
    return meshopt_decodeVertexBuffer(destination, count, stride, packed, packed_size);
}

// NULL on failure.
static Decoder *choose_decoder(const Field *packing, const char *mode, size_t count, size_t stride)
{
    Decoder *decoder = NULL;
    bool suits = stride == 2 || stride == 4;
    if (strcmp(mode, "ATTRIBUTES") == 0) {
        decoder = decode_attributes;
        suits = stride && stride % 4 == 0 && stride <= 256;
    } else if (strcmp(mode, "TRIANGLES") == 0) {
        decoder = meshopt_decodeIndexBuffer;
        suits = suits && count % 3 == 0;
    } else if (strcmp(mode, "INDICES") == 0) {
        decoder = meshopt_decodeIndexSequence;
    }
    if (!decoder)
        field_report(packing, "its mode must be ATTRIBUTES, TRIANGLES or INDICES");
    else if (!suits)
        field_report(packing, "its byteStride and count do not suit its mode");
    return suits ? decoder : NULL;
}

bool gltf_unpack_meshopt(Gltf *gltf, const Field *packing, ByteView packed, Buffer *unpacked)
{
    const char *mode = field_string(packing, "mode", "");
    size_t count = field_whole(packing, "count", 0);
    size_t stride = field_whole(packing, "byteStride", 0);
    Decoder *decode = choose_decoder(packing, mode, count, stride);
    if (!decode)
        return false;
    size_t size = count * stride;
    if (size / GREATEST_RATIO > packed.size)
        return FIELD_FAIL(packing, "%zu bytes cannot hold %zu elements", packed.size, count);
    gltf->unpacked_bytes += size;
    if (!gltf_check_limit(gltf, packing, LIMIT_FILE_BYTES, gltf->unpacked_bytes))
        return false;
    if (!memory_reserve(&unpacked->data, &unpacked->capacity, size + 1, 1))
        return FIELD_FAIL_MEMORY(packing);
    unpacked->size = size;
    if (decode(unpacked->data, count, stride, packed.data, packed.size) != 0)
        return FIELD_FAIL(packing, "the compressed data is damaged");
    return apply_filter(packing, unpacked->data, count, stride);
}
#endif
