#include "session/output.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "image/denoise.h"
#include "session/camera_record.h"
#include "session/snapshot_state.h"

bool outputs_check_formats(const Settings *settings, uint32_t width, uint32_t height, Error *error)
{
    for (size_t i = 0; i < settings->outputs.count; i++)
        if (!path_has_extension(settings->outputs.items[i], "film") &&
            !video_is_format(settings->outputs.items[i]) &&
            !image_check_format(settings->outputs.items[i], width, height, error))
            return false;
    return true;
}

void outputs_warn_of_alpha(const Settings *settings, const Notifier *notifier)
{
    for (size_t i = 0; i < settings->outputs.count; i++) {
        const char *path = settings->outputs.items[i];
        if (image_format_has_alpha(path) || video_format_has_alpha(path) ||
            path_has_extension(path, "film"))
            continue;
        if (image_is_linear_format(path))
            notifier_warn(notifier,
                          "%s: this format has no alpha, so the background is black; .exr has",
                          path);
        else if (!settings->background.exists)
            notifier_warn(notifier,
                          "%s: this format has no alpha, so the background is black; use %s, or "
                          "give --background",
                          path, video_is_format(path) ? ".webm" : ".png");
    }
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
    if (settings_has_frames(settings) && !video_is_format(pattern))
        buffer_printf(&path, "%.*s%s%0*u%s", (int)(place - pattern), pattern, mark ? "" : "-",
                      (int)MIN_OF(digits, 32), frame, place + length);
    else
        buffer_append_text(&path, pattern);
    return path;
}

static bool needs_pictures(const Settings *settings)
{
    for (size_t i = 0; i < settings->outputs.count; i++)
        if (!path_has_extension(settings->outputs.items[i], "film"))
            return true;
    return false;
}

static bool check_destination(const Settings *settings, const Words *inputs, const char *path,
                              Error *error)
{
    const char *others[] = {settings->lighting.path, settings->background.path, settings->cameras};
    bool is_input = false;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        is_input |= others[i] && file_is_same(path, others[i]);
    for (size_t i = 0; i < inputs->count; i++)
        is_input |= file_is_same(path, inputs->items[i]);
    if (is_input)
        return FAIL(error, STATUS_USAGE, "%s: this is an input of the render, and would be lost",
                    path);
    return file_check_writable(path, error);
}

static bool check_numbered(const Settings *settings, const Words *inputs, const char *pattern,
                           Error *error)
{
    Buffer path = output_path(settings, pattern, settings->frames.first);
    bool ok = path.failed ? FAIL_MEMORY(error)
                          : check_destination(settings, inputs, buffer_text(&path), error);
    buffer_free(&path);
    return ok;
}

// With frames, as the first of them is named.
static bool are_same(const Settings *settings, const char *pattern, const char *other_pattern)
{
    if (!pattern || !other_pattern)
        return false;
    const char *patterns[] = {pattern, other_pattern};
    Buffer paths[2] = {{0}};
    for (int i = 0; i < 2; i++) {
        if (patterns[i] == settings->report_path || patterns[i] == settings->trace_path)
            buffer_append_text(&paths[i], patterns[i]);
        else
            paths[i] = output_path(settings, patterns[i], settings->frames.first);
    }
    bool is_same = file_will_be_same(buffer_text(&paths[0]), buffer_text(&paths[1]));
    buffer_free(&paths[0]);
    buffer_free(&paths[1]);
    return is_same;
}

static bool check_distinct(const Settings *settings, Error *error)
{
    const char *checkpoint = settings->checkpoint_path, *report = settings->report_path,
               *trace = settings->trace_path;
    for (size_t i = 0; i < settings->outputs.count; i++) {
        const char *path = settings->outputs.items[i];
        for (size_t other = 0; other < i; other++)
            if (are_same(settings, path, settings->outputs.items[other]))
                return FAIL(error, STATUS_USAGE, "%s: this is the same file as the output %s", path,
                            settings->outputs.items[other]);
        bool may_be_checkpoint = path_has_extension(path, "film"); // As a part may be.
        if (are_same(settings, path, report) || are_same(settings, path, trace) ||
            (are_same(settings, path, checkpoint) && !may_be_checkpoint))
            return FAIL(error, STATUS_USAGE, "%s: this file is already the picture", path);
    }
    if (are_same(settings, checkpoint, report) || are_same(settings, checkpoint, trace) ||
        are_same(settings, report, trace))
        return FAIL(error, STATUS_USAGE, "%s: --checkpoint, --report and --trace need a file each",
                    are_same(settings, report, trace) ? report : checkpoint);
    return true;
}

