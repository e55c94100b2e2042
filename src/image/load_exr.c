// OpenEXR input. The library's core keeps 32-bit floats, but cannot read every compression; its
// older interface reads the rest, as 16-bit ones.
#include <ImfCRgbaFile.h>
#include <openexr.h>
#include <string.h>

#include "image/image.h"

static void keep_complaint(exr_const_context_t file, exr_result_t code, const char *message)
{
    (void)code;
    void *error = NULL;
    if (exr_get_user_data(file, &error) == EXR_ERR_SUCCESS && error)
        error_set(error, STATUS_INPUT, "damaged OpenEXR image: %s", message);
}

// The place of a channel in a pixel, or -1. A layer's name may come first.
static int channel_place(const char *name)
{
    const char *last = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    static const char *const names[3] = {"R", "G", "B"};
    for (int place = 0; place < 3; place++)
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
    return found == 7 && compression <= EXR_COMPRESSION_PXR24 && storage <= EXR_STORAGE_TILED;
}

// Of several layers, the one without a name wins, and else the first.
static bool read_chunk(exr_const_context_t file, const exr_chunk_info_t *chunk, size_t x, size_t y,
                       FloatImage *image)
{
    if (x + (size_t)chunk->width > image->width || y + (size_t)chunk->height > image->height)
        return false;
    exr_decode_pipeline_t decoder = {0};
    bool ok = !exr_decoding_initialize(file, 0, chunk, &decoder);
    exr_coding_channel_info_t *chosen[3] = {0};
    for (int i = 0; ok && i < decoder.channel_count; i++) {
        int place = channel_place(decoder.channels[i].channel_name);
        if (place >= 0 && (!chosen[place] || !decoder.channels[i].channel_name[1]))
            chosen[place] = &decoder.channels[i];
    }
    for (int place = 0; place < 3 && chosen[place]; place++) {
        chosen[place]->decode_to_ptr = (uint8_t *)(float_image_pixel(image, x, y) + place);
        chosen[place]->user_data_type = EXR_PIXEL_FLOAT;
        chosen[place]->user_bytes_per_element = sizeof(float);
        chosen[place]->user_pixel_stride = 3 * sizeof(float);
        chosen[place]->user_line_stride = (int32_t)(3 * sizeof(float) * image->width);
    }
    if (ok)
        ok = !exr_decoding_choose_default_routines(file, 0, &decoder);
    if (ok)
        ok = !exr_decoding_run(file, 0, &decoder);
    exr_decoding_destroy(file, &decoder);
    return ok;
}

static bool read_with_core(exr_const_context_t file, const exr_attr_box2i_t *window,
                           FloatImage *image)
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

static bool read_as_halves(const char *path, const exr_attr_box2i_t *window, FloatImage *image,
                           Error *error)
{
    const float largest_half = 65504;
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
            const ImfHalf halves[3] = {row[x].r, row[x].g, row[x].b};
            for (int c = 0; c < 3; c++)
                float_image_pixel(image, x, y)[c] = MIN_OF(largest_half, ImfHalfToFloat(halves[c]));
        }
    }
    if (!ok)
        error_set(error, STATUS_INPUT, "damaged OpenEXR image: %s", ImfErrorMessage());
    if (file)
        ImfCloseInputFile(file);
    free(row);
    return ok;
}

static bool read_image(exr_const_context_t file, const char *path, uint64_t max_pixels,
                       FloatImage *image, Error *error)
{
    exr_attr_box2i_t window;
    if (exr_get_data_window(file, 0, &window))
        return false;
    uint64_t width = (uint64_t)((int64_t)window.max.x - window.min.x + 1);
    uint64_t height = (uint64_t)((int64_t)window.max.y - window.min.y + 1);
    if (!image_check_size(width, height, max_pixels, error))
        return false;
    if (!float_image_create(image, (uint32_t)width, (uint32_t)height, error))
        return false;
    return core_can_read(file) ? read_with_core(file, &window, image)
                               : read_as_halves(path, &window, image, error);
}

bool image_load_exr(const char *path, uint64_t max_pixels, FloatImage *image, Error *error)
{
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.error_handler_fn = keep_complaint;
    setup.user_data = error;
    error_set(error, STATUS_INPUT, "damaged OpenEXR image");
    exr_context_t file = NULL;
    bool ok = !exr_start_read(&file, path, &setup);
    if (ok)
        ok = read_image(file, path, max_pixels, image, error);
    exr_finish(&file);
    if (!ok)
        float_image_free(image);
    return ok;
}
