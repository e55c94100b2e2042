#include "cli/shooting.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/outputs.h"
#include "shared/exact_math.h"

#define DEFAULT_FRAMES_PER_SECOND 24
#define DEFAULT_CHECKPOINT_SECONDS 60
#define MOST_ADAPTIVE_SPP 4096 // Unless --spp says otherwise.

static uint32_t film_layers(const Settings *settings)
{
    return (settings->extra_layers & ~LAYER_BIT(LAYER_SAMPLES)) |
           (settings->denoise ? DENOISER_LAYERS : 0) |
           (settings->transparent ? LAYER_BIT(LAYER_ALPHA) : 0) |
           (settings->noise > 0 ? LAYER_BIT(LAYER_VARIANCE) : 0);
}

bool shooting_complete_settings(Settings *settings, Error *error)
{
    bool has_frames = settings->frames.end;
    const struct {
        bool applies;
        const char *message;
    } faults[] = {
        {!settings->outputs.count, NO_OUTPUT_ADVICE},
        {settings->samples.end && settings->noise > 0,
         "--noise judges all of a pixel's samples, so it cannot be split with --samples"},
        {settings->spp && settings->samples.end > settings->spp, "--samples goes beyond --spp"},
        {settings->resume && !settings->checkpoint_path && !has_frames,
         "--resume needs --checkpoint or --frames"},
        {settings->checkpoint_seconds > 0 && !settings->checkpoint_path,
         "--checkpoint-every needs --checkpoint"},
        {(settings->frames_per_second > 0 || settings->turntable || settings->turn_frames) &&
             !has_frames,
         "--fps, --turntable and --turn-frames need --frames"},
        {settings->extra_layers && !outputs_include(settings, "exr") &&
             !outputs_include(settings, "film"),
         "--aov needs an .exr or a .film output"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (faults[i].applies)
            return FAIL(error, STATUS_USAGE, "%s", faults[i].message);
    if (!settings->spp && (settings->samples.end || settings->noise > 0))
        settings->spp = settings->samples.end ? settings->samples.end : MOST_ADAPTIVE_SPP;
    settings->frames_per_second =
        settings->frames_per_second > 0 ? settings->frames_per_second : DEFAULT_FRAMES_PER_SECOND;
    settings->checkpoint_seconds = settings->checkpoint_seconds > 0 ? settings->checkpoint_seconds
                                                                    : DEFAULT_CHECKPOINT_SECONDS;
    settings->turntable |= settings->turn_frames != 0;
    settings->turn_frames = settings->turn_frames ? settings->turn_frames : settings->frames.end;
    settings->stage.features = film_layers(settings) & FIRST_HIT_LAYERS ? FEATURE_FIRST_HITS : 0;
    settings->stage.import.posed |= has_frames && !settings->turntable;
    return true;
}

bool shooting_is_animated(const Settings *settings, const Stage *first)
{
    return settings->frames.end && !settings->turntable && first->scene->animation_seconds > 0;
}

double shooting_frame_seconds(const Settings *settings, uint32_t frame)
{
    return settings->stage.import.pose_seconds + frame / settings->frames_per_second;
}

bool shooting_load_pose(const Settings *settings, const Stage *first, double seconds,
                        unsigned layouts, Stage *stage, Error *error)
{
    if (!stage_load_pose(stage, &settings->stage, first, seconds, error) ||
        !stage_pack(stage, layouts, error))
        return false;
    stage->is_posed = true;
    stage->pose_seconds = seconds;
    return true;
}

// About the vertical through the point in focus. A camera that was not given moves back first, so
// that the scene fits from every side.
static void turn_camera(const Settings *settings, const Stage *stage, uint32_t frame, View *view)
{
    Camera *camera = &view->camera;
    Bounds bounds = stage->summary.bounds;
    if (!stage->cameras.count && !settings->view.has_eye && !settings->view.has_target &&
        !camera->orthographic && !bounds_is_empty(bounds)) {
        Vec3 center = bounds_center(bounds), size = vec3_subtract(bounds.high, center);
        double reach = sqrt(size.x * size.x + size.z * size.z);
        size = (Vec3){0.85 * reach, size.y, 0.85 * reach};
        camera_frame_bounds(camera, (Bounds){vec3_subtract(center, size), vec3_add(center, size)},
                            (double)view->width / view->height);
    }
    SineCosine half = sine_cosine_of_turns((float)(frame % settings->turn_frames) /
                                           (float)(2 * settings->turn_frames));
    Transform turn = transform_from_parts(
        (Vec3){0, 0, 0}, (double[4]){0, half.sine, 0, half.cosine}, (Vec3){1, 1, 1});
    Vec3 pivot = vec3_advance(camera->position, camera->forward, camera->focus_distance);
    turn.origin = vec3_subtract(pivot, transform_vector(&turn, pivot));
    camera_move(camera, &turn);
}

static Region shown_region(const Settings *settings, const View *view)
{
    return settings->crop.width ? settings->crop : (Region){0, 0, view->width, view->height};
}

bool shooting_choose_view(const Settings *settings, const Stage *stage, uint32_t frame, View *view,
                          Error *error)
{
    if (!stage_choose_view(stage, &settings->view, view, error))
        return false;
    if (settings->frames.end && !(stage->packed && stage->is_posed))
        turn_camera(settings, stage, frame, view);
    Region crop = shown_region(settings, view);
    if (crop.x + crop.width > view->width || crop.y + crop.height > view->height)
        return FAIL(error, STATUS_USAGE, "--crop reaches outside the image of %ux%u", view->width,
                    view->height);
    return outputs_check_formats(settings, crop.width * stereo_columns(view->stereo),
                                 crop.height * stereo_rows(view->stereo), error);
}

static json_t *hash_to_json(uint64_t hash)
{
    char text[17];
    snprintf(text, sizeof text, "%016" PRIx64, hash);
    return json_string(text);
}

json_t *shooting_describe_scene(const Settings *settings, const Stage *stage)
{
    static const char *const lightings[] = {"default", "studio", "color", "file"};
    const StageRequest *request = &settings->stage;
    const ImportOptions *import = &request->import;
    Vec3 color = request->environment_color;
    bool is_frame = stage->packed && stage->is_posed;
    // clang-format off
    return json_pack("{so,s[so,fff,ff],s[ooo],so,sb,sb,sb}",
        "scene", request->scene_path ? hash_to_json(stage->content_hash) : json_string("built-in"),
        "environment", lightings[request->lighting], hash_to_json(stage->environment_hash), color.x, color.y, color.z,
                       request->environment_strength > 0 ? request->environment_strength : 1.0, request->environment_degrees,
        "choices", text_to_json(import->scene ? import->scene : ""), text_to_json(import->variant ? import->variant : ""),
                   text_to_json(import->animation ? import->animation : ""),
        "pose", import->posed ? json_real(is_frame ? stage->pose_seconds : import->pose_seconds) : json_null(),
        "z_up", request->z_up,
        "ground", request->ground,
        "cull", request->cull);
    // clang-format on
}

static json_t *describe_settings(const Settings *settings, const Stage *stage, const View *view)
{
    const Camera *c = &view->camera;
    // clang-format off
    return json_extended(shooting_describe_scene(settings, stage), json_pack("{s[fff,fff,fff,bfff,ff],sI,si,sf,sf,si}",
        "camera", c->position.x, c->position.y, c->position.z, c->forward.x, c->forward.y, c->forward.z, c->up.x, c->up.y, c->up.z,
                  c->orthographic, c->half_height, c->lens_radius, c->focus_distance, view->rig.eye_distance, view->rig.convergence,
        "seed", (json_int_t)settings->seed,
        "bounces", settings->bounces,
        "clamp", settings->clamp,
        "noise", settings->noise,
        "aov", settings->extra_layers));
    // clang-format on
}

// Cells that the crop cuts are rendered whole, so that they stop where they do in the full image.
static FilmShape choose_shape(const Settings *settings, const Stage *stage, const View *view,
                              Region crop)
{
    FilmShape shape = view_film_shape(view, stage->packed);
    uint32_t grid = settings->noise > 0 ? NOISE_CELL_EDGE : 1;
    shape.layers = film_layers(settings);
    shape.x = crop.x / grid * grid;
    shape.y = crop.y / grid * grid;
    shape.width = (uint32_t)MIN_OF(round_up(crop.x + crop.width, grid), view->width) - shape.x;
    shape.height = (uint32_t)MIN_OF(round_up(crop.y + crop.height, grid), view->height) - shape.y;
    return shape;
}

static bool resume(const Settings *settings, const char *path, FilmFile *negative, Error *error)
{
    FilmFile stored;
    uint32_t first = settings->samples.first,
             end = settings->samples.end ? settings->samples.end : settings_end_sample(settings);
    bool ok = film_file_load(path, &stored, error);
    if (ok && !film_file_check_match(negative, &stored, error))
        ok = FAIL_AT(error, "%s", path);
    const SampleRange *range = stored.ranges.items;
    if (ok && stored.ranges.count &&
        (stored.ranges.count > 1 || range->first != first || range->end > end))
        ok = FAIL(error, STATUS_INPUT,
                  "%s: it has the samples %u:%u%s, which are not a start on the %u:%u asked for",
                  path, range->first, range->end, stored.ranges.count > 1 ? " and others" : "",
                  first, end);
    stored.planned_samples = negative->planned_samples;
    film_file_free(ok ? negative : &stored);
    if (ok)
        *negative = stored;
    return ok;
}

bool shooting_load_negative(const Settings *settings, const Stage *stage, const View *view,
                            uint32_t frame, FilmFile *negative, Error *error)
{
    Region crop = shown_region(settings, view);
    Film *film = negative->film;
    negative->film = NULL;
    film_file_free(negative);
    *negative = (FilmFile){film, view->stereo, crop, describe_settings(settings, stage, view),
                           .planned_samples = settings->seconds > 0 || settings->noise > 0
                                                  ? 0
                                                  : settings_end_sample(settings)};
    if (!film_renew(&negative->film, choose_shape(settings, stage, view, crop), error) ||
        !(negative->settings || FAIL_MEMORY(error)))
        return false;
    Buffer path =
        output_path(settings, settings->checkpoint_path ? settings->checkpoint_path : "", frame);
    bool ok = !settings->resume || !settings->checkpoint_path || !file_exists(buffer_text(&path)) ||
              resume(settings, buffer_text(&path), negative, error);
    buffer_free(&path);
    return ok;
}
