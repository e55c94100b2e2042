#include "api/handles.h"
#include "base/clock.h"
#include "image/save.h"

struct TesseraFilm {
    Film *film;
    TesseraFilmInfo info;
    TesseraDevices *devices;
    Diagnosis diagnosis;
};

TesseraFilm *public_film_create(Film *film, const RunRecord *run)
{
    TesseraFilm *result = NEW(TesseraFilm);
    TesseraDevices *devices = public_devices_create(run->devices, run->device_count);
    if (!result || !devices) {
        free(result);
        tessera_devices_destroy(devices);
        film_destroy(film);
        return NULL;
    }
    FilmShape shape = film_shape(film);
    *result =
        (TesseraFilm){film,
                      {shape.width, shape.height, run->frame.complete_samples,
                       seconds_from_ns(run_render_ns(run)), result->diagnosis.sentence, devices},
                      devices,
                      diagnose(run)};
    return result;
}

const TesseraFilmInfo *tessera_film_info(const TesseraFilm *film)
{
    return film ? &film->info : NULL;
}

bool tessera_film_read(const TesseraFilm *film, float *rgb, size_t capacity, TesseraError *error)
{
    Error own;
    FloatImage image = {0};
    size_t count = film ? (size_t)3 * film->info.width * film->info.height : 0;
    bool ok = NEED(film, &own) && NEED(rgb, &own) &&
              (capacity >= count ||
               FAIL(&own, STATUS_USAGE, "the film has %zu floats, but there is room for %zu", count,
                    capacity)) &&
              film_resolve(film->film, 0, &image, &own);
    if (ok)
        memcpy(rgb, image.rgb, count * sizeof *rgb);
    float_image_free(&image);
    return boundary_report(ok, &own, error);
}

static bool save(const TesseraFilm *film, const char *path, const TesseraSaveOptions *options,
                 Error *error)
{
    static const ToneMapper mappers[] = {[TESSERA_TONEMAP_NEUTRAL] = TONEMAP_NEUTRAL,
                                         [TESSERA_TONEMAP_NONE] = TONEMAP_NONE,
                                         [TESSERA_TONEMAP_AGX] = TONEMAP_AGX};
    double exposure_ev = options->exposure_ev ? *options->exposure_ev : 0;
    Picture picture = {0};
    bool ok =
        CHECK_FIELD(options, tonemap, 0, TESSERA_TONEMAP_AGX, error) &&
        boundary_check("exposure_ev", exposure_ev, -100, 100, error) &&
        image_check_format(path, film->info.width, film->info.height, error) &&
        film_to_picture(film->film, STEREO_NONE, &picture, error) &&
        image_save(path, &picture,
                   &(ToneSettings){mappers[options->tonemap],
                                   options->exposure_ev ? EXPOSURE_FIXED : EXPOSURE_WHEN_NEEDED,
                                   exposure_ev},
                   NULL, error);
    picture_free(&picture);
    return ok;
}

bool tessera_film_save(const TesseraFilm *film, const char *path, const TesseraSaveOptions *options,
                       TesseraError *error)
{
    Error own;
    TesseraSaveOptions asked;
    return boundary_report(NEED(film, &own) && NEED(path, &own) &&
                               COPY_OPTIONS(TesseraSaveOptions, &asked, options, &own) &&
                               save(film, path, &asked, &own),
                           &own, error);
}

void tessera_film_destroy(TesseraFilm *film)
{
    if (!film)
        return;
    film_destroy(film->film);
    tessera_devices_destroy(film->devices);
    free(film);
}
