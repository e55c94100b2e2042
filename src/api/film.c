#include "api/handles.h"
#include "session/output.h"

struct TesseraFilm {
    Snapshot *snapshot;
    TesseraFilmInfo info;
    TesseraDevices *devices;
    LayerInfo layers[MOST_READABLE_LAYERS];
    TesseraLayer shown_layers[MOST_READABLE_LAYERS];
    size_t layer_count;
    json_t *report; // Optional.
    char bottleneck[2 * sizeof((Report *)0)->bottleneck];
};

TesseraFilm *public_film_create(Snapshot *snapshot, const Report *report, json_t *figures,
                                Terms terms)
{
    SnapshotInfo image = snapshot_info(snapshot);
    const Report merged = {.spp = image.samples};
    if (!report)
        report = &merged;
    TesseraFilm *film = NEW(TesseraFilm);
    TesseraDevices *devices = public_devices_create(report->devices, report->device_count, terms);
    if (!film || !devices) {
        free(film);
        tessera_devices_destroy(devices);
        snapshot_release(snapshot);
        json_decref(figures);
        return NULL;
    }
    film->snapshot = snapshot;
    film->devices = devices;
    film->report = figures;
    film->layer_count = snapshot_list_layers(snapshot, film->layers);
    for (size_t i = 0; i < film->layer_count; i++)
        film->shown_layers[i] =
            (TesseraLayer){.name = film->layers[i].name, .channels = film->layers[i].channels};
    film->info = (TesseraFilmInfo){.width = image.width,
                                   .height = image.height,
                                   .samples_per_pixel = report->spp - report->first_sample,
                                   .render_seconds = report->render_seconds,
                                   .bottleneck = film->bottleneck,
                                   .devices = devices};
    boundary_translate(film->bottleneck, sizeof film->bottleneck, report->bottleneck, terms);
    return film;
}

