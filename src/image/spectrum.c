#include "image/spectrum.h"

#include "shared/exact_math.h"

#define SHORTEST_NM 380
#define LONGEST_NM 780
#define STEP_NM 2

static double lobe(double nanometres, double peak, double width_below, double width_above)
{
    double distance = (nanometres - peak) / (nanometres < peak ? width_below : width_above);
    return exponential((float)(-0.5 * distance * distance));
}

// The CIE 1931 observer, as fitted by Wyman, Sloan and Shirley, "Simple Analytic Approximations to
// the CIE XYZ Color Matching Functions", 2013.
static Vec3 observer(double nm)
{
    return (Vec3){1.056 * lobe(nm, 599.8, 37.9, 31.0) + 0.362 * lobe(nm, 442.0, 16.0, 26.7) -
                      0.065 * lobe(nm, 501.1, 20.4, 26.2),
                  0.821 * lobe(nm, 568.8, 46.9, 40.5) + 0.286 * lobe(nm, 530.9, 16.3, 31.1),
                  1.217 * lobe(nm, 437.0, 11.8, 36.0) + 0.681 * lobe(nm, 459.0, 26.0, 13.8)};
}

Vec3 rec709_from_xyz(Vec3 xyz)
{
    static const Transform matrix = {.x = {3.2404542, -0.9692660, 0.0556434},
                                     .y = {-1.5371385, 1.8760108, -0.2040259},
                                     .z = {-0.4985314, 0.0415560, 1.0572252}};
    Vec3 rgb = transform_vector(&matrix, xyz);
    return (Vec3){fmax(rgb.x, 0), fmax(rgb.y, 0), fmax(rgb.z, 0)};
}

Vec3 spectrum_as_light(Spectrum *spectrum, const void *context)
{
    Vec3 xyz = {0, 0, 0};
    double white = 0;
    for (int nm = SHORTEST_NM; nm <= LONGEST_NM; nm += STEP_NM) {
        Vec3 response = observer(nm);
        xyz = vec3_advance(xyz, response, spectrum(context, nm));
        white += response.y;
    }
    return rec709_from_xyz(vec3_scale(xyz, 1 / white));
}

static double constant_spectrum(const void *context, double nanometres)
{
    (void)context, (void)nanometres;
    return 1;
}

Vec3 spectrum_as_factor(Spectrum *spectrum, const void *context)
{
    Vec3 own = spectrum_as_light(spectrum, context),
         white = spectrum_as_light(constant_spectrum, NULL);
    return (Vec3){own.x / white.x, own.y / white.y, own.z / white.z};
}

double blackbody_spectrum(double kelvin, double nanometres)
{
    const double second_radiation_constant = 1.438777e7; // In nanometres times kelvin.
    double micrometres = nanometres / 1000, square = micrometres * micrometres;
    double exponent = second_radiation_constant / (nanometres * fmax(kelvin, 500));
    return 1 / (square * square * micrometres * fmax(exponential((float)exponent) - 1.0, 1e-6));
}

static double blackbody_at(const void *kelvin, double nanometres)
{
    return blackbody_spectrum(*(const double *)kelvin, nanometres);
}

Vec3 blackbody_color(double kelvin)
{
    Vec3 color = spectrum_as_light(blackbody_at, &kelvin);
    return vec3_scale(color, 1 / vec3_luminance(color));
}

double vec3_luminance(Vec3 color)
{
    return luminance_of((float)color.x, (float)color.y, (float)color.z);
}
