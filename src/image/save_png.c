#include "image/save_png.h"

#include <libdeflate.h>
#include <spng.h>
#include <zlib.h>

#include "base/thread.h"
#include "image/deflate.h"

static unsigned char *compress_for_stb(const unsigned char *rows, int size, int *stream_size,
                                       int quality)
{
    (void)quality;
    Buffer stream;
    deflate_pixels((ByteView){rows, (size_t)size}, &stream);
    if (stream.failed)
        buffer_free(&stream);
    *stream_size = (int)stream.size;
    return stream.data;
}

// A copy of its own, as the shared library has no such hooks.
#define STBIW_ZLIB_COMPRESS compress_for_stb
#define STBIW_CRC32(bytes, size) libdeflate_crc32(0, bytes, (size_t)(size))
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_image_write.h>
#pragma GCC diagnostic pop

// Trying all five filters on each row takes longer than compressing.
#define AVERAGE_FILTER 3
#define HEADER_BYTES 33 // The signature and the IHDR chunk.

typedef struct {
    Buffer *encoded;
    bool is_srgb;
} Output;

// Both encoders give the whole file at once, and stb_image_write has no colour chunks of its own.
static void write_file(void *context, void *bytes, int size)
{
    // Its length, its type, the perceptual rendering intent, and their CRC.
    static const uint8_t srgb_chunk[] = {0, 0, 0, 1, 's', 'R', 'G', 'B', 0, 0xae, 0xce, 0x1c, 0xe9};
    const Output *output = context;
    buffer_append(output->encoded, bytes, HEADER_BYTES);
    buffer_append(output->encoded, srgb_chunk, output->is_srgb ? sizeof srgb_chunk : 0);
    buffer_append(output->encoded, (uint8_t *)bytes + HEADER_BYTES, (size_t)size - HEADER_BYTES);
}

// stb_image_write has only 8 bits.
static bool write_deep(const DisplayImage *image, Output *output)
{
    struct spng_ihdr header = {.width = image->width,
                               .height = image->height,
                               .bit_depth = 16,
                               .color_type = image->channels == 4 ? SPNG_COLOR_TYPE_TRUECOLOR_ALPHA
                                                                  : SPNG_COLOR_TYPE_TRUECOLOR};
    size_t bytes = sizeof(uint16_t) * image->channels * image->width * image->height;
    spng_ctx *encoder = spng_ctx_new(SPNG_CTX_ENCODER);
    bool ok = encoder && !spng_set_option(encoder, SPNG_ENCODE_TO_BUFFER, 1) &&
              !spng_set_option(encoder, SPNG_IMG_COMPRESSION_STRATEGY, Z_RLE) &&
              !spng_set_ihdr(encoder, &header) &&
              !spng_encode_image(encoder, image->values, bytes, SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
    int failure = 0;
    void *file = ok ? spng_get_png_buffer(encoder, &bytes, &failure) : NULL;
    ok = file && bytes <= INT32_MAX;
    if (ok)
        write_file(output, file, (int)bytes);
    free(file);
    spng_ctx_free(encoder);
    return ok;
}

static void choose_filter(void)
{
    stbi_write_force_png_filter = AVERAGE_FILTER;
}

void image_encode_png(const DisplayImage *image, bool is_srgb, Buffer *encoded)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_filter);
    Output output = {.encoded = encoded, .is_srgb = is_srgb};
    bool ok = image->is_deep ? write_deep(image, &output)
                             : stbi_write_png_to_func(write_file, &output, (int)image->width,
                                                      (int)image->height, (int)image->channels,
                                                      image->values, 0);
    encoded->failed |= !ok;
}
