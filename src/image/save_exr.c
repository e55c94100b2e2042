// OpenEXR output: one part of ZIP-compressed scan lines, with a layer for each kind of data.
#include <libdeflate.h>
#include <openexr.h>
#include <string.h>

#include "base/file.h"
#include "base/thread.h"
#include "image/save.h"

#define LARGEST_HALF 65504.0f
#define CHUNK_ROWS 16 // Of ZIP compression.
#define CHUNKS_AT_ONCE 16
#define DEFLATE_LEVEL 1 // Higher ones gain little on noise.

enum { COLOR_LAYER, ALPHA_LAYER, OWN_LAYERS };

typedef struct {
    exr_context_t file;
    OutputFile *output;
    Error output_error;
    Buffer header; // As it was written.
    bool has_header;
    pthread_mutex_t error_lock;
    Error *error;
    const Picture *picture;
    const ImageStyle *style;
    const ImageExtras *extras;
    uint32_t width, height;
    exr_attr_box2i_t data_window;
    // The rows in hand: an image for each layer.
    LayerImage *band;
    uint32_t band_row, band_rows;
    exr_encode_pipeline_t encoders[CHUNKS_AT_ONCE];
    Buffer chunks[CHUNKS_AT_ONCE];
    size_t unwritten; // Of those.
    bool has_failed_to_write;
} Writer;

static size_t layer_count(const Writer *writer)
{
    return OWN_LAYERS + writer->extras->layer_count;
}

static const ExrLayer *layer_at(const Writer *writer, size_t index)
{
    static const ExrLayer own[OWN_LAYERS] = {
        [COLOR_LAYER] = {.channels = {"R", "G", "B"}, .channel_count = 3, .is_color = true},
        [ALPHA_LAYER] = {.channels = {"A"}, .channel_count = 1}};
    return index < OWN_LAYERS ? &own[index] : &writer->extras->layers[index - OWN_LAYERS];
}

static void keep_complaint(exr_const_context_t file, exr_result_t code, const char *message)
{
    (void)code;
    void *context = NULL;
    if (exr_get_user_data(file, &context) != EXR_ERR_SUCCESS || !context)
        return;
    Writer *writer = context;
    pthread_mutex_lock(&writer->error_lock);
    error_set(writer->error, STATUS_SYSTEM, "OpenEXR: %s", message);
    pthread_mutex_unlock(&writer->error_lock);
}

static int64_t write_at(exr_const_context_t file, void *context, const void *bytes, uint64_t size,
                        uint64_t offset, exr_stream_error_func_ptr_t on_error)
{
    (void)file, (void)on_error;
    Writer *writer = context;
    if (!writer->has_header)
        buffer_append(&writer->header, bytes, size);
    return output_file_write(writer->output, offset, (ByteView){bytes, size}, &writer->output_error)
               ? (int64_t)size
               : -1;
}

static exr_result_t set_attribute(exr_context_t file, const char *name, const json_t *value)
{
    if (json_is_string(value))
        return exr_attr_set_string(file, 0, name, json_string_value(value));
    if (json_is_integer(value))
        return exr_attr_set_int(file, 0, name, (int32_t)json_integer_value(value));
    if (json_is_real(value)) {
        double rate = CLAMPED(json_real_value(value), 0, 1e6);
        uint32_t divisor = rate == floor(rate) ? 1 : 1000;
        exr_attr_rational_t ratio = {.num = (int32_t)lround(rate * divisor), .denom = divisor};
        return exr_attr_set_rational(file, 0, name, &ratio);
    }
    exr_attr_m44f_t matrix;
    for (size_t i = 0; i < 16; i++)
        matrix.m[i] = (float)json_number_value(json_array_get(value, i));
    return exr_attr_set_m44f(file, 0, name, &matrix);
}

static exr_result_t set_chromaticities(exr_context_t file, const Chromaticities *space)
{
    exr_attr_chromaticities_t values = {.red_x = (float)space->red[0],
                                        .red_y = (float)space->red[1],
                                        .green_x = (float)space->green[0],
                                        .green_y = (float)space->green[1],
                                        .blue_x = (float)space->blue[0],
                                        .blue_y = (float)space->blue[1],
                                        .white_x = (float)space->white[0],
                                        .white_y = (float)space->white[1]};
    return exr_attr_set_chromaticities(file, 0, "chromaticities", &values);
}

