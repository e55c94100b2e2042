// Directional lights. One with an angle is a disc in the sky, which rays can find.
#pragma once

#include "lib/light/light_sample.cl"
#include "lib/photon/emitted_density.cl"

INLINE bool has_disc(__global const Light *light)
{
    return HAS_FEATURE(FEATURE_LAMP_SHAPES) && light->cone_height > 0.0f;
}

// By strength. Sets `share` to the chance of the one that it returns.
INLINE uint directional_light_pick(const Scene *scene, float u, float *share)
{
    uint index = scene->header.local_light_count;
    uint last = index + scene->header.directional_light_count - 1;
    for (; index < last && u >= scene_light(scene, index)->share; index++)
        u -= scene_light(scene, index)->share;
    *share = scene_light(scene, index)->share;
    return index;
}

INLINE float3 sample_toward_directional(__global const Light *light, float2 u)
{
    float3 center = -LOAD3(light->direction);
    return has_disc(light) ? sample_cone(center, light->cone_height, u) : center;
}

// Its radiance times its solid angle. `intensity` is what a surface gets that faces it.
INLINE float3 directional_strength(__global const Light *light)
{
    float3 irradiance = LOAD3(light->intensity);
    return has_disc(light) ? irradiance * divide(2.0f, 2.0f - light->cone_height) : irradiance;
}

// Of a direction in its disc, once a directional light is to be sampled.
INLINE float disc_pdf(__global const Light *light)
{
    return light->share * cone_pdf(light->cone_height);
}

INLINE bool is_in_disc(__global const Light *light, float3 direction)
{
    float3 chord = direction + LOAD3(light->direction);
    return has_disc(light) && dot3(chord, chord) <= 2.0f * light->cone_height;
}

INLINE void sample_directional_light(const Scene *scene, float3 point, float2 u, float choice,
                                     bool may_merge, LightSample *sample)
{
    float share, chance = scene->header.directional_chance;
    __global const Light *light = scene_light(scene, directional_light_pick(scene, choice, &share));
    sample->direction = sample_toward_directional(light, u);
    sample->weight = directional_strength(light) * reciprocal(share * chance);
    sample->pdf = has_disc(light) ? chance * disc_pdf(light) : 0.0f;
    sample->hidden_from = light->hidden_from;
    sample->group = light->group;
    if (!may_merge)
        return;
    float density = directional_density(scene, NO_INDEX, point, sample->direction);
    sample->photon_density = has_disc(light) ? density * disc_pdf(light) : divide(density, chance);
}
