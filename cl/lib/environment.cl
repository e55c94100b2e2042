// Light from infinitely far away: one colour, or a latitude-longitude map with -Z at its centre.
#pragma once

#include "lib/sampler.cl"
#include "lib/scene.cl"

// Radiance, and the density over solid angle with which environment_sample finds its direction.
typedef struct {
    float3 radiance;
    float pdf;
} EnvironmentValue;

INLINE float4 environment_texel(const Scene *scene, int x, int y)
{
    return *SCENE_RECORD(scene, float4, SECTION_ENVIRONMENT,
                         (uint)y * scene->header.environment_width + (uint)x);
}

// `x` and `y` are in texels, and (column, row) is the texel that holds them.
INLINE EnvironmentValue environment_in_texel(const Scene *scene, float x, float y, int column,
                                             int row, float sin_theta)
{
    int width = scene->header.environment_width, height = scene->header.environment_height;
    float across = x - ((float)column + 0.5f), down = y - ((float)row + 0.5f);
    int other_column =
        across < 0.0f ? (column ? column : width) - 1 : (column + 1 < width ? column + 1 : 0);
    int other_row = down < 0.0f ? max(row - 1, 0) : min(row + 1, height - 1);
    float4 own = environment_texel(scene, column, row);
    float3 near =
        lerp3(own.xyz, environment_texel(scene, other_column, row).xyz, magnitude(across));
    float3 far = lerp3(environment_texel(scene, column, other_row).xyz,
                       environment_texel(scene, other_column, other_row).xyz, magnitude(across));
    EnvironmentValue value;
    value.radiance = lerp3(near, far, magnitude(down)) * LOAD3(scene->header.environment_color);
    value.pdf = divide(own.w, 2.0f * PI * PI * max_of(sin_theta, 0x1p-20f));
    return value;
}

INLINE EnvironmentValue environment_uniform(const Scene *scene)
{
    EnvironmentValue value = {LOAD3(scene->header.environment_color), 0.25f * INVERSE_PI};
    return value;
}

INLINE EnvironmentValue environment_toward(const Scene *scene, float3 direction)
{
    int width = scene->header.environment_width, height = scene->header.environment_height;
    if (!width)
        return environment_uniform(scene);
    float sin_theta = square_root(squared(direction.x) + squared(direction.z));
    float turns = arc_tangent2(direction.x, -direction.z) * (0.5f * INVERSE_PI) + 0.5f +
                  scene->header.environment_turns;
    turns = clamp_to(turns, -4.0f, 4.0f);
    float x = (turns - (float)floor_to_int(turns)) * (float)width;
    float y = saturated(arc_tangent2(sin_theta, direction.y) * INVERSE_PI) * (float)height;
    return environment_in_texel(scene, x, y, min((int)x, width - 1), min((int)y, height - 1),
                                sin_theta);
}

// Inverts a cumulative distribution of `count` cells that runs from 0 to 1. Returns the position
// in cells.
INLINE float environment_invert(const Scene *scene, uint first, uint count, float u, int *cell)
{
    uint low = 0;
    for (uint size = count; size > 1; size -= size / 2) {
        uint middle = low + size / 2;
        low = *SCENE_RECORD(scene, float, SECTION_ENVIRONMENT_CDF, first + middle) <= u ? middle
                                                                                        : low;
    }
    __global const float *bounds = SCENE_RECORD(scene, float, SECTION_ENVIRONMENT_CDF, first + low);
    *cell = (int)low;
    return (float)*cell + sample_remainder(u, bounds[0], bounds[1] - bounds[0]);
}

INLINE EnvironmentValue environment_sample(const Scene *scene, float2 u, float3 *direction)
{
    uint width = scene->header.environment_width, height = scene->header.environment_height;
    if (!width) {
        *direction = sample_spherical_cap(u, -1.0f);
        return environment_uniform(scene);
    }
    int row, column;
    float y = environment_invert(scene, 0, height, u.y, &row);
    float x = environment_invert(scene, height + 1 + row * (width + 1), width, u.x, &column);
    SineCosine theta = sine_cosine_of_turns(divide(y, (float)(int)(2 * height)));
    SineCosine phi =
        sine_cosine_of_turns(divide(x, (float)(int)width) - 0.5f - scene->header.environment_turns);
    *direction = (float3)(theta.sine * phi.sine, theta.cosine, -theta.sine * phi.cosine);
    return environment_in_texel(scene, x, y, column, row, theta.sine);
}
