// Light from infinitely far away: one colour, or a latitude-longitude map with -Z at its centre.
#pragma once

#include "lib/gather.cl"

// Radiance, and the density over solid angle with which environment_sample finds its direction.
typedef struct {
    Vectors radiance;
    Floats pdf;
} EnvironmentValues;

INLINE Vectors4 environment_texels(const Scene *scene, Ints x, Ints y)
{
    return gather_vectors4(scene, SECTION_ENVIRONMENT,
                           y * (int)scene->header.environment_width + x);
}

// `x` and `y` are in texels, and (column, row) is the texel that holds them.
INLINE EnvironmentValues environment_in_texel(const Scene *scene, Floats x, Floats y, Ints column,
                                              Ints row, Floats sin_theta)
{
    int width = scene->header.environment_width, height = scene->header.environment_height;
    Floats across = x - (to_floats(column) + 0.5f), down = y - (to_floats(row) + 0.5f);
    Ints other_column =
        across < 0.0f ? (column > 0 ? column : width) - 1 : (column + 1 < width ? column + 1 : 0);
    Ints other_row = down < 0.0f ? LANE_MAX(row - 1, 0) : LANE_MIN(row + 1, height - 1);
    Vectors4 own = environment_texels(scene, column, row);
    Vectors near = vectors_between(own.xyz, environment_texels(scene, other_column, row).xyz,
                                   magnitudes(across));
    Vectors far =
        vectors_between(environment_texels(scene, column, other_row).xyz,
                        environment_texels(scene, other_column, other_row).xyz, magnitudes(across));
    Vectors mixed = vectors_between(near, far, magnitudes(down));
    const float *color = scene->header.environment_color;
    return (EnvironmentValues){
        .radiance = {mixed.x * color[0], mixed.y * color[1], mixed.z * color[2]},
        .pdf = quotients(own.w, 2.0f * PI * PI * maxes_of(sin_theta, 0x1p-20f))};
}

INLINE EnvironmentValues environment_uniform(const Scene *scene)
{
    return (EnvironmentValues){.radiance = vectors_all(LOAD3(scene->header.environment_color)),
                               .pdf = 0.25f * INVERSE_PI};
}

INLINE EnvironmentValues environment_toward(const Scene *scene, Vectors direction)
{
    int width = scene->header.environment_width, height = scene->header.environment_height;
    if (!width)
        return environment_uniform(scene);
    Floats sin_theta = square_roots(direction.x * direction.x + direction.z * direction.z);
    Floats turns = arc_tangents2(direction.x, -direction.z) * (0.5f * INVERSE_PI) + 0.5f +
                   scene->header.environment_turns;
    turns = clamps_to(turns, -4.0f, 4.0f);
    Floats whole = to_floats(to_ints(turns));
    Floats x = (turns - (whole > turns ? whole - 1.0f : whole)) * (float)width;
    Floats y =
        clamps_to(arc_tangents2(sin_theta, direction.y) * INVERSE_PI, 0.0f, 1.0f) * (float)height;
    Ints column = to_ints(x), row = to_ints(y);
    return environment_in_texel(scene, x, y, LANE_MIN(column, width - 1), LANE_MIN(row, height - 1),
                                sin_theta);
}

// Inverts a cumulative distribution of `count` cells that runs from 0 to 1. Returns the position
// in cells.
INLINE Floats environment_invert(const Scene *scene, Ints first, int count, Floats u, Ints *cell)
{
    Ints low = first;
    for (int size = count; size > 1; size -= size / 2) {
        Ints middle = low + size / 2;
        low = gather_floats(scene, SECTION_ENVIRONMENT_CDF, middle) <= u ? middle : low;
    }
    Floats start = gather_floats(scene, SECTION_ENVIRONMENT_CDF, low);
    Floats end = gather_floats(scene, SECTION_ENVIRONMENT_CDF, low + 1);
    *cell = low - first;
    return to_floats(*cell) + remainders(u, start, end - start);
}

INLINE EnvironmentValues environment_sample(const Scene *scene, Floats u, Floats v,
                                            Vectors *direction)
{
    int width = scene->header.environment_width, height = scene->header.environment_height;
    SinesCosines theta, phi;
    if (!width) {
        Floats z = 1.0f - u * 2.0f;
        Floats radius = square_roots(1.0f - z * z);
        sines_cosines_of_turns(v, &phi);
        *direction = (Vectors){phi.cosine * radius, phi.sine * radius, z};
        return environment_uniform(scene);
    }
    Ints row, column;
    Floats y = environment_invert(scene, 0, height, v, &row);
    Floats x = environment_invert(scene, height + 1 + row * (width + 1), width, u, &column);
    sines_cosines_of_turns(quotients(y, (float)(2 * height)), &theta);
    sines_cosines_of_turns(quotients(x, (float)width) - 0.5f - scene->header.environment_turns,
                           &phi);
    *direction = (Vectors){theta.sine * phi.sine, theta.cosine, -theta.sine * phi.cosine};
    return environment_in_texel(scene, x, y, column, row, theta.sine);
}
