#include "session/lighting.h"

#include "scene/builtin.h"
#include "session/light_option.h"

// Irradiances that the emitters would give at the scene's distances: enough from a bright lamp, and
// enough from surfaces that only glow, as glTF's do without an emissive strength.
#define LEAST_LAMP_IRRADIANCE 0.02
#define LEAST_GLOW_IRRADIANCE 0.5
#define BRIGHTEST_GLOW 1.5
#define FOG_LAYER_REACH 64 // In radii of what it holds.

// Indicator lights and glowing eyes are not meant to light a model.
static bool emitters_light_scene(const LoadedScene *loaded)
{
    const SceneSummary *summary = &loaded->summary;
    Vec3 camera = loaded->scene->cameras.items[0].position;
    double distance = fmin(vec3_length(vec3_subtract(camera, bounds_center(summary->bounds))),
                           bounds_radius(summary->bounds));
    double least =
        summary->brightest > BRIGHTEST_GLOW ? LEAST_LAMP_IRRADIANCE : LEAST_GLOW_IRRADIANCE;
    return summary->emission > least * distance * distance;
}

static bool set_sky(Sky *sky, const Settings *settings, Error *error)
{
    *sky = DEFAULT_SKY;
    sky->exists = true;
    if (settings->has_turbidity)
        sky->turbidity = settings->turbidity;
    if (!settings->has_sun)
        return true;
    double elevation = settings->sun_degrees[1];
    sky->azimuth = settings->sun_degrees[0] * M_PI / 180;
    sky->elevation = elevation * M_PI / 180;
    return (elevation >= 0 && elevation <= 90) ||
           FAIL(error, STATUS_USAGE, "--sun: expected an elevation from 0 to 90, not %g",
                elevation);
}

static bool choose_environment(LoadedScene *loaded, const Settings *settings, Error *error)
{
    Scene *scene = loaded->scene;
    Environment *environment = &scene->environment;
    LightingKind kind = settings_lighting_kind(settings);
    if (kind != LIGHTING_SKY && (settings->has_sun || settings->has_turbidity))
        return FAIL(error, STATUS_USAGE,
                    "--sun and --turbidity need --env sky; --light sun adds a sun alone");
    loaded->lit_as_authored =
        kind == LIGHTING_DEFAULT &&
        (scene->preferences.has_lighting ||
         (scene->cameras.count && (scene->lights.count || emitters_light_scene(loaded))));
    if (loaded->lit_as_authored)
        return true;
    environment_free_map(environment);
    environment->color = kind == LIGHTING_COLOR ? settings->lighting.color : vec3_all(1);
    if (kind == LIGHTING_FILE)
        return image_load_linear(settings->lighting.path,
                                 import_limit(&settings->import, LIMIT_IMAGE_PIXELS),
                                 &environment->map, error);
    if (kind == LIGHTING_SKY)
        return set_sky(&environment->sky, settings, error);
    loaded->has_studio_lighting = kind != LIGHTING_COLOR;
    return kind == LIGHTING_COLOR ||
           builtin_lighting_create(environment, scene->preferences.is_classic, error);
}

// Seen from within, the fog fills the scene's box, so that daylight reaches a room undimmed. From
// without, the sides of that box would show, so it is a wide layer over the eye and the lamps.
static void add_fog(LoadedScene *loaded, const Settings *settings)
{
    Scene *scene = loaded->scene;
    Fog *fog = &scene->environment.fog;
    *fog = (Fog){.scattering = vec3_scale(settings->fog_color, settings->fog_density),
                 .absorption = vec3_scale(vec3_subtract(vec3_all(1), settings->fog_color),
                                          settings->fog_density),
                 .anisotropy = settings->fog_anisotropy};
    Framing framing = loaded_scene_framing(loaded);
    Bounds held = framing.bounds;
    View view;
    Error later; // The job reports it.
    if (!view_choose(&framing, &settings->view, &view, &later) ||
        bounds_contain(held, view.camera.position))
        return;
    bounds_include(&held, view.camera.position);
    for (size_t i = 0; i < scene->lights.count; i++)
        if (!scene->lights.items[i].directional)
            bounds_include(&held, scene->lights.items[i].position);
    double radius = bounds_radius(held);
    Vec3 margin = {FOG_LAYER_REACH * radius, radius / 4, FOG_LAYER_REACH * radius};
    fog->has_bounds = true;
    fog->bounds = (Bounds){vec3_subtract(held.low, margin), vec3_add(held.high, margin)};
}

bool lighting_set_up(LoadedScene *loaded, const Settings *settings, Error *error)
{
    Scene *scene = loaded->scene;
    if (!choose_environment(loaded, settings, error))
        return false;
    scene->environment.color = vec3_scale(scene->environment.color, settings->environment_strength);
    scene->environment.rotation_turns += settings->environment_degrees / 360;
    for (size_t i = 0; i < settings->lights.count; i++)
        if (!light_option_add(settings->lights.items[i], loaded->summary.bounds, &settings->import,
                              scene, error))
            return false;
    if (settings->fog_density > 0)
        add_fog(loaded, settings);
    return true;
}
