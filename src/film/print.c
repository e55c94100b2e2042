#include "film/print.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "image/denoise.h"
#include "image/save.h"

bool print_develop(Print *print, Film *film, Region region, StereoMode stereo, uint32_t layers,
                   Error *error)
{
    *print = (Print){0};
    layers =
        (layers & (film_shape(film).layers | LAYER_BIT(LAYER_SAMPLES))) | LAYER_BIT(LAYER_COLOR);
    for (int layer = 0; layer <= LAYER_SAMPLES; layer++)
        if ((layers & LAYER_BIT(layer)) &&
            !film_develop_layer(film, layer, region, stereo, &print->layers[layer], error))
            return false;
    return true;
}

static const Picture *layer_if_there(const Print *print, int layer)
{
    return print->layers[layer].eyes[0].rgb ? &print->layers[layer] : NULL;
}

bool print_denoise(Print *print, Error *error)
{
    const Picture *albedo = layer_if_there(print, LAYER_ALBEDO),
                  *normal = layer_if_there(print, LAYER_NORMAL);
    return picture_denoise(&print->layers[LAYER_COLOR], normal ? albedo : NULL,
                           albedo ? normal : NULL, error);
}

void print_free(Print *print)
{
    for (int layer = 0; layer <= LAYER_SAMPLES; layer++)
        picture_free(&print->layers[layer]);
}

static bool save_negative(const Negative *negative, const char *path, Error *error)
{
    Buffer file = {0};
    bool ok = negative_encode(negative, &file, error) &&
              file_write_atomic(path, buffer_view(&file), error);
    buffer_free(&file);
    return ok;
}

bool print_save(const Print *print, const Negative *negative, const PrintOptions *options,
                const char *path, Error *error)
{
    static const NamedLayer names[LAYER_SAMPLES + 1] = {
        [LAYER_VARIANCE] = {{"variance.Y"}, NULL, true},
        [LAYER_ALBEDO] = {{"albedo.R", "albedo.G", "albedo.B"}, NULL, false},
        [LAYER_NORMAL] = {{"normal.X", "normal.Y", "normal.Z"}, NULL, false},
        [LAYER_DEPTH] = {{"Z"}, NULL, true},
        [LAYER_OBJECT] = {{"object.id"}, NULL, true},
        [LAYER_MATERIAL] = {{"material.id"}, NULL, true},
        [LAYER_SAMPLES] = {{"samples.count"}, NULL, true}};
    if (path_has_extension(path, "film"))
        return save_negative(negative, path, error);
    ImageExtras extras = {.alpha = layer_if_there(print, LAYER_ALPHA), .half = options->half};
    if (!path_has_extension(path, "exr"))
        return image_save(path, &print->layers[LAYER_COLOR], &options->tone, &extras, error);
    for (int layer = 0; layer <= LAYER_SAMPLES; layer++) {
        if ((options->layers & LAYER_BIT(layer)) && names[layer].channels[0] &&
            layer_if_there(print, layer)) {
            extras.layers[extras.layer_count] = names[layer];
            extras.layers[extras.layer_count++].picture = &print->layers[layer];
        }
    }
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, film_hash(negative->film));
    char *settings = negative_describe(negative);
    const char *metadata[4][2] = {{"software", "tessera " TESSERA_VERSION},
                                  {"tessera:film_hash", hash},
                                  {"tessera:film", settings},
                                  {"tessera:denoised", options->denoise ? "yes" : "no"}};
    memcpy(extras.metadata, metadata, sizeof metadata);
    bool ok = settings
                  ? image_save(path, &print->layers[LAYER_COLOR], &options->tone, &extras, error)
                  : FAIL_MEMORY(error);
    free(settings);
    return ok;
}
