#include "session/frame_plan.h"

#include "base/clock.h"
#include "base/file.h"
#include "session/camera_record.h"
#include "session/identity.h"
#include "session/names.h"
#include "session/output.h"

FrameJob frame_plan_job(const Settings *settings)
{
    IndexRange samples = settings_sample_range(settings);
    return (FrameJob){.first_sample = samples.first,
                      .end_sample = samples.end,
                      .seed = settings->seed,
                      .bounces = settings->bounces,
                      .glass_is_free = !settings->has_bounces,
                      .tile_edge = settings->tile_edge,
                      .clamp = (float)settings->clamp,
                      .budget_ns = ns_from_seconds(settings->seconds),
                      .lock_step = settings->lock_step};
}

static Region shown_region(const Settings *settings, const View *view)
{
    return settings->crop.width ? settings->crop
                                : (Region){.width = view->width, .height = view->height};
}

bool frame_plan_check_view(const Settings *settings, const View *view, Error *error)
{
    Region crop = shown_region(settings, view);
    if (crop.x + crop.width > view->width || crop.y + crop.height > view->height)
        return FAIL(error, STATUS_USAGE, "--crop reaches outside the image of %ux%u", view->width,
                    view->height);
    return outputs_check_formats(settings, crop.width * stereo_columns(view->stereo),
                                 crop.height * stereo_rows(view->stereo), error);
}

CameraFrame view_camera_frame(const View *view, const PreparedScene *scene)
{
    StereoRig rig = {.eye_distance = view->eye_distance, .convergence = view->convergence};
    return pack_camera(scene->packed, &view->camera, (double)view->width / view->height, rig);
}

FilmShape view_film_shape(const View *view)
{
    return (FilmShape){.width = view->width,
                       .height = view->height,
                       .eyes = stereo_eye_count(view->stereo),
                       .whole_width = view->width,
                       .whole_height = view->height};
}

static uint32_t choose_layers(const Settings *settings, const PreparedScene *scene,
                              const json_t *names, bool is_classic)
{
    // Only a shadow catcher makes a scene need this feature by itself.
    bool has_catcher = scene->packed->features & FEATURE_PASSES;
    uint32_t layers = settings_film_layers(settings, is_classic && !has_catcher);
    if (layers & LIGHT_GROUP_LAYERS)
        layers = (layers & ~LIGHT_GROUP_LAYERS) | names_light_layers(names);
    return layers | (has_catcher ? CATCHER_LAYERS : 0);
}

// Cells that the crop cuts are rendered whole, so that they stop where they do in the full image.
static FilmShape choose_shape(const Settings *settings, const View *view, uint32_t layers)
{
    FilmShape shape = view_film_shape(view);
    Region crop = shown_region(settings, view);
    uint32_t grid = settings->noise > 0 ? NOISE_CELL_EDGE : 1;
    shape.layers = layers;
    shape.fades_shadows = view->frames_scene && (layers & CATCHER_LAYERS);
    shape.x = crop.x / grid * grid;
    shape.y = crop.y / grid * grid;
    shape.width = (uint32_t)MIN_OF(round_up(crop.x + crop.width, grid), view->width) - shape.x;
    shape.height = (uint32_t)MIN_OF(round_up(crop.y + crop.height, grid), view->height) - shape.y;
    return shape;
}

static bool check_resumable(const Settings *settings, const FilmFile *blank, const FilmFile *stored,
                            Error *error)
{
    if (!film_file_check_match(blank, stored, error))
        return false;
    if (!stored->ranges.count)
        return true;
    IndexRange asked = settings_sample_range(settings);
    SampleRange held = stored->ranges.items[0];
    if (stored->ranges.count > 1 || held.first != asked.first || held.end > asked.end)
        return FAIL(error, STATUS_INPUT,
                    "it has the samples %u:%u%s, which are not a start on the %u:%u asked for",
                    held.first, held.end, stored->ranges.count > 1 ? " and others" : "",
                    asked.first, asked.end);
    return true;
}

// Replaces the blank film file with the stored one, which may have the first release's layers.
static bool resume(const Settings *settings, const char *path, uint32_t classic_layers,
                   const Notifier *notifier, FilmFile *file, Error *error)
{
    FilmFile stored;
    bool ok = film_file_load(path, notifier, &stored, error);
    FilmShape shape = film_shape(file->film);
    if (ok && film_shape(stored.film).layers == classic_layers && shape.layers != classic_layers) {
        shape.layers = classic_layers;
        ok = film_renew(&file->film, shape, error);
    }
    if (ok && !check_resumable(settings, file, &stored, error))
        ok = FAIL_AT(error, "%s", path);
    if (!ok) {
        film_file_free(&stored);
        return false;
    }
    stored.planned_samples = file->planned_samples;
    json_decref(stored.names);
    json_decref(stored.attributes);
    stored.names = json_incref(file->names);
    stored.attributes = json_incref(file->attributes);
    film_file_free(file);
    *file = stored;
    bool is_finished =
        stored.ranges.count && stored.ranges.items[0].end == settings_sample_range(settings).end;
    if (is_finished)
        return true;
    if (!film_file_add_kernels(file, program_kernel_hash(), error))
        return false;
    if (file->kernels.count > stored.kernels.count)
        notifier_warn(notifier, "%s: " OTHER_KERNELS_NOTICE, path, "this run");
    return true;
}

bool frame_plan_film(const Settings *settings, const PreparedScene *scene, const View *view,
                     uint32_t frame, json_t *names, Film *spare, const Notifier *notifier,
                     FilmFile *file, Error *error)
{
    bool is_open_ended = settings->seconds > 0 || settings->noise > 0;
    *file = (FilmFile){.film = spare,
                       .stereo = view->stereo,
                       .crop = shown_region(settings, view),
                       .settings = identity_of_image(scene->identity, view, settings),
                       .names = json_incref(names),
                       .attributes = camera_attributes(view, settings, frame),
                       .is_classic = scene->framing.preferences.is_classic,
                       .planned_samples = is_open_ended ? 0 : settings_total_samples(settings)};
    if (!file->settings || !file->attributes)
        return FAIL_MEMORY(error);
    uint32_t layers = choose_layers(settings, scene, names, settings->classic);
    if (!film_renew(&file->film, choose_shape(settings, view, layers), error) ||
        !film_file_add_kernels(file, program_kernel_hash(), error))
        return false;
    if (!settings->resume || !settings->checkpoint_path)
        return true;
    Buffer path = output_path(settings, settings->checkpoint_path, frame);
    bool ok = !path.failed || FAIL_MEMORY(error);
    if (ok && file_exists(buffer_text(&path)))
        ok = resume(settings, buffer_text(&path), choose_layers(settings, scene, names, true),
                    notifier, file, error);
    buffer_free(&path);
    return ok;
}
