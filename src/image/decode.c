// Texture formats. Colour profiles and gamma chunks are ignored, as glTF requires.
#include <spng.h>
#include <stb_image.h>
#include <string.h>
#include <turbojpeg.h>
#include <webp/decode.h>

#include "image/image.h"

static bool starts_with(ByteView bytes, const char *magic)
{
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

// Leaves the size in the image even if it is refused, which is all that measuring needs.
static bool make_room(uint64_t width, uint64_t height, uint32_t format, uint64_t max_pixels,
                      TextureImage *image, Error *error)
{
    *image = (TextureImage){.width = (uint32_t)width, .height = (uint32_t)height};
    return image_check_size(width, height, max_pixels, error) &&
           texture_image_create(image, image->width, image->height, format, error);
}

static bool decode_png(ByteView encoded, uint64_t max_pixels, TextureImage *image, Error *error)
{
    spng_ctx *decoder = spng_ctx_new(0);
    if (!decoder)
        return FAIL_MEMORY(error);
    struct spng_ihdr header;
    int failure = spng_set_png_buffer(decoder, encoded.data, encoded.size);
    if (!failure)
        failure = spng_set_chunk_limits(decoder, 64 * MEBIBYTE, 64 * MEBIBYTE);
    if (!failure)
        failure = spng_get_ihdr(decoder, &header);
    bool is_deep = !failure && header.bit_depth == 16;
    bool ok =
        !failure && make_room(header.width, header.height, is_deep ? TEXELS_SHORTS : TEXELS_BYTES,
                              max_pixels, image, error);
    if (ok)
        failure = spng_decode_image(decoder, image->rgba, texture_image_bytes(image),
                                    is_deep ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8, SPNG_DECODE_TRNS);
    spng_ctx_free(decoder);
    return failure ? FAIL(error, STATUS_INPUT, "damaged PNG: %s", spng_strerror(failure)) : ok;
}

// Print software stores inverted inks, so each colour is its channel times the last.
static void rgba_from_cmyk(TextureImage *image)
{
    for (size_t i = 0; i < (size_t)image->width * image->height; i++) {
        uint8_t *pixel = &image->rgba[4 * i];
        for (int channel = 0; channel < 3; channel++)
            pixel[channel] = (uint8_t)((pixel[channel] * pixel[3] + 127) / 255);
        pixel[3] = 255;
    }
}

// Quirks of cameras and editors that leave every pixel intact. The library's own distinction will
// not do: it calls a cut file a warning, and any error that follows a warning too.
static bool is_harmless(const char *complaint)
{
    static const char *const quirks[] = {"extraneous bytes", "unknown JFIF", "Unknown Adobe",
                                         "Invalid SOS parameters"};
    for (size_t i = 0; i < COUNT_OF(quirks); i++)
        if (strstr(complaint, quirks[i]))
            return true;
    return false;
}

static bool decode_jpeg(ByteView encoded, uint64_t max_pixels, TextureImage *image, Error *error)
{
    tjhandle decoder = tjInitDecompress();
    if (!decoder)
        return FAIL_MEMORY(error);
    int width = 0, height = 0, subsampling = 0, space = 0;
    bool damaged = tjDecompressHeader3(decoder, encoded.data, encoded.size, &width, &height,
                                       &subsampling, &space) != 0 &&
                   !is_harmless(tjGetErrorStr2(decoder));
    bool ok = !damaged &&
              make_room((uint64_t)width, (uint64_t)height, TEXELS_BYTES, max_pixels, image, error);
    bool cmyk = space == TJCS_CMYK || space == TJCS_YCCK;
    // Only the accurate transform gives the same bits on every processor.
    if (ok &&
        tjDecompress2(decoder, encoded.data, encoded.size, image->rgba, width, 0, height,
                      cmyk ? TJPF_CMYK : TJPF_RGBA, TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS) != 0)
        damaged = !is_harmless(tjGetErrorStr2(decoder));
    if (damaged)
        ok = FAIL(error, STATUS_INPUT, "damaged JPEG: %s", tjGetErrorStr2(decoder));
    if (ok && cmyk)
        rgba_from_cmyk(image);
    tjDestroy(decoder);
    return ok;
}

static bool decode_webp(ByteView encoded, uint64_t max_pixels, TextureImage *image, Error *error)
{
    int width, height;
    bool has_header = WebPGetInfo(encoded.data, encoded.size, &width, &height);
    if (has_header &&
        !make_room((uint64_t)width, (uint64_t)height, TEXELS_BYTES, max_pixels, image, error))
        return false;
    return (has_header && WebPDecodeRGBAInto(encoded.data, encoded.size, image->rgba,
                                             (size_t)width * (size_t)height * 4, 4 * width)) ||
           FAIL(error, STATUS_INPUT, "damaged WebP");
}

// TGA has no signature, only a few valid values in its second and third bytes.
static bool is_bmp_or_tga(ByteView bytes)
{
    return starts_with(bytes, "BM") ||
           (bytes.size > 18 && bytes.data[1] <= 1 && (bytes.data[2] & 3) && !(bytes.data[2] & ~11));
}

static bool decode_with_stb(ByteView encoded, uint64_t max_pixels, TextureImage *image,
                            Error *error)
{
    int width, height, size = (int)MIN_OF(encoded.size, INT32_MAX);
    if (!stbi_info_from_memory(encoded.data, size, &width, &height, NULL))
        return FAIL(error, STATUS_INPUT, "damaged BMP or TGA");
    if (!make_room((uint64_t)width, (uint64_t)llabs(height), TEXELS_BYTES, max_pixels, image,
                   error))
        return false;
    uint8_t *pixels = stbi_load_from_memory(encoded.data, size, &width, &height, NULL, 4);
    bool ok = pixels && (uint32_t)width == image->width && (uint32_t)height == image->height;
    if (ok)
        memcpy(image->rgba, pixels, (size_t)image->width * image->height * 4);
    stbi_image_free(pixels);
    return ok || FAIL(error, STATUS_INPUT, "damaged BMP or TGA");
}

static bool decode_linear(ByteView encoded, uint64_t max_pixels, TextureImage *image, Error *error)
{
    FloatImage linear;
    bool ok = image_decode_linear(encoded, max_pixels, &linear, error);
    *image = (TextureImage){.width = linear.width, .height = linear.height};
    if (ok)
        ok = texture_image_create(image, linear.width, linear.height, TEXELS_FLOATS, error);
    for (size_t i = 0; ok && i < (size_t)image->width * image->height; i++)
        for (size_t c = 0; c < 4; c++)
            texture_image_set(image, 4 * i + c, c < 3 ? linear.rgb[3 * i + c] : 1);
    float_image_free(&linear);
    return ok;
}

// OpenEXR's colours are multiplied by their alpha, and those of textures are not.
static bool decode_exr(ByteView encoded, uint64_t max_pixels, TextureImage *image, Error *error)
{
    if (!image_decode_exr(encoded, NULL, max_pixels, image, error))
        return false;
    for (size_t i = 0; i < (size_t)image->width * image->height; i++) {
        float alpha = MIN_OF(image->floats[4 * i + 3], 1);
        for (size_t c = 0; c < 3; c++)
            texture_image_set(image, 4 * i + c, image->floats[4 * i + c] / (alpha > 0 ? alpha : 1));
        texture_image_set(image, 4 * i + 3, alpha);
    }
    return true;
}

static bool decode_any(ByteView encoded, uint64_t max_pixels, TextureImage *image, Error *error)
{
    *image = (TextureImage){0};
    if (starts_with(encoded, "\x89PNG"))
        return decode_png(encoded, max_pixels, image, error);
    if (starts_with(encoded, "\xff\xd8\xff"))
        return decode_jpeg(encoded, max_pixels, image, error);
    if (starts_with(encoded, "RIFF"))
        return decode_webp(encoded, max_pixels, image, error);
    if (starts_with(encoded, "#?") || starts_with(encoded, "PF") || starts_with(encoded, "Pf"))
        return decode_linear(encoded, max_pixels, image, error);
    if (image_is_exr(encoded))
        return decode_exr(encoded, max_pixels, image, error);
    if (is_bmp_or_tga(encoded))
        return decode_with_stb(encoded, max_pixels, image, error);
    return FAIL(error, STATUS_UNSUITABLE, "not a PNG, JPEG, WebP, BMP, TGA, HDR, PFM or EXR image");
}

bool image_decode(ByteView encoded, uint64_t max_pixels, TextureImage *image, Error *error)
{
    bool ok = decode_any(encoded, max_pixels, image, error);
    if (!ok)
        texture_image_free(image);
    return ok;
}

uint64_t image_measure(ByteView encoded)
{
    TextureImage image;
    Error refusal;
    decode_any(encoded, 0, &image, &refusal);
    return (uint64_t)image.width * image.height;
}
