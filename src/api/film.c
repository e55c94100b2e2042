#include "api/handles.h"
#include "session/output.h"

struct TesseraFilm {
    Snapshot *snapshot;
    TesseraFilmInfo info;
    TesseraDevices *devices;
    char bottleneck[2 * sizeof((Report *)0)->bottleneck];
};

TesseraFilm *public_film_create(Snapshot *snapshot, const Report *report, Terms terms)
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
        return NULL;
    }
    film->snapshot = snapshot;
    film->devices = devices;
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
    *film = public_film_create(snapshot, NULL, TERMS_OF_OPTIONS);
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

static bool read_layer(const TesseraFilm *film, const char *layer, float *values, size_t capacity,
                       Error *error)
{
    FloatImage image = {0};
    size_t channels, pixels = (size_t)film->info.width * film->info.height;
    bool ok = snapshot_read_layer(film->snapshot, layer, &image, &channels, error);
    if (ok && capacity < channels * pixels)
        ok = FAIL(error, STATUS_USAGE, "the film has %zu floats, but there is room for %zu",
                  channels * pixels, capacity);
    if (ok && channels == 3)
        memcpy(values, image.rgb, 3 * pixels * sizeof *values);
    for (size_t i = 0; ok && channels == 1 && i < pixels; i++)
        values[i] = image.rgb[3 * i];
    float_image_free(&image);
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
    settings->frames = (IndexRange){0}; // The names are taken as they are.
    return outputs_save(settings, film->snapshot, 0, &(Notifier){0}, error);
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
    free(film);
}
