#include "cli/outputs.h"

#include "base/file.h"
#include "cli/cli.h"
#include "image/save.h"

bool outputs_check_formats(const Settings *settings, uint32_t width, uint32_t height, Error *error)
{
    for (size_t i = 0; i < settings->outputs.count; i++)
        if (!path_has_extension(settings->outputs.items[i], "film") &&
            !image_check_format(settings->outputs.items[i], width, height, error))
            return false;
    return true;
}

bool outputs_include(const Settings *settings, const char *extension)
{
    bool found = false;
    for (size_t i = 0; i < settings->outputs.count; i++)
        found |= path_has_extension(settings->outputs.items[i], extension);
    return found;
}

Buffer output_path(const Settings *settings, const char *pattern, uint32_t frame)
{
    const char *name = strrchr(pattern, '/') ? strrchr(pattern, '/') : pattern;
    const char *mark = strchr(name, '#'), *percent = strchr(name, '%'), *dot = strrchr(name, '.');
    size_t length = mark ? strspn(mark, "#") : 0, digits = mark ? length : 4;
    if (!mark && percent && percent[1 + strspn(percent + 1, "0123456789")] == 'd') {
        mark = percent;
        length = 2 + strspn(percent + 1, "0123456789");
        digits = strtoul(percent + 1, NULL, 10);
    }
    const char *place = mark ? mark : dot ? dot : name + strlen(name);
    Buffer path = {0};
    if (settings->frames.end)
        buffer_printf(&path, "%.*s%s%0*u%s", (int)(place - pattern), pattern, mark ? "" : "-",
                      (int)MIN_OF(digits, 32), frame, place + length);
    else
        buffer_append_text(&path, pattern);
    return path;
}

static bool check_destination(const Settings *settings, const char *path, Error *error)
{
    bool is_input =
        settings->stage.environment_path && file_is_same(path, settings->stage.environment_path);
    for (size_t i = 0; i < settings->arguments.count; i++)
        is_input |= file_is_same(path, settings->arguments.items[i]);
    return is_input ? FAIL(error, STATUS_USAGE,
                           "%s: this is an input of the render, and would be lost", path)
                    : file_check_writable(path, error);
}

bool outputs_check(const Settings *settings, Error *error)
{
    const char *others[] = {settings->checkpoint_path, settings->report_path, settings->trace_path};
    size_t pictures = settings->outputs.count;
    bool ok = outputs_check_formats(settings, 1, 1, error);
    for (size_t i = 0; ok && i < pictures + COUNT_OF(others); i++) {
        const char *pattern = i < pictures ? settings->outputs.items[i] : others[i - pictures];
        if (!pattern)
            continue;
        // A part may be its own checkpoint.
        for (size_t later =
                 MAX_OF(i + 1, pictures + (i < pictures && path_has_extension(pattern, "film")));
             later < pictures + COUNT_OF(others); later++)
            if (others[later - pictures] && strcmp(pattern, others[later - pictures]) == 0)
                return FAIL(error, STATUS_USAGE,
                            i < pictures
                                ? "%s: this file is already the picture"
                                : "%s: --checkpoint, --report and --trace need a file each",
                            pattern);
        Buffer path = output_path(settings, pattern, settings->frames.first);
        ok = check_destination(settings, i <= pictures ? buffer_text(&path) : pattern, error);
        buffer_free(&path);
    }
    return ok;
}

bool outputs_need_pictures(const Settings *settings)
{
    for (size_t i = 0; i < settings->outputs.count; i++)
        if (!path_has_extension(settings->outputs.items[i], "film"))
            return true;
    return false;
}

bool outputs_save(const Settings *settings, const FilmFile *negative, uint32_t frame, bool is_even,
                  bool *is_dark)
{
    SaveOptions options = {settings->tone,
                           outputs_include(settings, "exr") ? settings->extra_layers : 0,
                           settings->half, settings->denoise};
    ResolvedImage print = {0};
    Error error;
    uint32_t layers =
        options.layers | LAYER_BIT(LAYER_ALPHA) | (options.denoise ? DENOISER_LAYERS : 0);
    bool developed = outputs_need_pictures(settings), ok = true;
    if (developed && !(developed = resolved_image_create(&print, negative->film, negative->crop,
                                                         negative->stereo, layers, &error)))
        ok = !cli_fail(&error);
    if (developed && options.denoise && !(options.denoise = resolved_image_denoise(&print, &error)))
        ok = !cli_fail(&error); // The noisy picture is still worth having.
    for (size_t i = 0; i < settings->outputs.count; i++) {
        Buffer path = output_path(settings, settings->outputs.items[i], frame);
        bool can_save = path_has_extension(buffer_text(&path), "film") ? is_even : developed;
        if (can_save &&
            !resolved_image_save(&print, negative, &options, buffer_text(&path), &error))
            ok = !cli_fail(&error);
        ok &= can_save;
        buffer_free(&path);
    }
    if (is_dark)
        *is_dark = developed && !settings->transparent &&
                   tone_is_dark(&settings->tone, &print.layers[LAYER_COLOR].eyes[0]);
    resolved_image_free(&print);
    return ok;
}
