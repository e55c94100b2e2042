// tessera merge
#include "base/text.h"
#include "cli/cli.h"
#include "cli/outputs.h"
#include "image/denoise.h"

static bool read_parts(const Settings *settings, FilmFile *whole, Error *error)
{
    bool ok = film_file_load(settings->arguments.items[0], whole, error);
    for (size_t i = 1; ok && i < settings->arguments.count; i++) {
        FilmFile part;
        ok = film_file_load(settings->arguments.items[i], &part, error) &&
             (film_file_merge(whole, &part, error) ||
              FAIL_AT(error, "%s", settings->arguments.items[i]));
        film_file_free(&part);
    }
    return ok && (whole->ranges.count || FAIL(error, STATUS_INPUT, "the parts hold no samples"));
}

static void warn_of_gaps(const FilmFile *whole)
{
    Notifier notifier = cli_notifier();
    Buffer gaps = {0};
    for (size_t i = 0; i <= whole->ranges.count; i++) {
        uint32_t first = i ? whole->ranges.items[i - 1].end : 0;
        uint32_t end =
            i < whole->ranges.count ? whole->ranges.items[i].first : whole->planned_samples;
        if (first < end)
            buffer_printf(&gaps, "%s%u:%u", gaps.size ? ", " : "", first, end);
    }
    if (gaps.size)
        notifier_warn(&notifier,
                      "the samples %s are missing, so the image is noisier than the whole one",
                      buffer_text(&gaps));
    buffer_free(&gaps);
}

static int run_merge(Settings *settings)
{
    FilmFile whole = {0};
    Error error;
    Notifier notifier = cli_notifier();
    bool ok = (settings->outputs.count || FAIL(&error, STATUS_USAGE, NO_OUTPUT_ADVICE)) &&
              outputs_check(settings, &error) && (!settings->denoise || denoiser_check(&error)) &&
              read_parts(settings, &whole, &error);
    int status = ok ? EXIT_DONE : cli_fail(&error);
    if (ok) {
        warn_of_gaps(&whole);
        if (settings->denoise && (~film_shape(whole.film).layers & DENOISER_LAYERS))
            notifier_warn(&notifier, "the parts have no albedo and normal to guide the denoiser; "
                                     "render them with --denoise");
        settings->extra_layers =
            (uint32_t)json_integer_value(json_object_get(whole.settings, "aov"));
        status = outputs_save(settings, &whole, 0, true, NULL) ? EXIT_DONE : EXIT_FAILED;
    }
    film_file_free(&whole);
    return status;
}

const Command merge_command = {
    .name = "merge",
    .usage = "merge PART... -o FILE [OPTIONS]",
    .summary = "Join film files into the image that one run would have made",
    .examples = "  tessera merge part-*.film -o room.exr -o room.png\n"
                "  tessera merge checkpoint.film -o so-far.png --denoise\n",
    .options = OPTIONS_OUTPUT | OPTIONS_TONE | OPTIONS_PRINT,
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .run = run_merge,
};
