#include "film/resolved_image.h"

#include <string.h>

#include "base/file.h"
#include "image/denoise.h"
#include "image/save.h"

bool resolved_image_create(ResolvedImage *image, Film *film, Region region, StereoMode stereo,
                           uint32_t layers, Error *error)
{
    *image = (ResolvedImage){0};
    layers =
        (layers & (film_shape(film).layers | LAYER_BIT(LAYER_SAMPLES))) | LAYER_BIT(LAYER_COLOR);
    for (int layer = 0; layer <= LAYER_SAMPLES; layer++)
        if ((layers & LAYER_BIT(layer)) &&
            !film_resolve_layer(film, layer, region, stereo, &image->layers[layer], error))
            return false;
    return true;
}

static const Picture *layer_if_there(const ResolvedImage *image, int layer)
{
    return image->layers[layer].eyes[0].rgb ? &image->layers[layer] : NULL;
}

bool resolved_image_denoise(ResolvedImage *image, Error *error)
{
    const Picture *albedo = layer_if_there(image, LAYER_ALBEDO),
                  *normal = layer_if_there(image, LAYER_NORMAL);
    return picture_denoise(&image->layers[LAYER_COLOR], normal ? albedo : NULL,
                           albedo ? normal : NULL, error);
}

void resolved_image_free(ResolvedImage *image)
{
    for (int layer = 0; layer <= LAYER_SAMPLES; layer++)
        picture_free(&image->layers[layer]);
}

static bool save_film_file(const FilmFile *file, const char *path, Error *error)
{
    Buffer bytes = {0};
    bool ok = film_file_encode(file, &bytes, error) &&
              file_write_atomic(path, buffer_view(&bytes), error);
    buffer_free(&bytes);
    return ok;
}

bool resolved_image_save(const ResolvedImage *image, const FilmFile *file,
                         const SaveOptions *options, const char *path, Error *error)
{
    static const NamedLayer names[LAYER_SAMPLES + 1] = {
        [LAYER_VARIANCE] = {.channels = {"variance.Y"}, .needs_float = true},
        [LAYER_ALBEDO] = {.channels = {"albedo.R", "albedo.G", "albedo.B"}, .needs_float = false},
        [LAYER_NORMAL] = {.channels = {"normal.X", "normal.Y", "normal.Z"}, .needs_float = false},
        [LAYER_DEPTH] = {.channels = {"Z"}, .needs_float = true},
        [LAYER_OBJECT] = {.channels = {"object.id"}, .needs_float = true},
        [LAYER_MATERIAL] = {.channels = {"material.id"}, .needs_float = true},
        [LAYER_SAMPLES] = {.channels = {"samples.count"}, .needs_float = true}};
    if (path_has_extension(path, "film"))
        return save_film_file(file, path, error);
    ImageExtras extras = {.alpha = layer_if_there(image, LAYER_ALPHA), .half = options->half};
    if (!path_has_extension(path, "exr"))
        return image_save(path, &image->layers[LAYER_COLOR], &options->tone, &extras, error);
    for (int layer = 0; layer <= LAYER_SAMPLES; layer++) {
        if ((options->layers & LAYER_BIT(layer)) && names[layer].channels[0] &&
            layer_if_there(image, layer)) {
            extras.layers[extras.layer_count] = names[layer];
            extras.layers[extras.layer_count++].picture = &image->layers[layer];
        }
    }
    ShortText hash = hash_text(film_hash(file->film));
    char *settings = film_file_describe(file);
    const char *metadata[4][2] = {{"software", "tessera " TESSERA_VERSION},
                                  {"tessera:film_hash", hash.text},
                                  {"tessera:film", settings},
                                  {"tessera:denoised", options->denoise ? "yes" : "no"}};
    memcpy(extras.metadata, metadata, sizeof metadata);
    bool ok = settings
                  ? image_save(path, &image->layers[LAYER_COLOR], &options->tone, &extras, error)
                  : FAIL_MEMORY(error);
    free(settings);
    return ok;
}
