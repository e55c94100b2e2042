#include <string.h>

#include "base/file.h"
#include "film/named_layers.h"
#include "session/snapshot_state.h"

static bool own_text(const char **text)
{
    const char *borrowed = *text;
    *text = borrowed ? strdup(borrowed) : NULL;
    return *text || !borrowed;
}

Snapshot *snapshot_create(SaveOptions style)
{
    Snapshot *snapshot = NEW(Snapshot);
    if (!snapshot)
        return NULL;
    atomic_init(&snapshot->references, 1);
    bool ok = own_text(&style.image.background.path);
    ok &= own_text(&style.image.ocio_view);
    ok &= own_text(&style.image.ocio_config);
    snapshot->style = style;
    if (!ok)
        snapshot_release(snapshot);
    return ok ? snapshot : NULL;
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
    free((char *)snapshot->style.image.background.path);
    free((char *)snapshot->style.image.ocio_view);
    free((char *)snapshot->style.image.ocio_config);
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
                            .settings = json_incref(live->file.settings),
                            .names = json_incref(live->file.names),
                            .attributes = json_incref(live->file.attributes)};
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
                         .has_denoiser_guides = film_has_guides(film_shape(file->film)),
                         .has_alpha = film_has_layer(film_shape(file->film), LAYER_ALPHA),
                         .is_denoised = snapshot->style.denoise,
                         .tone = snapshot->style.image.tone};
    for (size_t i = 0; i < file->ranges.count; i++)
        info.samples += file->ranges.items[i].end - file->ranges.items[i].first;
    return info;
}

uint64_t snapshot_hash(const Snapshot *snapshot)
{
    return film_hash(snapshot->file.film);
}

ShortText snapshot_hash_text(const Snapshot *snapshot)
{
    return hash_text(snapshot_hash(snapshot));
}

bool snapshot_resolve(const Snapshot *snapshot, bool wants_guides, ResolvedImage *image,
                      Error *error)
{
    const FilmFile *file = &snapshot->file;
    return resolved_image_create(image, file->film, file->crop, file->stereo, wants_guides, error);
}

static const NamedLayer basic_layers[] = {
    {.name = "color", .part = {.layer = LAYER_COLOR, .channels = 3}, .is_color = true},
    {.name = "alpha", .part = {.layer = LAYER_ALPHA, .channels = 1}},
    {.name = "transparency", .part = {.layer = LAYER_TRANSPARENCY, .channels = 3}}};

// Returns their number.
static size_t list_layers(const Snapshot *snapshot, NamedLayer layers[MOST_READABLE_LAYERS])
{
    _Static_assert(COUNT_OF(basic_layers) + MOST_NAMED_LAYERS <= MOST_READABLE_LAYERS, "room");
    size_t count = snapshot_info(snapshot).has_alpha ? COUNT_OF(basic_layers) : 1;
    NamedLayers named = film_named_layers(&snapshot->file, UINT32_MAX);
    memcpy(layers, basic_layers, count * sizeof *layers);
    memcpy(layers + count, named.items, named.count * sizeof *layers);
    return count + named.count;
}

size_t snapshot_list_layers(const Snapshot *snapshot, LayerInfo layers[MOST_READABLE_LAYERS])
{
    NamedLayer named[MOST_READABLE_LAYERS];
    size_t count = list_layers(snapshot, named);
    for (size_t i = 0; i < count; i++) {
        layers[i].channels = named[i].part.channels;
        text_copy(layers[i].name, sizeof layers[i].name, named[i].name);
    }
    return count;
}

// As in the files that it is saved to.
static void convert_colors(const Snapshot *snapshot, LayerImage *image)
{
    color_space_convert(snapshot->style.image.space, image->values,
                        (size_t)image->width * image->height);
}

static bool read_named(const Snapshot *snapshot, const NamedLayer *layer, LayerImage *image,
                       Error *error)
{
    if (!named_layer_resolve(&snapshot->file, layer, image, error))
        return false;
    if (layer->is_color)
        convert_colors(snapshot, image);
    return true;
}

static bool read_denoised(const Snapshot *snapshot, bool is_alpha, LayerImage *image, Error *error)
{
    ResolvedImage resolved;
    bool ok = snapshot_resolve(snapshot, true, &resolved, error) &&
              resolved_image_denoise(&resolved, error) &&
              picture_to_layer(is_alpha ? &resolved.transparency : &resolved.color, image, error);
    resolved_image_free(&resolved);
    if (ok && !is_alpha)
        convert_colors(snapshot, image);
    if (!ok || !is_alpha)
        return ok;
    image->channels = 1;
    for (size_t i = 0; i < (size_t)image->width * image->height; i++)
        image->values[i] = alpha_of(&image->values[3 * i]);
    return true;
}

bool snapshot_read_layer(const Snapshot *snapshot, const char *name, LayerImage *image,
                         Error *error)
{
    *image = (LayerImage){0};
    bool is_alpha = strcmp(name, "denoised_alpha") == 0 && snapshot_info(snapshot).has_alpha;
    if (is_alpha || strcmp(name, "denoised") == 0)
        return read_denoised(snapshot, is_alpha, image, error);
    NamedLayer layers[MOST_READABLE_LAYERS];
    size_t count = list_layers(snapshot, layers);
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, layers[i].name) == 0)
            return read_named(snapshot, &layers[i], image, error);
    Buffer known = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", layers[i].name);
    error_set(error, STATUS_USAGE, "the film has no layer \"%.200s\", but %s; --%s adds more", name,
              buffer_text(&known), strstr(name, "alpha") ? "transparent" : "aov");
    buffer_free(&known);
    return false;
}

json_t *snapshot_describe(const Snapshot *snapshot)
{
    const FilmFile *file = &snapshot->file;
    json_t *attributes = film_matte_attributes(file);
    if (json_is_object(file->attributes))
        attributes = json_extended(attributes, json_incref(file->attributes));
    return json_pack("{sO*,so}", "names", file->names, "attributes", attributes);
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
    style.image.tone = *tone;
    ResolvedImage image = {0};
    bool ok = true;
    if (!path_has_extension(path, "film")) {
        SnapshotInfo info = snapshot_info(snapshot);
        if (!image_check_format(path, info.width, info.height, error))
            return false;
        ok = snapshot_resolve(snapshot, style.denoise, &image, error);
        if (ok && style.denoise)
            ok = resolved_image_denoise(&image, error);
    }
    if (ok)
        ok = snapshot_write(snapshot, &image, &style, path, error);
    resolved_image_free(&image);
    return ok;
}