static exr_attr_box2i_t window_of(Region region)
{
    return (exr_attr_box2i_t){.min = {.x = (int32_t)region.x, .y = (int32_t)region.y},
                              .max = {.x = (int32_t)(region.x + region.width - 1),
                                      .y = (int32_t)(region.y + region.height - 1)}};
}

// Two eyes' crops, side by side, are no rectangle of the whole.
static exr_result_t set_windows(Writer *writer)
{
    const ImageExtras *extras = writer->extras;
    Region own = {.width = writer->width, .height = writer->height};
    bool is_crop = extras->crop.width == own.width && extras->crop.height == own.height;
    Region whole = {.width = extras->whole_width, .height = extras->whole_height};
    exr_attr_box2i_t display_window = window_of(is_crop ? whole : own);
    writer->data_window = window_of(is_crop ? extras->crop : own);
    return exr_initialize_required_attr(writer->file, 0, &display_window, &writer->data_window, 1,
                                        &(exr_attr_v2f_t){0}, 1, EXR_LINEORDER_INCREASING_Y,
                                        EXR_COMPRESSION_ZIP);
}

static bool write_header(Writer *writer)
{
    exr_context_t file = writer->file;
    if (exr_add_part(file, NULL, EXR_STORAGE_SCANLINE, &(int){0}) || set_windows(writer) ||
        set_chromaticities(file, &color_spaces[writer->style->space]))
        return false;
    for (size_t i = 0; i < layer_count(writer); i++) {
        const ExrLayer *layer = layer_at(writer, i);
        exr_pixel_type_t type =
            writer->style->half && !layer->needs_float ? EXR_PIXEL_HALF : EXR_PIXEL_FLOAT;
        for (size_t c = 0; c < layer->channel_count; c++)
            if (exr_add_channel(file, 0, layer->channels[c], type, EXR_PERCEPTUALLY_LOGARITHMIC, 1,
                                1))
                return false;
    }
    json_t *attributes = writer->extras->attributes;
    for (void *at = json_object_iter(attributes); at; at = json_object_iter_next(attributes, at))
        if (set_attribute(file, json_object_iter_key(at), json_object_iter_value(at)))
            return false;
    writer->has_header = !exr_write_header(file);
    return writer->has_header && !writer->header.failed;
}

// In the file, an attribute is its name, its type, its size and its value.
static bool write_late_text(Writer *writer)
{
    LateText late = writer->extras->late_text;
    if (!late.name)
        return true;
    const char *text = late.await(late.context, writer->error);
    if (!text)
        return false;
    const uint8_t *header = writer->header.data;
    char start[64];
    size_t length = (size_t)snprintf(start, sizeof start, "%.40s%cstring", late.name, 0) + 1;
    const uint8_t *found = memmem(header, writer->header.size, start, length);
    if (!found)
        return FAIL(writer->error, STATUS_SYSTEM, "OpenEXR did not write %s", late.name);
    size_t offset = (size_t)(found - header) + length + sizeof(int32_t);
    return output_file_write(writer->output, offset,
                             (ByteView){(const uint8_t *)text, strlen(text)},
                             &writer->output_error);
}

static void point_at_rows(Writer *writer, exr_coding_channel_info_t *channel, size_t y)
{
    for (size_t i = 0; i < layer_count(writer); i++) {
        const LayerImage *image = &writer->band[i];
        size_t row_values = (size_t)image->channels * image->width;
        for (size_t c = 0; c < image->channels; c++) {
            if (strcmp(layer_at(writer, i)->channels[c], channel->channel_name) != 0)
                continue;
            channel->user_data_type = EXR_PIXEL_FLOAT;
            channel->user_bytes_per_element = sizeof(float);
            channel->user_pixel_stride = (int32_t)(image->channels * sizeof(float));
            channel->user_line_stride = (int32_t)(row_values * sizeof(float));
            channel->encode_from_ptr =
                (const uint8_t *)&image->values[(y - writer->band_row) * row_values + c];
        }
    }
}

