// Point and spot lights. One with a radius is a bulb: a sphere whose radiance is the same all over,
// and along each direction gives the point's intensity. Rays hit a mesh that stands for it.
#pragma once

#include "lib/light/light_sample.cl"
#include "lib/material/texture.cl"
#include "lib/photon/emitted_density.cl"

INLINE bool is_bulb(__global const Light *light)
{
    return HAS_FEATURE(FEATURE_LAMP_SHAPES) && light->radius > 0.0f;
}

// The cone and the range fall off as KHR_lights_punctual recommends.
INLINE float cone_falloff(__global const Light *light, float3 direction)
{
    float cosine = dot3(direction, LOAD3(light->direction));
    return squared(saturated(cosine * light->cone_scale + light->cone_offset));
}

INLINE float range_falloff(float range, float distance2)
{
    return range > 0.0f ? saturated(1.0f - squared(divide(distance2, squared(range)))) : 1.0f;
}

// Before its cone.
INLINE float3 point_light_intensity(const Scene *scene, __global const Light *light,
                                    float3 direction)
{
    if (!HAS_FEATURE(FEATURE_LAMP_SHAPES) || !light->profile)
        return LOAD3(light->intensity);
    float3 axis = LOAD3(light->direction), across = LOAD3(light->across);
    float x = dot3(direction, across), y = dot3(direction, cross3(across, axis));
    float2 uv = (float2)(0.5f * arc_tangent2(y, x),
                         arc_tangent2(square_root(x * x + y * y), dot3(direction, axis)));
    __global const Texture *profile =
        SCENE_RECORD(scene, Texture, SECTION_TEXTURES, light->profile - 1);
    return LOAD3(light->intensity) *
           texture_sample(scene, profile, uv * INVERSE_PI, true, false).xyz;
}

// The cone that it fills as seen from a point; from inside, a hemisphere.
INLINE float bulb_cone_height(__global const Light *light, float distance2)
{
    return cone_height_of(clamp_to(divide(squared(light->radius), distance2), 0x1p-60f, 1.0f));
}

// Turns what is given for each steradian into the same for each unit of etendue.
INLINE float per_bulb_area(__global const Light *light)
{
    return divide(INVERSE_PI, squared(light->radius));
}

// Along `direction`, toward a point at this squared distance from its centre.
INLINE float3 bulb_radiance(const Scene *scene, __global const Light *light, float3 direction,
                            float distance2)
{
    float falloff = cone_falloff(light, direction) * range_falloff(light->range, distance2);
    return point_light_intensity(scene, light, direction) * (falloff * per_bulb_area(light));
}

INLINE float squared_distance_to(__global const Light *light, float3 point)
{
    float3 offset = LOAD3(light->position) - point;
    return max_of(dot3(offset, offset), 0x1p-60f);
}

INLINE void sample_point_light(const Scene *scene, __global const Light *light, float3 point,
                               float2 u, LightChance chance, bool may_merge, LightSample *sample)
{
    sample->target = LOAD3(light->position);
    float3 offset = sample->target - point;
    float distance2 = squared_distance_to(light, point);
    sample->direction = normalized(offset);
    float height = 0.0f;
    if (is_bulb(light)) {
        height = bulb_cone_height(light, distance2);
        sample->direction = sample_cone(sample->direction, height, u);
        float3 beside = cross3(offset, sample->direction);
        float along = dot3(offset, sample->direction);
        float depth = square_root(squared(light->radius) - dot3(beside, beside));
        sample->target = point + sample->direction * max_of(along - depth, 0.01f * light->radius);
        sample->pdf = chance.for_weights * cone_pdf(height);
    }
    // The area across which a steradian's light is spread.
    float area = is_bulb(light) ? divide(squared(light->radius), 2.0f * height) : distance2;
    float falloff =
        cone_falloff(light, -sample->direction) * range_falloff(light->range, distance2);
    sample->weight = point_light_intensity(scene, light, -sample->direction) *
                     divide(falloff, area * chance.real);
    if (!may_merge)
        return;
    float density = point_light_density(scene, NO_INDEX, light, -sample->direction);
    sample->photon_density = is_bulb(light) ? density * per_bulb_area(light)
                                            : divide(density, distance2 * chance.for_weights);
}
