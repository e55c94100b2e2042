#include <string.h>

#include "base/file.h"
#include "image/save.h"
#include "session/snapshot_state.h"

Snapshot *snapshot_create(SaveOptions style)
{
    Snapshot *snapshot = NEW(Snapshot);
    if (!snapshot)
        return NULL;
    atomic_init(&snapshot->references, 1);
    snapshot->style = style;
    return snapshot;
}

Snapshot *snapshot_retain(Snapshot *snapshot)
{
    atomic_fetch_add(&snapshot->references, 1);
    return snapshot;
}

Film *snapshot_recycle(Snapshot *snapshot)
{
    if (!snapshot || atomic_fetch_sub(&snapshot->references, 1) > 1)
        return NULL;
    Film *film = snapshot->file.film;
    snapshot->file.film = NULL;
    film_file_free(&snapshot->file);
    free(snapshot);
    return film;
}

void snapshot_release(Snapshot *snapshot)
{
    film_destroy(snapshot_recycle(snapshot));
}

Snapshot *snapshot_copy_live(const Snapshot *live, Error *error)
{
    Snapshot *copy = snapshot_create(live->style);
    if (!copy) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    copy->file = (FilmFile){.film = film_create(film_shape(live->file.film), error),
                            .stereo = live->file.stereo,
                            .crop = live->file.crop,
                            .settings = json_incref(live->file.settings)};
    if (!copy->file.film) {
        snapshot_release(copy);
        return NULL;
    }
    film_add(copy->file.film, live->file.film);
    return copy;
}

SnapshotInfo snapshot_info(const Snapshot *snapshot)
{
    const FilmFile *file = &snapshot->file;
    SnapshotInfo info = {.width = file->crop.width * stereo_columns(file->stereo),
                         .height = file->crop.height * stereo_rows(file->stereo),
                         .has_denoiser_guides = !(~film_shape(file->film).layers & DENOISER_LAYERS),
                         .is_denoised = snapshot->style.denoise,
                         .tone = snapshot->style.tone};
    for (size_t i = 0; i < file->ranges.count; i++)
        info.samples += file->ranges.items[i].end - file->ranges.items[i].first;
    return info;
}

uint64_t snapshot_hash(const Snapshot *snapshot)
{
    return film_hash(snapshot->file.film);
}

bool snapshot_resolve(const Snapshot *snapshot, const SaveOptions *style, ResolvedImage *image,
                      Error *error)
{
    const FilmFile *file = &snapshot->file;
    uint32_t layers =
        style->layers | LAYER_BIT(LAYER_ALPHA) | (style->denoise ? DENOISER_LAYERS : 0);
    return resolved_image_create(image, file->film, file->crop, file->stereo, layers, error);
}

static bool read_denoised(const Snapshot *snapshot, FloatImage *image, Error *error)
{
    ResolvedImage resolved;
    bool ok = snapshot_resolve(snapshot, &(SaveOptions){.denoise = true}, &resolved, error);
    if (ok)
        ok = resolved_image_denoise(&resolved, error);
    if (ok)
        ok = picture_to_linear(&resolved.layers[LAYER_COLOR], image, error);
    resolved_image_free(&resolved);
    return ok;
}

bool snapshot_read_layer(const Snapshot *snapshot, const char *name, FloatImage *image,
                         size_t *channels, Error *error)
{
    const FilmFile *file = &snapshot->file;
    *channels = 3;
    if (strcmp(name, "denoised") == 0)
        return read_denoised(snapshot, image, error);
    int layer = 0;
    while (layer <= LAYER_SAMPLES && strcmp(name, layer_names[layer]) != 0)
        layer++;
    if (layer > LAYER_SAMPLES)
        return FAIL(error, STATUS_USAGE, "there is no layer \"%.200s\"", name);
    uint32_t held =
        film_shape(file->film).layers | LAYER_BIT(LAYER_COLOR) | LAYER_BIT(LAYER_SAMPLES);
    if (!(held & LAYER_BIT(layer)))
        return FAIL(error, STATUS_USAGE, "the film has no layer \"%s\"; --%s adds it", name,
                    layer == LAYER_ALPHA ? "transparent" : "aov");
    if (layer != LAYER_COLOR && layer != LAYER_ALBEDO && layer != LAYER_NORMAL)
        *channels = 1;
    Picture picture;
    bool ok = film_resolve_layer(file->film, layer, file->crop, file->stereo, &picture, error);
    if (ok)
        ok = picture_to_linear(&picture, image, error);
    picture_free(&picture);
    return ok;
}

bool snapshot_write(const Snapshot *snapshot, const ResolvedImage *image, const SaveOptions *style,
                    const char *path, Error *error)
{
    if (path_has_extension(path, "film") && !snapshot->is_even)
        return FAIL(error, STATUS_USAGE,
                    "%s: the pixels are at different samples, which a film file cannot hold", path);
    return resolved_image_save(image, &snapshot->file, style, path, error);
}

bool snapshot_save(const Snapshot *snapshot, const char *path, const ToneSettings *tone,
                   Error *error)
{
    SaveOptions style = snapshot->style;
    style.tone = *tone;
    if (!path_has_extension(path, "exr"))
        style.layers = 0;
    ResolvedImage image = {0};
    bool ok = true;
    if (!path_has_extension(path, "film")) {
        SnapshotInfo info = snapshot_info(snapshot);
        if (!image_check_format(path, info.width, info.height, error))
            return false;
        ok = snapshot_resolve(snapshot, &style, &image, error);
        if (ok && style.denoise)
            ok = resolved_image_denoise(&image, error);
    }
    if (ok)
        ok = snapshot_write(snapshot, &image, &style, path, error);
    resolved_image_free(&image);
    return ok;
}
