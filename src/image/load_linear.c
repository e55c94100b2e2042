// Radiance and PFM input. stb_image reads the first too, but takes a cut file for a whole one.
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "image/image.h"

typedef struct {
    const uint8_t *at, *end;
} Cursor;

static size_t bytes_left(const Cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\n\v\f\r");
}

// Reads a size after any spaces, and returns its end. Without one, that is `text`.
static const char *read_size(const char *text, uint64_t *size)
{
    const char *start = skip_spaces(text);
    if (*start == '+')
        start++;
    size_t digits = number_scan_whole(start, strlen(start), size);
    return digits ? start + digits : text;
}

// Keeps as much of the line as fits, without its ending.
static bool read_line(Cursor *cursor, char *line, size_t capacity)
{
    const uint8_t *end = memchr(cursor->at, '\n', bytes_left(cursor));
    if (!end)
        return false;
    size_t length = MIN_OF((size_t)(end - cursor->at), capacity - 1);
    memcpy(line, cursor->at, length);
    if (length && line[length - 1] == '\r')
        length--;
    line[length] = 0;
    cursor->at = end + 1;
    return true;
}

static bool read_run_length_channel(Cursor *cursor, uint8_t *channel, uint32_t width)
{
    for (size_t x = 0; x < width;) {
        if (bytes_left(cursor) < 2)
            return false;
        size_t code = *cursor->at++;
        bool repeats = code > 128;
        size_t count = repeats ? code - 128 : code;
        if (!count || count > width - x || (!repeats && count > bytes_left(cursor)))
            return false;
        for (size_t i = 0; i < count; i++)
            channel[4 * x++] = cursor->at[repeats ? 0 : i];
        cursor->at += repeats ? 1 : count;
    }
    return true;
}

static bool read_radiance_row(Cursor *cursor, uint8_t *rgbe, uint32_t width)
{
    const uint8_t *at = cursor->at;
    if (bytes_left(cursor) >= 4 && at[0] == 2 && at[1] == 2 && at[2] < 128 && width >= 8) {
        cursor->at += 4;
        bool ok = (uint32_t)(at[2] << 8 | at[3]) == width;
        for (int channel = 0; ok && channel < 4; channel++)
            ok = read_run_length_channel(cursor, rgbe + channel, width);
        return ok;
    }
    if (bytes_left(cursor) < (size_t)width * 4)
        return false;
    memcpy(rgbe, at, (size_t)width * 4);
    cursor->at += (size_t)width * 4;
    return true;
}

typedef struct {
    uint64_t size[2];
    bool from_bottom;
    double factors[3]; // By which the pixels have been multiplied since they were radiances.
} RadianceHeader;

// EXPOSURE has one number, and COLORCORR one for each channel. Both may be repeated.
static bool read_factors(const char *text, size_t count, double factors[3])
{
    for (size_t i = 0; i < count; i++) {
        text = skip_spaces(text);
        size_t length = strcspn(text, " \t");
        double factor;
        if (!number_parse(text, length, &factor) || !(factor > 0 && isfinite(factor)))
            return false;
        for (size_t c = 0; c < 3; c++)
            factors[c] *= count == 1 || c == i ? factor : 1;
        text += length;
    }
    return true;
}

static bool read_radiance_header(Cursor *cursor, RadianceHeader *header, Error *error)
{
    uint64_t *size = header->size;
    char line[128] = "";
    do {
        if (!read_line(cursor, line, sizeof line))
            return FAIL(error, STATUS_INPUT, "the file ends within its header");
        if (strncmp(line, "FORMAT=", 7) == 0 && !strstr(line, "rgbe"))
            return FAIL(error, STATUS_INPUT, "header: only RGBE is supported, not %s", line + 7);
        size_t count = strncmp(line, "EXPOSURE=", 9) == 0     ? 1
                       : strncmp(line, "COLORCORR=", 10) == 0 ? 3
                                                              : 0;
        if (count && !read_factors(strchr(line, '=') + 1, count, header->factors))
            return FAIL(error, STATUS_INPUT, "header: expected positive numbers in \"%s\"", line);
    } while (line[0]);
    const char *rest = line;
    if (read_line(cursor, line, sizeof line) && line[0] && line[1] == 'Y')
        rest = read_size(line + 2, &size[1]);
    if (rest == line || strncmp(rest, " +X", 3) != 0)
        return FAIL(error, STATUS_INPUT, "header: expected a size such as \"-Y 512 +X 1024\"");
    read_size(rest + 3, &size[0]);
    header->from_bottom = line[0] == '+';
    return true;
}

static bool check_size(uint64_t width, uint64_t height, uint64_t max_pixels, FloatImage *image,
                       Error *error)
{
    *image = (FloatImage){.width = (uint32_t)width, .height = (uint32_t)height};
    return image_check_size(width, height, max_pixels, error);
}