static bool merge(const char *const *paths, size_t count, TesseraOptions options,
                  TesseraFilm **film, Error *error)
{
    if (!NEED(paths, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!NEED(paths[i], error))
            return false;
    Notifier notifier = boundary_notifier(&options.warnings);
    Snapshot *snapshot = snapshot_merge(paths, count, options.settings.strict, &notifier, error);
    if (!snapshot)
        return false;
    *film = public_film_create(snapshot, NULL, NULL, TERMS_OF_OPTIONS);
    return *film || FAIL_MEMORY(error);
}

TesseraFilm *tessera_film_merge(const char *const *paths, size_t count,
                                const TesseraOptions *options, TesseraError *error)
{
    Error own;
    TesseraFilm *film = NULL;
    boundary_report(merge(paths, count, public_options_view(options), &film, &own), &own, error);
    return film;
}

const TesseraFilmInfo *tessera_film_info(const TesseraFilm *film)
{
    return film ? &film->info : NULL;
}

const TesseraLayer *tessera_film_layer(const TesseraFilm *film, size_t place)
{
    return film && place < film->layer_count ? &film->shown_layers[place] : NULL;
}

size_t tessera_film_describe(const TesseraFilm *film, char *text, size_t capacity)
{
    if (!film)
        return 0;
    json_t *all = snapshot_describe(film->snapshot);
    if (film->report) {
        json_t *hash = json_pack("{ss}", "film_hash", snapshot_hash_text(film->snapshot).text);
        all = json_extended(
            all, json_pack("{so}", "report", json_extended(json_copy(film->report), hash)));
    }
    size_t length = json_dumpb(all, text, text ? capacity : 0, JSON_COMPACT);
    json_decref(all);
    if (text && capacity)
        text[length < capacity ? length : 0] = 0;
    return length ? length + 1 : 0;
}

static bool read_layer(const TesseraFilm *film, const char *layer, float *values, size_t capacity,
                       Error *error)
{
    LayerImage image;
    bool ok = snapshot_read_layer(film->snapshot, layer, &image, error);
    size_t count = (size_t)image.width * image.height * image.channels;
    if (ok && capacity < count)
        ok = FAIL(error, STATUS_USAGE, "the film has %zu floats, but there is room for %zu", count,
                  capacity);
    if (ok)
        memcpy(values, image.values, count * sizeof *values);
    layer_image_free(&image);
    return ok;
}

bool tessera_film_read(const TesseraFilm *film, float *rgb, size_t capacity, TesseraError *error)
{
    Error own;
    bool ok = NEED(film, &own) && NEED(rgb, &own);
    if (ok)
        ok = read_layer(film, snapshot_info(film->snapshot).is_denoised ? "denoised" : "color", rgb,
                        capacity, &own);
    return boundary_report(ok, &own, error);
}

bool tessera_film_read_layer(const TesseraFilm *film, const char *layer, float *values,
                             size_t capacity, TesseraError *error)
{
    Error own;
    bool ok = NEED(film, &own) && NEED(layer, &own) && NEED(values, &own);
    if (ok)
        ok = read_layer(film, layer, values, capacity, &own);
    return boundary_report(ok, &own, error);
}

static bool read_tone(const TesseraSaveOptions *given, ToneSettings *tone, Error *error)
{
    static const ToneMapper mappers[] = {[TESSERA_TONEMAP_NEUTRAL] = TONEMAP_NEUTRAL,
                                         [TESSERA_TONEMAP_NONE] = TONEMAP_NONE,
                                         [TESSERA_TONEMAP_AGX] = TONEMAP_AGX};
    TesseraSaveOptions fields;
    if (!COPY_OPTIONS(TesseraSaveOptions, &fields, given, error))
        return false;
    double exposure_ev = fields.exposure_ev ? *fields.exposure_ev : 0;
    if (!CHECK_FIELD(&fields, tonemap, 0, TESSERA_TONEMAP_AGX, error) ||
        !boundary_check("exposure_ev", exposure_ev, -100, 100, error))
        return false;
    *tone =
        (ToneSettings){.mapper = mappers[fields.tonemap],
                       .exposure_mode = fields.exposure_ev ? EXPOSURE_FIXED : EXPOSURE_WHEN_NEEDED,
                       .exposure_ev = exposure_ev};
    return true;
}

static bool save(const TesseraFilm *film, const char *path, const TesseraSaveOptions *options,
                 Error *error)
{
    ToneSettings tone = snapshot_info(film->snapshot).tone;
    if (options && !read_tone(options, &tone, error))
        return false;
    return snapshot_save(film->snapshot, path, &tone, error);
}

bool tessera_film_save(const TesseraFilm *film, const char *path, const TesseraSaveOptions *options,
                       TesseraError *error)
{
    Error own;
    bool ok = NEED(film, &own) && NEED(path, &own);
    if (ok)
        ok = save(film, path, options, &own);
    return boundary_report(ok, &own, error);
}

static bool write_outputs(const TesseraFilm *film, TesseraOptions options, Error *error)
{
    Settings *settings = &options.settings;
    if (!settings->outputs.count)
        return FAIL(error, STATUS_USAGE, "there is no --output to write");
    if (!outputs_check_formats(settings, film->info.width, film->info.height, error))
        return false;
    for (size_t i = 0; i < settings->outputs.count; i++)
        if (video_is_format(settings->outputs.items[i]))
            return FAIL(error, STATUS_USAGE, "%s: one film makes no video",
                        settings->outputs.items[i]);
    // The names are taken as they are.
    settings->frames = (FrameList){0};
    settings->cameras = NULL;
    return outputs_save(settings, film->snapshot, &(Destination){0}, error);
}

bool tessera_film_write(const TesseraFilm *film, const TesseraOptions *options, TesseraError *error)
{
    Error own;
    bool ok = NEED(film, &own);
    if (ok)
        ok = write_outputs(film, public_options_view(options), &own);
    return boundary_report(ok, &own, error);
}

void tessera_film_destroy(TesseraFilm *film)
{
    if (!film)
        return;
    snapshot_release(film->snapshot);
    tessera_devices_destroy(film->devices);
    json_decref(film->report);
    free(film);
}
