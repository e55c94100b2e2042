#include "image/save.h"

#include <stb_image_write.h>

#include "base/file.h"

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
                "%s: unknown image format; use .png, .jpg, .bmp, .tga, .exr, .hdr, .pfm or .film",
                path);
}

bool image_check_format(const char *path, uint32_t width, uint32_t height, Error *error)
{
    Format format;
    return find_format(path, width, height, &format, error);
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

static bool encode_linear(Format format, const Picture *picture, Buffer *encoded, Error *error)
{
    FloatImage joined = {0};
    if (picture->stereo && !picture_to_linear(picture, &joined, error))
        return false;
    const FloatImage *image = picture->stereo ? &joined : &picture->eyes[0];
    if (format == FORMAT_PFM)
        encode_pfm(image, encoded);
    else
        encoded->failed |= !stbi_write_hdr_to_func(collect, encoded, (int)image->width,
                                                   (int)image->height, 3, image->rgb);
    float_image_free(&joined);
    return true;
}

// Eight-bit files hold colours that are not multiplied by their alpha.
static bool display_with_alpha(const Picture *picture, const Picture *alpha,
                               const ToneSettings *tone, ByteImage *display, Error *error)
{
    Picture straight = {.stereo = picture->stereo};
    FloatImage coverage = {0};
    bool ok = picture_to_linear(alpha, &coverage, error);
    for (uint32_t eye = 0; ok && eye < stereo_eye_count(picture->stereo); eye++) {
        const FloatImage *image = &picture->eyes[eye];
        ok = float_image_create(&straight.eyes[eye], image->width, image->height, error);
        for (size_t i = 0; ok && i < (size_t)3 * image->width * image->height; i++)
            straight.eyes[eye].rgb[i] =
                alpha->eyes[eye].rgb[i] > 0 ? image->rgb[i] / alpha->eyes[eye].rgb[i] : 0;
    }
    ok = ok && picture_to_display(&straight, tone, display, error);
    for (size_t i = 0; ok && i < (size_t)display->width * display->height; i++)
        display->rgba[4 * i + 3] =
            (uint8_t)(255 * MAX_OF(coverage.rgb[3 * i], coverage.rgb[3 * i + 1]) + 0.5f);
    picture_free(&straight);
    float_image_free(&coverage);
    return ok;
}

static bool encode_display(Format format, const Picture *picture, const Picture *alpha,
                           const ToneSettings *tone, Buffer *encoded, Error *error)
{
    ByteImage display;
    int channels = alpha && (format == FORMAT_PNG || format == FORMAT_TGA) ? 4 : 3;
    if (!(channels == 4 ? display_with_alpha(picture, alpha, tone, &display, error)
                        : picture_to_display(picture, tone, &display, error)))
        return false;
    uint8_t *pixels = display.rgba;
    for (size_t i = 0; channels == 3 && i < (size_t)display.width * display.height; i++)
        for (size_t c = 0; c < 3; c++)
            pixels[3 * i + c] = pixels[4 * i + c];
    int width = (int)display.width, height = (int)display.height;
    int written = format == FORMAT_PNG
                      ? stbi_write_png_to_func(collect, encoded, width, height, channels, pixels, 0)
                  : format == FORMAT_BMP
                      ? stbi_write_bmp_to_func(collect, encoded, width, height, channels, pixels)
                  : format == FORMAT_TGA
                      ? stbi_write_tga_to_func(collect, encoded, width, height, channels, pixels)
                      : stbi_write_jpg_to_func(collect, encoded, width, height, channels, pixels,
                                               JPEG_QUALITY);
    byte_image_free(&display);
    return written || FAIL_MEMORY(error);
}

bool image_save(const char *path, const Picture *picture, const ToneSettings *tone,
                const ImageExtras *extras, Error *error)
{
    static const ImageExtras none;
    extras = extras ? extras : &none;
    Format format;
    if (!find_format(path, picture->eyes[0].width * stereo_columns(picture->stereo),
                     picture->eyes[0].height * stereo_rows(picture->stereo), &format, error))
        return false;
    Buffer encoded = {0};
    bool ok = format == FORMAT_EXR ? image_encode_exr(picture, extras, &encoded, error)
              : format == FORMAT_PFM || format == FORMAT_HDR
                  ? encode_linear(format, picture, &encoded, error)
                  : encode_display(format, picture, extras->alpha, tone, &encoded, error);
    if (ok && encoded.failed)
        ok = FAIL_MEMORY(error);
    ok = ok ? file_write_atomic(path, buffer_view(&encoded), error) : FAIL_AT(error, "%s", path);
    buffer_free(&encoded);
    return ok;
}