static bool decode_radiance(Cursor cursor, uint64_t max_pixels, FloatImage *image, Error *error)
{
    RadianceHeader header = {.factors = {1, 1, 1}};
    if (!read_radiance_header(&cursor, &header, error))
        return false;
    if (!check_size(header.size[0], header.size[1], max_pixels, image, error))
        return false;
    if (!float_image_create(image, image->width, image->height, error))
        return false;
    uint8_t *rgbe = memory_zeroed(image->width, 4);
    bool ok = rgbe || FAIL_MEMORY(error);
    for (uint32_t y = 0; ok && y < image->height; y++) {
        if (!read_radiance_row(&cursor, rgbe, image->width))
            ok = FAIL(error, STATUS_INPUT, "row %u of %u is cut short or damaged", y + 1,
                      image->height);
        float *row = float_image_pixel(image, 0, header.from_bottom ? image->height - 1 - y : y);
        for (size_t x = 0; ok && x < image->width; x++)
            for (size_t c = 0; c < 3 && rgbe[4 * x + 3]; c++)
                row[3 * x + c] =
                    (float)(ldexp(rgbe[4 * x + c], rgbe[4 * x + 3] - 136) / header.factors[c]);
    }
    free(rgbe);
    return ok;
}

static bool decode_pfm(Cursor cursor, uint64_t max_pixels, FloatImage *image, Error *error)
{
    size_t channels = cursor.at[1] == 'F' ? 3 : 1;
    uint64_t width, height;
    char header[256] = ""; // With an end, which the file may not have.
    memcpy(header, cursor.at, MIN_OF(bytes_left(&cursor), sizeof header - 1));
    const char *rest = read_size(header + 2, &width);
    rest = skip_spaces(read_size(rest, &height));
    bool little_endian = *rest == '-';
    cursor.at += rest - header;
    char scale[8];
    if (!check_size(width, height, max_pixels, image, error))
        return false;
    if (!read_line(&cursor, scale, sizeof scale) ||
        bytes_left(&cursor) < width * height * channels * 4)
        return FAIL(error, STATUS_INPUT, "the file ends before its last pixel");
    if (!float_image_create(image, (uint32_t)width, (uint32_t)height, error))
        return false;
    for (size_t i = 0; i < width * height * 3; i++) {
        size_t pixel = i / 3;
        uint32_t bits;
        memcpy(&bits, cursor.at + 4 * (channels == 3 ? i : pixel), 4);
        if (!little_endian)
            bits = __builtin_bswap32(bits);
        memcpy(float_image_pixel(image, pixel % width, height - 1 - pixel / width) + i % 3, &bits,
               4);
    }
    return true;
}

bool image_decode_linear(ByteView encoded, uint64_t max_pixels, FloatImage *image, Error *error)
{
    *image = (FloatImage){0};
    Cursor cursor = {.at = encoded.data, .end = encoded.data + encoded.size};
    const char *text = encoded.data && encoded.size >= 2 ? (const char *)encoded.data : "";
    bool ok;
    if (strncmp(text, "#?", 2) == 0)
        ok = decode_radiance(cursor, max_pixels, image, error);
    else if (strncmp(text, "PF", 2) == 0 || strncmp(text, "Pf", 2) == 0)
        ok = decode_pfm(cursor, max_pixels, image, error);
    else
        ok = FAIL(error, STATUS_INPUT, "not a Radiance (.hdr), OpenEXR or PFM image");
    if (!ok) {
        free(image->rgb);
        image->rgb = NULL;
    }
    return ok;
}

static bool load_exr(ByteView encoded, const char *path, uint64_t max_pixels, FloatImage *image,
                     Error *error)
{
    TextureImage rgba;
    if (!image_decode_exr(encoded, path, max_pixels, &rgba, error))
        return false;
    *image = (FloatImage){.width = rgba.width, .height = rgba.height, .rgb = rgba.floats};
    for (size_t i = 0; i < (size_t)rgba.width * rgba.height; i++)
        memmove(&image->rgb[3 * i], &rgba.floats[4 * i], 3 * sizeof(float));
    return true;
}

bool image_load_linear(const char *path, uint64_t max_pixels, FloatImage *image, Error *error)
{
    *image = (FloatImage){0};
    Buffer file;
    if (!file_read(path, &file, error))
        return false;
    bool ok = image_is_exr(buffer_view(&file))
                  ? load_exr(buffer_view(&file), path, max_pixels, image, error)
                  : image_decode_linear(buffer_view(&file), max_pixels, image, error);
    buffer_free(&file);
    return ok || FAIL_AT(error, "%s", path);
}

bool image_is_linear_format(const char *path)
{
    return path_has_extension(path, "hdr") || path_has_extension(path, "pfm") ||
           path_has_extension(path, "exr");
}
