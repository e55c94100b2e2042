// Lights. A value of 1 in pbrt's picture is 1 here too.
#include "image/spectrum.h"
#include "import/pbrt/pbrt.h"
#include "scene/profile.h"
#include "scene/sky.h"
#include "shared/exact_math.h"

#define SPOT_PROFILE_HEIGHT 4096
#define CONE_EDGE 1e-3 // The least difference of a cone's two cosines.
#define MOST_PROFILE_HEIGHT 512
#define LEAST_MAP_HEIGHT 64

// pbrt's film gathers light for as long as the shutter is open.
double pbrt_exposure(const Pbrt *pbrt)
{
    const PbrtCamera *camera = &pbrt->camera;
    return fabs(camera->shutter[1] - camera->shutter[0]) * camera->iso / 100;
}

static Vec3 bounded(Vec3 color)
{
    return (Vec3){fmin(fmax(color.x, 0), 1e30), fmin(fmax(color.y, 0), 1e30),
                  fmin(fmax(color.z, 0), 1e30)};
}

static Vec3 read_strength(Pbrt *pbrt, const char *name)
{
    pbrt->scene->preferences.has_lighting = true;
    return bounded(vec3_scale(pbrt_light_color(pbrt, name),
                              parameter_number(pbrt->statement, "scale", 1) * pbrt_exposure(pbrt)));
}

// A light that is given this total is scaled by it. `per_unit` is the total of a strength of 1.
static Vec3 apply_total(Pbrt *pbrt, const char *name, Vec3 strength, double per_unit)
{
    double total = parameter_number(pbrt->statement, name, -1);
    return total > 0 && per_unit > 0 ? bounded(vec3_scale(strength, total / per_unit)) : strength;
}

static SceneLight read_placed_light(Pbrt *pbrt, const Transform *to_world, bool is_aimed)
{
    Vec3 from = parameter_point(pbrt->statement, "from", vec3_all(0));
    Vec3 along = is_aimed
                     ? vec3_subtract(parameter_point(pbrt->statement, "to", (Vec3){0, 0, 1}), from)
                     : (Vec3){0, 0, 1};
    SceneLight light = {.position = transform_point(to_world, from),
                        .direction = vec3_normalize(transform_vector(to_world, along)),
                        .cos_inner = -1,
                        .cos_outer = -1};
    if (vec3_length(light.direction) == 0 || !fits_float(vec3_length(light.position)))
        statement_report(pbrt->statement, "the light has no direction, or is too far away");
    return light;
}

// A smooth step between two cosines.
static Vec3 spot_falloff(const void *context, Vec3 direction)
{
    const double *cosines = context;
    double t = saturated((float)((direction.z - cosines[1]) / fmax(cosines[0] - cosines[1], 1e-9)));
    return vec3_all(t * t * (3 - 2 * t));
}

static void shape_spot(Pbrt *pbrt, SceneLight *light)
{
    double outer = parameter_number(pbrt->statement, "coneangle", 30);
    double inner = outer - parameter_number(pbrt->statement, "conedeltaangle", 5);
    const double cosines[2] = {sine_cosine_of_turns((float)CLAMPED(inner / 360, 0, 0.5)).cosine,
                               sine_cosine_of_turns((float)CLAMPED(outer / 360, 0, 0.5)).cosine};
    light->cos_inner = cosines[1];
    light->cos_outer = fmax(cosines[1] - CONE_EDGE, -1);
    light->intensity =
        apply_total(pbrt, "power", light->intensity, M_PI * (2 - cosines[0] - cosines[1]));
    light->profile = pbrt_recall(pbrt, cosines, sizeof cosines, pbrt->scene->textures.count) + 1;
    if (light->profile > pbrt->scene->textures.count &&
        pbrt_check_limit(pbrt, LIMIT_TEXTURE_PIXELS, (double)(pbrt->texels += SPOT_PROFILE_HEIGHT)))
        pbrt_check(pbrt, scene_add_profile(pbrt->scene, 1, SPOT_PROFILE_HEIGHT, spot_falloff,
                                           cosines, &light->profile, pbrt->importer->error));
}