// The format's ZIP compression: the even bytes and then the odd ones, each as its difference from
// the one before, deflated. What would not shrink is stored as it is. OpenEXR 3.1 does this with
// zlib, which is slower.
static exr_result_t compress_chunk(exr_encode_pipeline_t *encoder)
{
    Buffer *chunk = encoder->encoding_user_data;
    const uint8_t *raw = encoder->packed_buffer;
    size_t size = encoder->packed_bytes, half = size / 2;
    if (!memory_reserve(&chunk->data, &chunk->capacity, 2 * size, 1))
        return EXR_ERR_OUT_OF_MEMORY;
    uint8_t *restrict differences = chunk->data + size;
    differences[0] = raw[0];
    differences[half] = (uint8_t)(raw[1] - raw[size - 2] + 128);
    for (size_t i = 1; i < half; i++) {
        differences[i] = (uint8_t)(raw[2 * i] - raw[2 * i - 2] + 128);
        differences[half + i] = (uint8_t)(raw[2 * i + 1] - raw[2 * i - 1] + 128);
    }
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
    if (!compressor)
        return EXR_ERR_OUT_OF_MEMORY;
    chunk->size = libdeflate_zlib_compress(compressor, differences, size, chunk->data, size - 1);
    libdeflate_free_compressor(compressor);
    if (!chunk->size)
        memcpy(chunk->data, raw, chunk->size = size);
    return EXR_ERR_SUCCESS;
}

// The chunk is only compressed when it is run, so that many can be at once. An encoder keeps its
// memory for the next.
static bool prepare_chunk(Writer *writer, uint32_t y, size_t place)
{
    exr_encode_pipeline_t *encoder = &writer->encoders[place];
    exr_chunk_info_t chunk;
    if (exr_write_scanline_chunk_info(writer->file, 0, writer->data_window.min.y + (int32_t)y,
                                      &chunk) ||
        (encoder->channels ? exr_encoding_update : exr_encoding_initialize)(writer->file, 0, &chunk,
                                                                            encoder))
        return false;
    for (int i = 0; i < encoder->channel_count; i++)
        point_at_rows(writer, &encoder->channels[i], y);
    bool ok = !exr_encoding_choose_default_routines(writer->file, 0, encoder);
    encoder->encoding_user_data = &writer->chunks[place];
    encoder->compress_fn = compress_chunk;
    encoder->yield_until_ready_fn = NULL;
    encoder->write_fn = NULL;
    return ok;
}

static void encode_chunk(void *context, size_t index)
{
    Writer *writer = context;
    writer->chunks[index].failed = exr_encoding_run(writer->file, 0, &writer->encoders[index]);
}

// Some rows of each eye, joined.
static bool read_picture(const Picture *whole, uint32_t first_row, uint32_t rows, LayerImage *image,
                         Error *error)
{
    Picture part = *whole;
    for (uint32_t eye = 0; eye < stereo_eye_count(whole->stereo); eye++) {
        part.eyes[eye].rgb = float_image_pixel(&whole->eyes[eye], 0, first_row);
        part.eyes[eye].height = rows;
    }
    return picture_to_layer(&part, image, error);
}

static bool read_alpha(const Writer *writer, uint32_t rows, LayerImage *alpha, Error *error)
{
    const Picture *transparency = writer->extras->transparency;
    LayerImage clear = {0};
    if (!layer_image_create(alpha, writer->width, writer->band_rows, 1, error) ||
        (transparency && !read_picture(transparency, writer->band_row, rows, &clear, error)))
        return false;
    for (size_t i = 0; i < (size_t)alpha->width * alpha->height; i++)
        alpha->values[i] = clear.values ? alpha_of(&clear.values[3 * i]) : 1;
    layer_image_free(&clear);
    return true;
}

static void convert_values(const ImageStyle *style, const ExrLayer *layer, LayerImage *image)
{
    size_t pixels = (size_t)image->width * image->height;
    if (layer->is_color)
        color_space_convert(style->space, image->values, pixels);
    for (size_t i = 0; style->half && !layer->needs_float && i < pixels * image->channels; i++)
        image->values[i] = MIN_OF(image->values[i], LARGEST_HALF);
}

