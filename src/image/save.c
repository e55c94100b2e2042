#include "image/save.h"

#include <stb_image_write.h>

#include "base/file.h"
#include "image/save_png.h"

#define JPEG_QUALITY 95

typedef enum {
    FORMAT_PNG,
    FORMAT_JPEG,
    FORMAT_BMP,
    FORMAT_TGA,
    FORMAT_HDR,
    FORMAT_PFM,
    FORMAT_EXR
} Format;

static const struct {
    const char *extension;
    Format format;
} formats[] = {{"png", FORMAT_PNG}, {"jpg", FORMAT_JPEG}, {"jpeg", FORMAT_JPEG},
               {"bmp", FORMAT_BMP}, {"tga", FORMAT_TGA},  {"hdr", FORMAT_HDR},
               {"pfm", FORMAT_PFM}, {"exr", FORMAT_EXR}};

static bool find_format(const char *path, uint32_t width, uint32_t height, Format *format,
                        Error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (!path_has_extension(path, formats[i].extension))
            continue;
        *format = formats[i].format;
        // stb_image_write counts bytes in an int, and two of its formats have 16-bit sizes.
        bool fits = (uint64_t)width * height < INT32_MAX / 6 && MAX_OF(width, height) <= UINT16_MAX;
        return fits || *format >= FORMAT_PFM ||
               FAIL(error, STATUS_USAGE, "%s: %ux%u is too large for this format; use .exr or .pfm",
                    path, width, height);
    }
    return FAIL(error, STATUS_USAGE,
                "%s: unknown image format; use .png, .jpg, .bmp, .tga, .exr, .hdr, .pfm or .film, "
                "or for frames .mp4 or .webm",
                path);
}

bool image_check_format(const char *path, uint32_t width, uint32_t height, Error *error)
{
    Format format;
    return find_format(path, width, height, &format, error);
}

bool image_format_has_alpha(const char *path)
{
    return path_has_extension(path, "png") || path_has_extension(path, "tga") ||
           path_has_extension(path, "exr");
}

static void collect(void *buffer, void *bytes, int size)
{
    buffer_append(buffer, bytes, (size_t)size);
}

static void encode_pfm(const FloatImage *image, Buffer *encoded)
{
    size_t row_bytes = (size_t)image->width * 3 * sizeof(float);
    buffer_printf(encoded, "PF\n%u %u\n-1.0\n", image->width, image->height);
    if (!memory_reserve(&encoded->data, &encoded->capacity,
                        encoded->size + row_bytes * image->height + 1, 1))
        encoded->failed = true;
    for (size_t y = image->height; y-- > 0;)
        buffer_append(encoded, float_image_pixel(image, 0, y), row_bytes);
}

static bool encode_linear(Format format, const Picture *picture, ColorSpace space, Buffer *encoded,
                          Error *error)
{
    FloatImage joined = {0};
    if ((picture->stereo || space != SPACE_REC709) && !picture_to_linear(picture, &joined, error))
        return false;
    color_space_convert(space, joined.rgb, (size_t)joined.width * joined.height);
    const FloatImage *image = joined.rgb ? &joined : &picture->eyes[0];
    if (format == FORMAT_PFM)
        encode_pfm(image, encoded);
    else
        encoded->failed |= !stbi_write_hdr_to_func(collect, encoded, (int)image->width,
                                                   (int)image->height, 3, image->rgb);
    float_image_free(&joined);
    return true;
}

static bool write_with_stb(Format format, const DisplayImage *image, Buffer *encoded)
{
    int width = (int)image->width, height = (int)image->height, channels = (int)image->channels;
    if (format == FORMAT_BMP)
        return stbi_write_bmp_to_func(collect, encoded, width, height, channels, image->values);
    if (format == FORMAT_TGA)
        return stbi_write_tga_to_func(collect, encoded, width, height, channels, image->values);
    return stbi_write_jpg_to_func(collect, encoded, width, height, channels, image->values,
                                  JPEG_QUALITY);
}

static bool encode_display(Format format, const Picture *picture, const ImageStyle *style,
                           const ImageExtras *extras, Buffer *encoded, Error *error)
{
    DisplayImage image, wanted = {.channels = format == FORMAT_PNG || format == FORMAT_TGA ? 4 : 3,
                                  .is_deep = format == FORMAT_PNG && style->is_deep};
    bool ok = display_image_create(&image, wanted, picture, style, extras, error);
    if (ok && format == FORMAT_PNG)
        image_encode_png(&image, display_is_srgb(style), encoded);
    else if (ok && !write_with_stb(format, &image, encoded))
        encoded->failed = true;
    free(image.values);
    return ok;
}

bool image_save(const char *path, const Picture *picture, const ImageStyle *style,
                const ImageExtras *extras, Error *error)
{
    static const ImageExtras none;
    extras = extras ? extras : &none;
    Format format;
    if (!find_format(path, picture->eyes[0].width * stereo_columns(picture->stereo),
                     picture->eyes[0].height * stereo_rows(picture->stereo), &format, error))
        return false;
    if (format == FORMAT_EXR)
        return image_save_exr(path, picture, style, extras, error);
    Buffer encoded = {0};
    bool ok = format == FORMAT_PFM || format == FORMAT_HDR
                  ? encode_linear(format, picture, style->space, &encoded, error)
                  : encode_display(format, picture, style, extras, &encoded, error);
    if (ok && encoded.failed)
        ok = FAIL_MEMORY(error);
    ok = ok ? file_write_atomic(path, buffer_view(&encoded), error) : FAIL_AT(error, "%s", path);
    buffer_free(&encoded);
    return ok;
}
