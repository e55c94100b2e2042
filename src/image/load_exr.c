// OpenEXR input. The library's core keeps 32-bit floats, but cannot read every compression; its
// older interface reads the rest, as 16-bit ones.
#include <ImfCRgbaFile.h>
#include <openexr.h>
#include <string.h>

#include "image/chromaticities.h"
#include "image/image.h"

typedef struct {
    ByteView bytes;
    Error *error;
} Source;

static void keep_complaint(exr_const_context_t file, exr_result_t code, const char *message)
{
    (void)code;
    void *source = NULL;
    if (exr_get_user_data(file, &source) == EXR_ERR_SUCCESS && source)
        error_set(((Source *)source)->error, STATUS_INPUT, "damaged OpenEXR image: %s", message);
}

static int64_t read_source(exr_const_context_t file, void *source, void *destination, uint64_t size,
                           uint64_t offset, exr_stream_error_func_ptr_t complain)
{
    (void)file;
    (void)complain;
    ByteView bytes = ((const Source *)source)->bytes;
    if (offset >= bytes.size)
        return 0;
    size = MIN_OF(size, bytes.size - offset);
    memcpy(destination, bytes.data + offset, size);
    return (int64_t)size;
}

static int64_t measure_source(exr_const_context_t file, void *source)
{
    (void)file;
    return (int64_t)((const Source *)source)->bytes.size;
}

static float *texel_at(const TextureImage *image, size_t x, size_t y)
{
    return &image->floats[4 * (y * image->width + x)];
}

// The place of a channel in a pixel, or -1. A layer's name may come first.
static int channel_place(const char *name)
{
    const char *last = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    static const char *const names[4] = {"R", "G", "B", "A"};
    for (int place = 0; place < 4; place++)
        if (strcmp(last, names[place]) == 0)
            return place;
    return -1;
}

static bool core_can_read(exr_const_context_t file)
{
    const exr_attr_chlist_t *channels;
    exr_compression_t compression;
    exr_storage_t storage;
    if (exr_get_channels(file, 0, &channels) || exr_get_compression(file, 0, &compression) ||
        exr_get_storage(file, 0, &storage))
        return false;
    unsigned found = 0;
    for (int i = 0; i < channels->num_channels; i++) {
        const exr_attr_chlist_entry_t *channel = &channels->entries[i];
        if (channel->x_sampling != 1 || channel->y_sampling != 1)
            return false;
        int place = channel_place(channel->name.str);
        found |= place >= 0 ? 1U << place : 0;
    }
    return (found & 7) == 7 && compression <= EXR_COMPRESSION_PXR24 && storage <= EXR_STORAGE_TILED;
}

// Of several layers, the one without a name wins, and else the first.
static bool read_chunk(exr_const_context_t file, const exr_chunk_info_t *chunk, size_t x, size_t y,
                       TextureImage *image)
{
    if (x + (size_t)chunk->width > image->width || y + (size_t)chunk->height > image->height)
        return false;
    exr_decode_pipeline_t decoder = {0};
    bool ok = !exr_decoding_initialize(file, 0, chunk, &decoder);
    exr_coding_channel_info_t *chosen[4] = {0};
    for (int i = 0; ok && i < decoder.channel_count; i++) {
        int place = channel_place(decoder.channels[i].channel_name);
        if (place >= 0 && (!chosen[place] || !decoder.channels[i].channel_name[1]))
            chosen[place] = &decoder.channels[i];
    }
    for (int place = 0; place < 4 && chosen[place]; place++) {
        chosen[place]->decode_to_ptr = (uint8_t *)(texel_at(image, x, y) + place);
        chosen[place]->user_data_type = EXR_PIXEL_FLOAT;
        chosen[place]->user_bytes_per_element = sizeof(float);
        chosen[place]->user_pixel_stride = 4 * sizeof(float);
        chosen[place]->user_line_stride = (int32_t)(4 * sizeof(float) * image->width);
    }
    if (ok)
        ok = !exr_decoding_choose_default_routines(file, 0, &decoder);
    if (ok)
        ok = !exr_decoding_run(file, 0, &decoder);
    exr_decoding_destroy(file, &decoder);
    return ok;
}

static bool read_with_core(exr_const_context_t file, const exr_attr_box2i_t *window,
                           TextureImage *image)
{
    exr_storage_t storage;
    if (exr_get_storage(file, 0, &storage))
        return false;
    bool tiled = storage == EXR_STORAGE_TILED;
    int32_t step_x = (int32_t)image->width, step_y = 0;
    exr_result_t fault = tiled ? exr_get_tile_sizes(file, 0, 0, 0, &step_x, &step_y)
                               : exr_get_scanlines_per_chunk(file, 0, &step_y);
    if (fault || step_x <= 0 || step_y <= 0)
        return false;
    for (int64_t y = 0; y < image->height; y += step_y) {
        for (int64_t x = 0; x < image->width; x += step_x) {
            exr_chunk_info_t chunk;
            if (tiled)
                fault = exr_read_tile_chunk_info(file, 0, (int)(x / step_x), (int)(y / step_y), 0,
                                                 0, &chunk);
            else
                fault = exr_read_scanline_chunk_info(file, 0, (int)(window->min.y + y), &chunk);
            if (fault || !read_chunk(file, &chunk, (size_t)x, (size_t)y, image))
                return false;
        }
    }
    return true;
}