typedef struct {
    PbrtMap map;
    Transform to_map;
    double peak;
} Goniometry;

static Vec3 goniometric_intensity(const void *context, Vec3 direction)
{
    const Goniometry *lamp = context;
    return vec3_scale(pbrt_map_toward(&lamp->map, transform_vector(&lamp->to_map, direction)),
                      1 / lamp->peak);
}

// The image's pole is along the light's y.
static void shape_by_image(Pbrt *pbrt, const Transform *to_world, SceneLight *light)
{
    Goniometry lamp = {.to_map = TRANSFORM_IDENTITY, .peak = 1e-30};
    const char *name = parameter_text(pbrt->statement, "filename", NULL);
    if (!name || !pbrt_load_map(pbrt, name, "sRGB", &lamp.map) || !lamp.map.image.rgba)
        return;
    lamp.map.channels = READ_MEAN;
    const TextureImage *image = &lamp.map.image;
    double mean = 0;
    for (uint32_t y = 0; y < image->height; y++) {
        for (uint32_t x = 0; x < image->width; x++) {
            lamp.peak = fmax(lamp.peak, pbrt_map_texel(&lamp.map, x, y).y);
            mean += pbrt_map_texel(&lamp.map, x, y).y / image->width / image->height;
        }
    }
    light->direction =
        vec3_length(to_world->y) > 0 ? vec3_normalize(to_world->y) : light->direction;
    light->across = to_world->x;
    lamp.to_map.y.y = copysign(1, transform_determinant(to_world));
    light->intensity = apply_total(pbrt, "power", bounded(vec3_scale(light->intensity, lamp.peak)),
                                   4 * M_PI * mean);
    uint32_t height = CLAMPED(image->height, LEAST_MAP_HEIGHT, MOST_PROFILE_HEIGHT);
    if (pbrt_check_limit(pbrt, LIMIT_TEXTURE_PIXELS,
                         (double)(pbrt->texels += (uint64_t)2 * height * height)))
        pbrt_check(pbrt, scene_add_profile(pbrt->scene, 2 * height, height, goniometric_intensity,
                                           &lamp, &light->profile, pbrt->importer->error));
    texture_image_free(&lamp.map.image);
}

// Gives it a map of at least this height, with the light that it has, and a factor of 1.
static bool enlarge_environment(Pbrt *pbrt, uint32_t height)
{
    Environment *environment = &pbrt->scene->environment;
    FloatImage before = environment->map, map;
    if (before.height >= height)
        return true;
    if (!pbrt_check_limit(pbrt, LIMIT_IMAGE_PIXELS, 2.0 * height * height) ||
        !pbrt_check(pbrt, float_image_create(&map, 2 * height, height, pbrt->importer->error)))
        return false;
    for (size_t y = 0; y < map.height; y++)
        for (size_t x = 0; x < map.width; x++)
            vec3_store(float_image_pixel(&map, x, y),
                       before.rgb
                           ? vec3_load(float_image_pixel(&before, x * before.width / map.width,
                                                         y * before.height / map.height))
                           : environment->color);
    float_image_free(&before);
    environment->map = map;
    environment->color = vec3_all(1);
    return true;
}

// Four samples a texel, so that a small sun keeps its energy. Without an image it is even.
static void add_to_map(FloatImage *map, const PbrtMap *image, const Transform *to_light,
                       Vec3 strength)
{
    FloatImage fine = {.width = 2 * map->width, .height = 2 * map->height};
    for (uint32_t y = 0; y < fine.height; y++) {
        for (uint32_t x = 0; x < fine.width; x++) {
            Vec3 direction = vec3_normalize(transform_vector(to_light, map_direction(&fine, x, y)));
            Vec3 radiance = image->image.rgba
                                ? vec3_multiply(pbrt_map_toward(image, direction), strength)
                                : strength;
            float *texel = float_image_pixel(map, x / 2, y / 2);
            vec3_store(texel, bounded(vec3_advance(vec3_load(texel), radiance, 0.25)));
        }
    }
}

