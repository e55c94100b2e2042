// OpenEXR output: one part of ZIP-compressed scan lines, with a layer for each kind of data.
#include <openexr.h>
#include <string.h>

#include "image/save.h"

#define LARGEST_HALF 65504.0f

typedef struct {
    Buffer *encoded;
    Error *error;
    NamedLayer layers[MOST_NAMED_LAYERS + 2];
    FloatImage images[MOST_NAMED_LAYERS + 2]; // With both eyes joined.
    size_t count;
} Writer;

static void keep_complaint(exr_const_context_t file, exr_result_t code, const char *message)
{
    (void)code;
    void *writer = NULL;
    if (exr_get_user_data(file, &writer) == EXR_ERR_SUCCESS && writer)
        error_set(((Writer *)writer)->error, STATUS_SYSTEM, "OpenEXR: %s", message);
}

static int64_t write_at(exr_const_context_t file, void *writer, const void *bytes, uint64_t size,
                        uint64_t offset, exr_stream_error_func_ptr_t on_error)
{
    (void)file, (void)on_error;
    Buffer *encoded = ((Writer *)writer)->encoded;
    if (!memory_reserve(&encoded->data, &encoded->capacity, offset + size + 1, 1))
        return -1;
    memcpy(encoded->data + offset, bytes, size);
    encoded->size = MAX_OF(encoded->size, offset + size);
    return (int64_t)size;
}

static bool write_header(exr_context_t file, const Writer *writer, const ImageExtras *extras)
{
    int part;
    bool ok =
        !exr_add_part(file, NULL, EXR_STORAGE_SCANLINE, &part) &&
        !exr_initialize_required_attr_simple(file, part, (int32_t)writer->images->width,
                                             (int32_t)writer->images->height, EXR_COMPRESSION_ZIP);
    for (const NamedLayer *layer = writer->layers; layer < writer->layers + writer->count; layer++)
        for (size_t c = 0; ok && c < 3 && layer->channels[c]; c++)
            ok = !exr_add_channel(file, part, layer->channels[c],
                                  extras->half && !layer->needs_float ? EXR_PIXEL_HALF
                                                                      : EXR_PIXEL_FLOAT,
                                  EXR_PERCEPTUALLY_LOGARITHMIC, 1, 1);
    for (size_t i = 0; ok && i < COUNT_OF(extras->metadata) && extras->metadata[i][0]; i++)
        ok = !exr_attr_set_string(file, part, extras->metadata[i][0], extras->metadata[i][1]);
    return ok && !exr_write_header(file);
}

static void point_at_rows(const Writer *writer, exr_coding_channel_info_t *channel, size_t y)
{
    channel->user_data_type = EXR_PIXEL_FLOAT;
    channel->user_bytes_per_element = sizeof(float);
    channel->user_pixel_stride = 3 * sizeof(float);
    channel->user_line_stride = (int32_t)(3 * sizeof(float) * writer->images->width);
    for (size_t i = 0; i < 3 * writer->count; i++) {
        const char *name = writer->layers[i / 3].channels[i % 3];
        if (name && strcmp(name, channel->channel_name) == 0)
            channel->encode_from_ptr =
                (const uint8_t *)(float_image_pixel(&writer->images[i / 3], 0, y) + i % 3);
    }
}

static bool write_pixels(exr_context_t file, const Writer *writer)
{
    int32_t rows = 1;
    bool ok = !exr_get_scanlines_per_chunk(file, 0, &rows);
    for (int32_t y = 0; ok && y < (int32_t)writer->images->height; y += rows) {
        exr_chunk_info_t chunk;
        exr_encode_pipeline_t encoder = {0};
        ok = !exr_write_scanline_chunk_info(file, 0, y, &chunk) &&
             !exr_encoding_initialize(file, 0, &chunk, &encoder);
        for (int i = 0; ok && i < encoder.channel_count; i++)
            point_at_rows(writer, &encoder.channels[i], (size_t)y);
        ok = ok && !exr_encoding_choose_default_routines(file, 0, &encoder) &&
             !exr_encoding_run(file, 0, &encoder);
        exr_encoding_destroy(file, &encoder);
    }
    return ok;
}

// A layer without a picture is all ones.
static bool add_layer(Writer *writer, NamedLayer layer, bool half)
{
    FloatImage *image = &writer->images[writer->count];
    writer->layers[writer->count++] = layer;
    if (!(layer.picture ? picture_to_linear(layer.picture, image, writer->error)
                        : float_image_create(image, writer->images->width, writer->images->height,
                                             writer->error)))
        return false;
    for (size_t i = 0; (!layer.picture || (half && !layer.needs_float)) &&
                       i < (size_t)3 * image->width * image->height;
         i++)
        image->rgb[i] = layer.picture ? MIN_OF(image->rgb[i], LARGEST_HALF) : 1;
    return true;
}

bool image_encode_exr(const Picture *picture, const ImageExtras *extras, Buffer *encoded,
                      Error *error)
{
    Writer writer = {.encoded = encoded, .error = error};
    error_set(error, STATUS_MEMORY, "out of memory");
    bool ok = add_layer(&writer, (NamedLayer){{"R", "G", "B"}, picture, false}, extras->half) &&
              add_layer(&writer, (NamedLayer){{"A"}, extras->alpha, false}, false);
    for (size_t i = 0; ok && i < extras->layer_count; i++)
        ok = add_layer(&writer, extras->layers[i], extras->half);
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.error_handler_fn = keep_complaint;
    setup.write_fn = write_at;
    setup.user_data = &writer;
    exr_context_t file = NULL;
    ok = ok && !exr_start_write(&file, "picture", EXR_WRITE_FILE_DIRECTLY, &setup) &&
         write_header(file, &writer, extras) && write_pixels(file, &writer);
    ok = !exr_finish(&file) && ok;
    for (size_t i = 0; i < writer.count; i++)
        float_image_free(&writer.images[i]);
    return ok;
}