static bool check_video(const Settings *settings, const char *path, Error *error)
{
    if (!settings_has_frames(settings))
        return FAIL(error, STATUS_USAGE, "%s: a video needs --frames or --cameras", path);
    if (settings->resume)
        return FAIL(error, STATUS_USAGE,
                    "%s: --resume cannot add to a video; write numbered pictures instead", path);
    return video_check(path, error);
}

static bool check_camera_record(const Settings *settings, const Words *inputs, Error *error)
{
    Buffer path = camera_record_path(settings);
    bool ok = path.failed ? FAIL_MEMORY(error)
                          : check_destination(settings, inputs, buffer_text(&path), error);
    buffer_free(&path);
    return ok;
}

bool outputs_check(const Settings *settings, const Words *inputs, Error *error)
{
    if (!outputs_check_formats(settings, 1, 1, error) || !check_distinct(settings, error))
        return false;
    for (size_t i = 0; i < settings->outputs.count; i++) {
        const char *path = settings->outputs.items[i];
        if ((video_is_format(path) && !check_video(settings, path, error)) ||
            !check_numbered(settings, inputs, path, error))
            return false;
    }
    if (settings->cameras && settings->outputs.count &&
        !check_camera_record(settings, inputs, error))
        return false;
    if (settings->checkpoint_path &&
        !check_numbered(settings, inputs, settings->checkpoint_path, error))
        return false;
    const char *records[] = {settings->report_path, settings->trace_path};
    for (size_t i = 0; i < COUNT_OF(records); i++)
        if (records[i] && !check_destination(settings, inputs, records[i], error))
            return false;
    bool only_films = settings->outputs.count && !needs_pictures(settings);
    ImageStyle style = settings_image_style(settings);
    return only_films ||
           (image_check_style(&style, error) && (!settings->denoise || denoiser_check(error)));
}

typedef struct {
    const Notifier *notifier;
    Error *first;
    bool any;
} Failures;

static void note_failure(Failures *failures, const Error *error)
{
    notifier_warn(failures->notifier, "%s", error->message);
    if (!failures->any)
        *failures->first = *error;
    failures->any = true;
}

// `image` may be empty.
static void save_files(const Settings *settings, const Snapshot *snapshot,
                       const ResolvedImage *image, const Destination *destination, Failures *failed)
{
    SaveOptions style = {.image = settings_image_style(settings), .layers = snapshot->style.layers};
    const Picture *picture = image->color.eyes[0].rgb ? &image->color : NULL;
    Error cause;
    for (size_t i = 0; i < settings->outputs.count; i++) {
        const char *pattern = settings->outputs.items[i];
        if (video_is_format(pattern) || (!picture && !path_has_extension(pattern, "film")))
            continue;
        Buffer path = output_path(settings, pattern, destination->frame);
        bool saved = path.failed
                         ? FAIL_MEMORY(&cause)
                         : snapshot_write(snapshot, image, &style, buffer_text(&path), &cause);
        if (saved)
            notifier_warn(&destination->saved, "%s", buffer_text(&path));
        else
            note_failure(failed, &cause);
        buffer_free(&path);
    }
    ImageExtras extras = resolved_image_extras(image, &snapshot->file);
    if (destination->videos && !video_set_add(destination->videos, destination->video_turn, picture,
                                              &style.image, &extras, &cause))
        note_failure(failed, &cause);
}

bool outputs_save(const Settings *settings, const Snapshot *snapshot,
                  const Destination *destination, Error *error)
{
    Failures failed = {.notifier = &destination->failures, .first = error};
    ResolvedImage image = {0};
    Error cause;
    if (needs_pictures(settings) &&
        !snapshot_resolve(snapshot, settings->denoise, &image, &cause)) {
        note_failure(&failed, &cause);
        resolved_image_free(&image);
    }
    // The noisy picture is still worth having.
    int64_t start_ns = clock_now_ns();
    if (image.color.eyes[0].rgb && settings->denoise && !resolved_image_denoise(&image, &cause))
        note_failure(&failed, &cause);
    if (settings->denoise && destination->denoising_ns)
        *destination->denoising_ns = clock_now_ns() - start_ns;
    save_files(settings, snapshot, &image, destination, &failed);
    resolved_image_free(&image);
    return !failed.any;
}