// On a plane that faces the map's pole, which is at its centre.
static double map_illuminance(const PbrtMap *map)
{
    double sum = 0, width = map->image.width, height = map->image.height;
    for (uint32_t y = 0; y < map->image.height; y++) {
        for (uint32_t x = 0; x < map->image.width; x++) {
            double radius = fabs((2 * x + 1) / width - 1) + fabs((2 * y + 1) / height - 1);
            sum += vec3_luminance(pbrt_map_texel(map, x, y)) * fmax(1 - radius * radius, 0);
        }
    }
    return 4 * M_PI * sum / (width * height);
}

static void read_infinite(Pbrt *pbrt, const Transform *to_world)
{
    Environment *environment = &pbrt->scene->environment;
    const char *name = parameter_text(pbrt->statement, "filename", NULL);
    Vec3 strength = read_strength(pbrt, "L");
    Transform to_light;
    PbrtMap map = {0};
    parameter_named(pbrt->statement, "portal"); // Windows are found without it.
    if (!transform_invert(to_world, &to_light))
        statement_report(pbrt->statement, "the light's transform flattens an axis");
    if (pbrt->statement->has_failed || (name && !pbrt_load_map(pbrt, name, "sRGB", &map)))
        return;
    strength =
        apply_total(pbrt, "illuminance", strength, map.image.rgba ? map_illuminance(&map) : M_PI);
    if (map.image.width != map.image.height)
        statement_report(pbrt->statement,
                         "%.200s is not square; pbrt-v4 takes equal-area maps, which `imgtool "
                         "makeequiarea` makes",
                         name);
    else if (!map.image.rgba && !environment->map.rgb)
        environment->color = bounded(vec3_add(environment->color, strength));
    else if (enlarge_environment(pbrt, MAX_OF(map.image.height, LEAST_MAP_HEIGHT)))
        add_to_map(&environment->map, &map, &to_light, strength);
    texture_image_free(&map.image);
}

static void read_lamp(Pbrt *pbrt, const char *type, const Transform *to_world)
{
    bool is_distant = is_text(type, "distant"), is_spot = is_text(type, "spot");
    SceneLight light = read_placed_light(pbrt, to_world, is_distant || is_spot);
    light.directional = is_distant;
    light.intensity = read_strength(pbrt, is_distant ? "L" : "I");
    if (is_distant)
        light.intensity = apply_total(pbrt, "illuminance", light.intensity, 1);
    else if (is_spot)
        shape_spot(pbrt, &light);
    else if (is_text(type, "goniometric"))
        shape_by_image(pbrt, to_world, &light);
    else
        light.intensity = apply_total(pbrt, "power", light.intensity, 4 * M_PI);
    pbrt_check_memory(pbrt, LIST_PUSH(pbrt->scene->lights, light));
}

bool pbrt_read_light(Pbrt *pbrt)
{
    const char *type = statement_text(pbrt->statement);
    if (!statement_parameters(pbrt->statement))
        return false;
    Transform to_world = pbrt_transform_at(pbrt, &pbrt->state.transform, 0.5);
    if (is_text(type, "infinite"))
        read_infinite(pbrt, &to_world);
    else if (is_text(type, "point") || is_text(type, "spot") || is_text(type, "distant") ||
             is_text(type, "goniometric"))
        read_lamp(pbrt, type, &to_world);
    else
        pbrt_leave_out_type(pbrt, type);
    pbrt_leave_out_unused(pbrt, type);
    return !pbrt->statement->has_failed;
}

bool pbrt_read_area_light(Pbrt *pbrt)
{
    Statement *statement = pbrt->statement;
    const char *type = statement_text(statement);
    if (!statement_parameters(statement))
        return false;
    const char *name = parameter_text(statement, "filename", NULL);
    PbrtEmission emission = {.exists = true,
                             .is_two_sided = parameter_number(statement, "twosided", 0) != 0,
                             .radiance = {.factor = read_strength(pbrt, "L")},
                             .power = fmax(parameter_number(statement, "power", 0), 0)};
    PbrtMap map;
    if (name && pbrt_load_map(pbrt, name, "sRGB", &map))
        emission.radiance.map = pbrt_add_map(pbrt, &map).map;
    pbrt->state.emission = emission;
    pbrt_leave_out_unused(pbrt, type);
    return !statement->has_failed;
}
