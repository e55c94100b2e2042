#include "scene/sky.h"

#include "image/spectrum.h"
#include "shared/exact_math.h"

#define MAP_WIDTH 256
#define GROUND_ALBEDO 0.2
#define SUN_RADIANS 0.0093
// Above the air.
#define SUN_LUX 128000
#define SUN_KELVIN 5900

// Perez's five coefficients for the luminance and the chromaticities x and y: a slope in the
// turbidity, and an offset.
static const double perez_fits[3][5][2] = {
    {{0.1787, -1.4630}, {-0.3554, 0.4275}, {-0.0227, 5.3251}, {0.1206, -2.5771}, {-0.0670, 0.3703}},
    {{-0.0193, -0.2592},
     {-0.0665, 0.0008},
     {-0.0004, 0.2125},
     {-0.0641, -0.8989},
     {-0.0033, 0.0452}},
    {{-0.0167, -0.2608},
     {-0.0950, 0.0092},
     {-0.0079, 0.2102},
     {-0.0441, -1.6537},
     {-0.0109, 0.0529}},
};

// The zenith's x and y, by falling powers of the turbidity and of the sun's angle from the zenith.
static const double zenith_fits[2][3][4] = {
    {{0.00166, -0.00375, 0.00209, 0},
     {-0.02903, 0.06377, -0.03202, 0.00394},
     {0.11693, -0.21196, 0.06052, 0.25886}},
    {{0.00275, -0.00610, 0.00317, 0},
     {-0.04214, 0.08970, -0.04153, 0.00516},
     {0.15346, -0.26756, 0.06670, 0.26688}},
};

static Vec3 toward_sun(const Sky *sky)
{
    SineCosine around = sine_cosine((float)fmod(sky->azimuth, 2 * M_PI));
    SineCosine up = sine_cosine((float)sky->elevation);
    return vec3_normalize((Vec3){up.cosine * around.sine, up.sine, -up.cosine * around.cosine});
}

// `which` is 0 for the luminance, and then x and y. `angle` is to the sun.
static double perez(const Sky *sky, int which, double height, double angle)
{
    double k[5];
    for (int i = 0; i < 5; i++)
        k[i] = perez_fits[which][i][0] * sky->turbidity + perez_fits[which][i][1];
    double cosine = sine_cosine((float)angle).cosine;
    return (1 + k[0] * exponential((float)(k[1] / fmax(height, 0.01)))) *
           (1 + k[2] * exponential((float)(k[3] * angle)) + k[4] * cosine * cosine);
}

static double at_zenith(const Sky *sky, int which)
{
    double turbidity = sky->turbidity, angle = M_PI_2 - sky->elevation, sum = 0;
    if (!which) {
        SineCosine chi = sine_cosine((float)((4.0 / 9 - turbidity / 120) * (M_PI - 2 * angle)));
        return 1000 * ((4.0453 * turbidity - 4.9710) * chi.sine / chi.cosine - 0.2155 * turbidity +
                       2.4192);
    }
    for (int row = 0; row < 3; row++) {
        const double *fit = zenith_fits[which - 1][row];
        sum = sum * turbidity + ((fit[0] * angle + fit[1]) * angle + fit[2]) * angle + fit[3];
    }
    return sum;
}

Vec3 sky_radiance(const Sky *sky, Vec3 direction)
{
    Vec3 sun = toward_sun(sky);
    double angle = arc_tangent2((float)vec3_length(vec3_cross(direction, sun)),
                                (float)vec3_dot(direction, sun));
    double values[3];
    for (int which = 0; which < 3; which++)
        values[which] = at_zenith(sky, which) * perez(sky, which, direction.y, angle) /
                        perez(sky, which, 1, M_PI_2 - sky->elevation);
    Vec3 xyz = {values[1], values[2], 1 - values[1] - values[2]};
    return rec709_from_xyz(vec3_scale(xyz, values[0] / values[2]));
}

static double solar_spectrum(const void *context, double nanometres)
{
    (void)context;
    return blackbody_spectrum(SUN_KELVIN, nanometres);
}

// The paper's terms for molecules and haze, and ozone's Chappuis band as one bell curve.
static double sunlight_spectrum(const void *context, double nanometres)
{
    const Sky *sky = context;
    float micrometres = (float)(nanometres / 1000), degrees = (float)(sky->elevation * 180 / M_PI);
    double air_mass = 1 / (toward_sun(sky).y + 0.15 * power(degrees + 3.885f, -1.253f));
    double molecules = 0.008735 * power(micrometres, -4.08f);
    double haze = (0.04608 * sky->turbidity - 0.04586) * power(micrometres, -1.3f);
    double ozone = 0.042 * exponential(-squared((micrometres - 0.595f) / 0.075f));
    return solar_spectrum(NULL, nanometres) *
           exponential((float)(-air_mass * (molecules + haze + ozone)));
}

SceneLight sky_sun(const Sky *sky)
{
    double scale = SUN_LUX / vec3_luminance(spectrum_as_light(solar_spectrum, NULL));
    return (SceneLight){.directional = true,
                        .direction = vec3_scale(toward_sun(sky), -1),
                        .intensity = vec3_scale(spectrum_as_light(sunlight_spectrum, sky), scale),
                        .cos_inner = -1,
                        .cos_outer = -1,
                        .angle = SUN_RADIANS,
                        .is_seen = true};
}

Vec3 map_direction(const FloatImage *map, uint32_t x, uint32_t y)
{
    SineCosine theta = sine_cosine_of_turns(((float)y + 0.5f) / (float)(2 * map->height));
    SineCosine phi = sine_cosine_of_turns(((float)x + 0.5f) / (float)map->width - 0.5f);
    return (Vec3){theta.sine * phi.sine, theta.cosine, -theta.sine * phi.cosine};
}

bool sky_draw(const Sky *sky, FloatImage *map, Error *error)
{
    if (!float_image_create(map, MAP_WIDTH, MAP_WIDTH / 2, error))
        return false;
    SceneLight sun = sky_sun(sky);
    Vec3 irradiance = vec3_scale(sun.intensity, -sun.direction.y);
    const double texel_angle = 2 * M_PI / MAP_WIDTH;
    for (uint32_t y = 0; y < map->height; y++) {
        for (uint32_t x = 0; x < map->width; x++) {
            Vec3 direction = map_direction(map, x, y);
            Vec3 radiance = direction.y > 0 ? sky_radiance(sky, direction)
                                            : vec3_scale(irradiance, GROUND_ALBEDO / M_PI);
            vec3_store(float_image_pixel(map, x, y), radiance);
            double solid_angle = texel_angle * texel_angle * sqrt(1 - direction.y * direction.y);
            irradiance = vec3_advance(irradiance, radiance, fmax(direction.y, 0) * solid_angle);
        }
    }
    return true;
}
