#include "image/chromaticities.h"

#include "image/spectrum.h"

// Files round the standard's figures in various ways.
#define SAME_CHROMATICITY 5e-4

const Chromaticities color_spaces[COLOR_SPACE_COUNT] = {
    [SPACE_REC709] = {.red = {0.64, 0.33},
                      .green = {0.3, 0.6},
                      .blue = {0.15, 0.06},
                      .white = {0.3127, 0.329}},
    [SPACE_ACESCG] = {.red = {0.713, 0.293},
                      .green = {0.165, 0.83},
                      .blue = {0.128, 0.044},
                      .white = {0.32168, 0.33767}},
};

// From XYZ to the responses of the Bradford transform (Lam, 1985), by columns.
static const Transform to_cones = {
    .x = {0.8951, -0.7502, 0.0389}, .y = {0.2664, 1.7135, -0.0685}, .z = {-0.1614, 0.0367, 1.0296}};

static Vec3 xyz_of(const double xy[2])
{
    return (Vec3){xy[0], xy[1], 1 - xy[0] - xy[1]};
}

// To cone responses relative to those of the space's white.
static bool to_adapted_cones(const Chromaticities *space, Transform *matrix)
{
    Transform primaries = {
        .x = xyz_of(space->red), .y = xyz_of(space->green), .z = xyz_of(space->blue)};
    Transform inverse;
    if (!transform_invert(&primaries, &inverse))
        return false;
    Vec3 amounts = transform_vector(&inverse, xyz_of(space->white));
    Transform to_xyz = {.x = vec3_scale(primaries.x, amounts.x),
                        .y = vec3_scale(primaries.y, amounts.y),
                        .z = vec3_scale(primaries.z, amounts.z)};
    Vec3 white = transform_vector(&to_cones, xyz_of(space->white));
    Transform adapt = {
        .x = {1 / white.x, 0, 0}, .y = {0, 1 / white.y, 0}, .z = {0, 0, 1 / white.z}};
    *matrix = transform_compose(&to_cones, &to_xyz);
    *matrix = transform_compose(&adapt, matrix);
    return transform_is_finite(matrix);
}

static bool is_near(const double first[2], const double second[2])
{
    return fabs(first[0] - second[0]) < SAME_CHROMATICITY &&
           fabs(first[1] - second[1]) < SAME_CHROMATICITY;
}

bool chromaticities_to_rec709(const Chromaticities *space, Transform *matrix)
{
    const Chromaticities rec709 = color_spaces[SPACE_REC709];
    *matrix = TRANSFORM_IDENTITY;
    if (is_near(space->red, rec709.red) && is_near(space->green, rec709.green) &&
        is_near(space->blue, rec709.blue) && is_near(space->white, rec709.white))
        return true;
    Transform from_space, from_rec709, to_rec709;
    if (!to_adapted_cones(space, &from_space) || !to_adapted_cones(&rec709, &from_rec709) ||
        !transform_invert(&from_rec709, &to_rec709))
        return false;
    *matrix = transform_compose(&to_rec709, &from_space);
    return true;
}

void color_space_convert(ColorSpace space, float *rgb, size_t count)
{
    Transform to_rec709, matrix;
    if (space == SPACE_REC709 || !chromaticities_to_rec709(&color_spaces[space], &to_rec709) ||
        !transform_invert(&to_rec709, &matrix))
        return;
    for (size_t i = 0; i < count; i++)
        vec3_store(&rgb[3 * i], transform_vector(&matrix, vec3_load(&rgb[3 * i])));
}

Transform white_balance_matrix(double kelvin)
{
    Transform to_relative = TRANSFORM_IDENTITY, back = TRANSFORM_IDENTITY;
    to_adapted_cones(&color_spaces[SPACE_REC709], &to_relative);
    transform_invert(&to_relative, &back);
    Vec3 white = transform_vector(&to_relative, blackbody_color(kelvin));
    Transform adapt = {
        .x = {1 / white.x, 0, 0}, .y = {0, 1 / white.y, 0}, .z = {0, 0, 1 / white.z}};
    adapt = transform_compose(&adapt, &to_relative);
    return transform_compose(&back, &adapt);
}
