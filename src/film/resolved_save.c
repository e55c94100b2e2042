// Saving a resolved image, with what its film adds to an OpenEXR file.
#include <stdio.h>

#include "base/file.h"
#include "base/task.h"
#include "film/named_layers.h"
#include "film/resolved_image.h"

#define HASH_ATTRIBUTE "tessera:film_hash"

static bool save_film_file(const FilmFile *file, const char *path, Error *error)
{
    Buffer bytes = {0};
    bool ok = film_file_encode(file, &bytes, error) &&
              file_write_atomic(path, buffer_view(&bytes), error);
    buffer_free(&bytes);
    return ok;
}

static ExrLayer describe_layer(const NamedLayer *named)
{
    ExrLayer layer = {.channel_count = named->part.channels,
                      .source = named,
                      .is_color = named->is_color,
                      .needs_float = named->needs_float};
    for (size_t c = 0; c < named->part.channels; c++) {
        if (named->only_channel)
            text_copy(layer.channels[c], sizeof layer.channels[c], named->only_channel);
        else
            snprintf(layer.channels[c], sizeof layer.channels[c], "%s.%c", named->name,
                     named->suffixes[c]);
    }
    return layer;
}

static bool read_rows(const void *file, const ExrLayer *layer, uint32_t first_row, uint32_t rows,
                      LayerImage *image, Error *error)
{
    FilmFile band = *(const FilmFile *)file;
    band.crop.y += first_row;
    band.crop.height = rows;
    return named_layer_resolve(&band, layer->source, image, error);
}

// The hash is a chain, so it has one core, while the others save the layers.
typedef struct {
    Film *film;
    ShortText text;
    BackgroundTask task;
} Hashing;

static bool hash_film(void *context, Error *error)
{
    (void)error;
    Hashing *hashing = context;
    hashing->text = hash_text(film_hash(hashing->film));
    return true;
}

static const char *await_hash(void *context, Error *error)
{
    Hashing *hashing = context;
    return task_finish(&hashing->task, error) ? hashing->text.text : NULL;
}

static json_t *describe_file(const FilmFile *file, bool is_denoised)
{
    char *header = film_file_describe(file);
    // clang-format off
    json_t *attributes = json_pack("{ss,ss,ss,ss}",
        "software", "tessera " TESSERA_VERSION,
        HASH_ATTRIBUTE, hash_text(0).text,
        "tessera:film", header,
        "tessera:denoised", is_denoised ? "yes" : "no");
    // clang-format on
    free(header);
    if (json_is_object(file->attributes))
        attributes = json_extended(attributes, json_incref(file->attributes));
    return json_extended(attributes, film_matte_attributes(file));
}

static bool save_exr(const ResolvedImage *image, const FilmFile *file, const SaveOptions *options,
                     const char *path, Error *error)
{
    static const NamedLayer noisy = {.name = "noisy",
                                     .suffixes = "RGB",
                                     .part = {.layer = LAYER_COLOR, .channels = 3},
                                     .is_color = true};
    NamedLayers named = film_named_layers(file, options->layers);
    ExrLayer layers[MOST_NAMED_LAYERS + 1];
    ImageExtras extras = resolved_image_extras(image, file);
    extras.layers = layers;
    extras.layer_count = named.count + image->is_denoised;
    for (size_t i = 0; i < extras.layer_count; i++)
        layers[i] = describe_layer(i < named.count ? &named.items[i] : &noisy);
    extras.read_rows = read_rows;
    extras.context = file;
    extras.attributes = describe_file(file, image->is_denoised);
    Hashing hashing = {.film = file->film};
    task_start(&hashing.task, hash_film, &hashing);
    extras.late_text = (LateText){.name = HASH_ATTRIBUTE, .await = await_hash, .context = &hashing};
    bool ok = extras.attributes ? image_save(path, &image->color, &options->image, &extras, error)
                                : FAIL_MEMORY(error);
    task_finish(&hashing.task, &(Error){0});
    json_decref(extras.attributes);
    return ok;
}

bool resolved_image_save(const ResolvedImage *image, const FilmFile *file,
                         const SaveOptions *options, const char *path, Error *error)
{
    if (path_has_extension(path, "film"))
        return save_film_file(file, path, error);
    if (path_has_extension(path, "exr"))
        return save_exr(image, file, options, path, error);
    ImageExtras extras = resolved_image_extras(image, file);
    return image_save(path, &image->color, &options->image, &extras, error);
}