// Leaves the image without values if there is no memory.
static void read_layer(Writer *writer, size_t index)
{
    const ImageExtras *extras = writer->extras;
    const ExrLayer *layer = layer_at(writer, index);
    LayerImage *image = &writer->band[index];
    uint32_t first = writer->band_row,
             rows = writer->band_rows / stereo_rows(writer->picture->stereo);
    Error error;
    layer_image_free(image);
    bool ok = index == COLOR_LAYER ? read_picture(writer->picture, first, rows, image, &error)
              : index == ALPHA_LAYER
                  ? read_alpha(writer, rows, image, &error)
                  : extras->read_rows(extras->context, layer, first, rows, image, &error);
    if (ok)
        convert_values(writer->style, layer, image);
    else
        layer_image_free(image);
}

static bool write_chunks(Writer *writer)
{
    for (size_t i = 0; !writer->has_failed_to_write && i < writer->unwritten; i++)
        writer->has_failed_to_write =
            writer->chunks[i].failed ||
            exr_write_scanline_chunk(writer->file, 0, writer->encoders[i].chunk.start_y,
                                     writer->chunks[i].data, writer->chunks[i].size);
    writer->unwritten = 0;
    return !writer->has_failed_to_write;
}

// Writing has only one core, so the others read the next band meanwhile.
static void write_or_read(void *writer, size_t index)
{
    if (index)
        read_layer(writer, index - 1);
    else
        write_chunks(writer);
}

// Eyes that lie one above the other are read whole.
static bool read_band(Writer *writer, uint32_t y)
{
    writer->band_row = y;
    writer->band_rows = stereo_rows(writer->picture->stereo) > 1
                            ? writer->height
                            : MIN_OF(CHUNKS_AT_ONCE * CHUNK_ROWS, writer->height - y);
    parallel_for(1 + layer_count(writer), write_or_read, writer);
    bool ok = true;
    for (size_t i = 0; i < layer_count(writer); i++)
        ok &= writer->band[i].values != NULL;
    return ok;
}

static bool write_pixels(Writer *writer)
{
    bool ok = true;
    for (uint32_t y = 0; ok && y < writer->height;) {
        if (y == writer->band_row + writer->band_rows)
            ok = read_band(writer, y);
        ok = ok && write_chunks(writer);
        for (; ok && writer->unwritten < CHUNKS_AT_ONCE && y < writer->height; y += CHUNK_ROWS)
            ok = prepare_chunk(writer, y, writer->unwritten++);
        parallel_for(ok ? writer->unwritten : 0, encode_chunk, writer);
    }
    ok = ok && write_chunks(writer);
    for (size_t i = 0; i < CHUNKS_AT_ONCE; i++) {
        exr_encoding_destroy(writer->file, &writer->encoders[i]);
        buffer_free(&writer->chunks[i]);
    }
    for (size_t i = 0; i < layer_count(writer); i++)
        layer_image_free(&writer->band[i]);
    return ok;
}

bool image_save_exr(const char *path, const Picture *picture, const ImageStyle *style,
                    const ImageExtras *extras, Error *error)
{
    OutputFile *output = output_file_open(path, error);
    if (!output)
        return false;
    Writer writer = {.output = output,
                     .error_lock = PTHREAD_MUTEX_INITIALIZER,
                     .error = error,
                     .picture = picture,
                     .style = style,
                     .extras = extras,
                     .width = picture->eyes[0].width * stereo_columns(picture->stereo),
                     .height = picture->eyes[0].height * stereo_rows(picture->stereo),
                     .band = NEW_ARRAY(LayerImage, OWN_LAYERS + extras->layer_count)};
    error_set(error, STATUS_MEMORY, "out of memory");
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.error_handler_fn = keep_complaint;
    setup.write_fn = write_at;
    setup.user_data = &writer;
    bool ok = writer.band &&
              !exr_start_write(&writer.file, "picture", EXR_WRITE_FILE_DIRECTLY, &setup) &&
              write_header(&writer) && write_pixels(&writer);
    ok = !exr_finish(&writer.file) && ok && write_late_text(&writer);
    if (writer.output_error.status)
        *error = writer.output_error;
    else if (!ok)
        error_locate(error, "%s", path);
    ok = ok && !writer.output_error.status && output_file_publish(output, error);
    output_file_free(output);
    buffer_free(&writer.header);
    free(writer.band);
    return ok;
}
