#include "session/picture_check.h"

#include "base/file.h"
#include "pack/survey.h"
#include "session/frame_plan.h"
#include "shared/exact_math.h"

// Luminances after exposure.
#define BLACK 0.002
#define DARK 0.01
#define DIM 0.02 // Over three stops below middle grey.
#define SAMPLED_BLOCKS 32

typedef struct {
    bool is_mostly_dark, is_black, has_light;
    bool is_dim; // Most pixels have light, but too little to see.
} Brightness;

// Zero where the picture is not for a display, or is exposed to fit.
static double display_gain(const Settings *settings)
{
    bool is_shown = false;
    for (size_t i = 0; i < settings->outputs.count; i++)
        is_shown |= !image_is_linear_format(settings->outputs.items[i]) &&
                    !path_has_extension(settings->outputs.items[i], "film");
    if (!is_shown || settings->tone.exposure_mode == EXPOSURE_AUTO)
        return 0;
    return exp2(settings->tone.exposure_mode == EXPOSURE_FIXED ? settings->tone.exposure_ev : 0);
}

// Reads a sample of the blocks, and all of them only while they are black.
static Brightness measure_brightness(Film *film, double gain)
{
    size_t blocks = film_block_count(film), pixels = 0, dark = 0, dim = 0;
    Brightness brightness = {.is_black = true};
    for (size_t n = 0; n < blocks && (n < SAMPLED_BLOCKS || brightness.is_black); n++) {
        const size_t prime = 1000003;
        float rgb[3 * FILM_BLOCK_PIXELS];
        Tile area = film_read_block(film, n * prime % blocks, 0, rgb);
        for (size_t i = 0; i < (size_t)area.width * area.height; i++) {
            const float *pixel = &rgb[3 * (i / area.width * FILM_BLOCK_EDGE + i % area.width)];
            double luminance = luminance_of(pixel[0], pixel[1], pixel[2]);
            brightness.has_light |= luminance > 0;
            brightness.is_black &= gain > 0 ? luminance * gain < BLACK : luminance == 0;
            dark += gain > 0 ? luminance * gain < DARK : luminance == 0;
            dim += gain > 0 && luminance > 0 && luminance * gain < DIM;
            pixels++;
        }
    }
    brightness.is_mostly_dark = 4 * dark > 3 * pixels;
    brightness.is_dim = 2 * dim > pixels;
    return brightness;
}

static const char *explain_empty(const Framing *framing, const View *view)
{
    const Camera *camera = &view->camera;
    Vec3 toward = vec3_subtract(bounds_center(framing->bounds), camera->position);
    double depth = vec3_dot(toward, camera->forward), radius = bounds_radius(framing->bounds);
    double half_height = camera->half_height * (camera->orthographic ? 1 : depth);
    if (depth + radius < 0)
        return "the picture is empty: the scene is behind the camera";
    if (depth + radius < camera->near_plane || (camera->far_plane > 0 && depth > camera->far_plane))
        return "the picture is empty: the scene is outside the camera's near and far planes";
    if (radius * view->height < 4 * half_height)
        return "the picture is empty: the scene is too small to be seen from this camera";
    return "the picture is empty: nothing of the scene is in the camera's view";
}

static const char *explain_black(const Settings *settings, const PackedScene *packed,
                                 Surroundings around, bool has_light)
{
    const SceneHeader *header = &packed->header;
    bool has_sky = header->environment_chance > 0;
    bool has_lamps = header->local_chance > 0 || (packed->features & FEATURE_UNLIT);
    if (around.is_enclosed && !(has_lamps && has_light))
        return around.sees_cullable
                   ? "the picture is black: the camera is inside a closed surface that no light "
                     "enters; --cull looks through it"
                   : "the picture is black: the camera is inside a closed surface that no light "
                     "enters; move the camera out, or put a light in";
    if (has_light)
        return "the picture is black: its light is too dim for this exposure; --exposure auto "
               "shows it";
    if (settings->bounces == 0)
        return "the picture is black: --bounces 0 shows only what emits light";
    if (!has_sky && !has_lamps && header->directional_chance == 0)
        return "the picture is black: the scene has no light; --env studio adds some";
    if (!has_sky)
        return "the picture is black: the scene's lights do not reach what the camera sees, as "
               "when they are inside a closed surface; --env studio adds others";
    return "the picture is black: what the camera sees reflects no light";
}

PictureCheck picture_check(const Settings *settings, const PreparedScene *scene, const View *view,
                           Film *film)
{
    const PackedScene *packed = scene->packed;
    // A crop may well show nothing, and a scene without triangles has had its warning.
    if (settings->crop.width || bounds_is_empty(scene->framing.bounds))
        return (PictureCheck){0};
    CameraFrame camera = view_camera_frame(view, scene);
    if (!survey_sees_scene(packed, &camera))
        return (PictureCheck){.fault = explain_empty(&scene->framing, view)};
    Brightness brightness = measure_brightness(film, display_gain(settings));
    PictureCheck check = {.is_underexposed =
                              brightness.is_dim && settings->tone.exposure_mode != EXPOSURE_FIXED};
    if (!brightness.is_mostly_dark)
        return check;
    Surroundings around = survey_surroundings(packed, &camera);
    if (brightness.is_black)
        return (PictureCheck){.fault =
                                  explain_black(settings, packed, around, brightness.has_light)};
    check.needs_more_light = !around.is_enclosed && !film_has_layer(film_shape(film), LAYER_ALPHA);
    return check;
}