static bool read_as_halves(const char *path, const exr_attr_box2i_t *window, TextureImage *image,
                           Error *error)
{
    const float largest_half = 65504;
    if (!path)
        return FAIL(error, STATUS_UNSUITABLE,
                    "an OpenEXR texture needs R, G and B, and a compression other than B44 or DWA");
    ImfRgba *row = NEW_ARRAY(ImfRgba, image->width);
    if (!row)
        return FAIL_MEMORY(error);
    ImfInputFile *file = ImfOpenInputFile(path);
    if (file && !(ImfInputChannels(file) & (IMF_WRITE_RGB | IMF_WRITE_Y))) {
        ImfCloseInputFile(file);
        free(row);
        return FAIL(error, STATUS_INPUT, "it has no R, G, B or Y channel");
    }
    bool ok = file && ImfInputSetFrameBuffer(file, row - window->min.x, 1, 0);
    for (uint32_t y = 0; ok && y < image->height; y++) {
        ok = ImfInputReadPixels(file, window->min.y + (int)y, window->min.y + (int)y);
        for (size_t x = 0; x < image->width; x++) {
            const ImfHalf halves[4] = {row[x].r, row[x].g, row[x].b, row[x].a};
            for (int c = 0; c < 4; c++)
                texel_at(image, x, y)[c] = MIN_OF(largest_half, ImfHalfToFloat(halves[c]));
        }
    }
    if (!ok)
        error_set(error, STATUS_INPUT, "damaged OpenEXR image: %s", ImfErrorMessage());
    if (file)
        ImfCloseInputFile(file);
    free(row);
    return ok;
}

static bool check_window(const exr_attr_box2i_t *window, uint64_t max_pixels, TextureImage *image,
                         Error *error)
{
    uint64_t width = (uint64_t)((int64_t)window->max.x - window->min.x + 1);
    uint64_t height = (uint64_t)((int64_t)window->max.y - window->min.y + 1);
    *image = (TextureImage){.width = (uint32_t)width, .height = (uint32_t)height};
    return image_check_size(width, height, max_pixels, error);
}

static bool read_data_window(exr_const_context_t file, const char *path,
                             const exr_attr_box2i_t *window, TextureImage *image, Error *error)
{
    if (!texture_image_create(image, image->width, image->height, TEXELS_FLOATS, error))
        return false;
    for (size_t i = 0; i < (size_t)image->width * image->height; i++)
        image->floats[4 * i + 3] = 1;
    return core_can_read(file) ? read_with_core(file, window, image)
                               : read_as_halves(path, window, image, error);
}

// The picture is the display window. It is black where the data do not reach.
static bool fill_display_window(const TextureImage *data, const exr_attr_box2i_t *data_window,
                                const exr_attr_box2i_t *display, TextureImage *image, Error *error)
{
    if (!texture_image_create(image, image->width, image->height, TEXELS_FLOATS, error))
        return false;
    for (int64_t y = 0; y < data->height; y++) {
        for (int64_t x = 0; x < data->width; x++) {
            int64_t column = x + data_window->min.x - display->min.x;
            int64_t row = y + data_window->min.y - display->min.y;
            if (column >= 0 && column < image->width && row >= 0 && row < image->height)
                memcpy(texel_at(image, (size_t)column, (size_t)row),
                       texel_at(data, (size_t)x, (size_t)y), 4 * sizeof(float));
        }
    }
    return true;
}

static bool convert_colors(exr_const_context_t file, TextureImage *image, Error *error)
{
    const exr_attribute_t *attribute;
    if (exr_get_attribute_by_name(file, 0, "chromaticities", &attribute) ||
        attribute->type != EXR_ATTR_CHROMATICITIES)
        return true;
    const exr_attr_chromaticities_t *given = attribute->chromaticities;
    Chromaticities space = {.red = {given->red_x, given->red_y},
                            .green = {given->green_x, given->green_y},
                            .blue = {given->blue_x, given->blue_y},
                            .white = {given->white_x, given->white_y}};
    Transform to_rec709;
    if (!chromaticities_to_rec709(&space, &to_rec709))
        return FAIL(error, STATUS_INPUT, "its chromaticities describe no colour space");
    for (size_t i = 0; i < (size_t)image->width * image->height; i++) {
        float *texel = &image->floats[4 * i];
        vec3_store(texel, transform_vector(&to_rec709, vec3_load(texel)));
    }
    return true;
}

static bool read_image(exr_const_context_t file, const char *path, uint64_t max_pixels,
                       TextureImage *image, Error *error)
{
    exr_attr_box2i_t window, display;
    if (exr_get_data_window(file, 0, &window) || exr_get_display_window(file, 0, &display))
        return false;
    if (!check_window(&display, max_pixels, image, error))
        return false;
    TextureImage data;
    bool ok = check_window(&window, max_pixels, &data, error);
    if (ok)
        ok = read_data_window(file, path, &window, &data, error);
    if (ok && memcmp(&window, &display, sizeof window) == 0) {
        *image = data;
        data = (TextureImage){0};
    } else if (ok) {
        ok = fill_display_window(&data, &window, &display, image, error);
    }
    texture_image_free(&data);
    return ok && convert_colors(file, image, error);
}

bool image_is_exr(ByteView encoded)
{
    return encoded.size >= 4 && memcmp(encoded.data, "v/1\x01", 4) == 0;
}

bool image_decode_exr(ByteView encoded, const char *path, uint64_t max_pixels, TextureImage *image,
                      Error *error)
{
    Source source = {.bytes = encoded, .error = error};
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.error_handler_fn = keep_complaint;
    setup.read_fn = read_source;
    setup.size_fn = measure_source;
    setup.user_data = &source;
    error_set(error, STATUS_INPUT, "damaged OpenEXR image");
    *image = (TextureImage){0};
    exr_context_t file = NULL;
    bool ok = !exr_start_read(&file, "image", &setup);
    if (ok)
        ok = read_image(file, path, max_pixels, image, error);
    exr_finish(&file);
    if (!ok) {
        free(image->floats);
        image->floats = NULL;
    }
    return ok;
}
