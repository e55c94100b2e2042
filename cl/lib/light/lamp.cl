// Sampling lamps: emissive triangles, and point, spot and directional lights.
#pragma once

#include "lib/geometry/ray.cl"
#include "lib/light/light_sample.cl"
#include "lib/light/light_tree.cl"
#include "lib/light/spherical_triangle.cl"
#include "lib/material/emission.cl"
#include "lib/material/opacity.cl"
#include "lib/photon/emitted_density.cl"

INLINE __global const Light *scene_light(const Scene *scene, uint index)
{
    return SCENE_RECORD(scene, Light, SECTION_LIGHTS, index);
}

// Over solid angle, of a point of the triangle that lies at `offset`.
INLINE float triangle_sample_pdf(const SphericalTriangle *seen, const Surface *surface,
                                 float3 offset, float cosine)
{
    bool is_near = seen->solid_angle > 0.0f;
    float projected_area = max_of(magnitude(cosine) * surface->area, 0x1p-100f);
    return divide(is_near ? 1.0f : dot3(offset, offset),
                  is_near ? seen->solid_angle : projected_area);
}

INLINE void sample_triangle_light(const Scene *scene, __global const Light *light, float3 point,
                                  float2 u, LightChance chance, bool may_merge, LightSample *sample)
{
    Surface surface = surface_at(scene, light->instance, light->triangle, sample_triangle(u));
    SphericalTriangle seen;
    spherical_triangle_from(point, &surface, &seen);
    if (seen.solid_angle > 0.0f)
        surface = surface_at(scene, light->instance, light->triangle,
                             sample_spherical_triangle(&seen, &surface, u));
    __global const Material *material = scene_material(scene, surface.triangle.material);
    float3 offset = surface.position - point;
    float distance2 = dot3(offset, offset);
    sample->direction = normalized(offset);
    float cosine = -dot3(sample->direction, surface.normal);
    if (!emits_toward(material, cosine) || distance2 < 0x1p-80f ||
        magnitude(cosine) * surface.area <= distance2 * 0x1p-60f)
        return;
    float pdf = triangle_sample_pdf(&seen, &surface, offset, cosine);
    sample->target = surface_ray_origin(&surface, -offset);
    sample->pdf = chance.for_weights * pdf;
    sample->weight = material_emission(scene, material, &surface, cosine) *
                     divide(surface_coverage(scene, material, &surface), chance.real * pdf);
    if (may_merge)
        sample->photon_density =
            triangle_light_density(scene, NO_INDEX, light, &surface, -sample->direction);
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

INLINE void sample_point_light(const Scene *scene, __global const Light *light, float3 point,
                               LightChance chance, bool may_merge, LightSample *sample)
{
    sample->target = LOAD3(light->position);
    float3 offset = sample->target - point;
    float distance2 = max_of(dot3(offset, offset), 0x1p-60f);
    sample->direction = normalized(offset);
    float falloff =
        cone_falloff(light, -sample->direction) * range_falloff(light->range, distance2);
    sample->weight = LOAD3(light->intensity) * divide(falloff, distance2 * chance.real);
    if (may_merge)
        sample->photon_density =
            divide(point_light_density(scene, NO_INDEX, light, -sample->direction),
                   distance2 * chance.for_weights);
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

// `choice` is at or above the environment's chance. `normal` is on the lit side, or zero if both
// are.
INLINE LightSample light_from_lamps(const Scene *scene, float3 point, float3 normal, float2 u,
                                    float choice, bool may_merge)
{
    const SceneHeader *header = &scene->header;
    LightSample sample = {.distant = true};
    float distant_chance = header->environment_chance + header->directional_chance;
    if (choice < distant_chance) {
        float share;
        choice = sample_remainder(choice, header->environment_chance, header->directional_chance);
        __global const Light *light =
            scene_light(scene, directional_light_pick(scene, choice, &share));
        sample.direction = -LOAD3(light->direction);
        sample.weight = LOAD3(light->intensity) * reciprocal(share * header->directional_chance);
        if (may_merge)
            sample.photon_density =
                divide(directional_density(scene, NO_INDEX, point, sample.direction),
                       header->directional_chance);
    } else if (header->local_chance > 0.0f) {
        LightChance chance = {.real = header->local_chance, .for_weights = header->local_chance};
        choice = sample_remainder(choice, distant_chance, header->local_chance);
        uint index = light_tree_pick(scene, point, normal, false, choice, &chance);
        if (index == NO_INDEX || chance.real < 0x1p-40f)
            return sample;
        __global const Light *light = scene_light(scene, index);
        sample.distant = false;
        if (light->kind == LIGHT_TRIANGLE)
            sample_triangle_light(scene, light, point, u, chance, may_merge, &sample);
        else
            sample_point_light(scene, light, point, chance, may_merge, &sample);
    }
    return sample;
}

INLINE __global const Light *light_of_triangle(const Scene *scene, uint instance, uint triangle)
{
    return scene_light(scene, triangle + scene_instance(scene, instance)->light_offset);
}

// That light_from_lamps takes this local light for a point, as MIS weights count it.
INLINE float local_light_chance(const Scene *scene, __global const Light *light, float3 point)
{
    return scene->header.local_chance * light_tree_chance(scene, point, false, light->trail);
}

// The density with which light_from_lamps, at the ray's origin, would have found this emissive
// point.
INLINE float light_triangle_pdf(const Scene *scene, __global const Light *light, Ray ray,
                                const Surface *surface)
{
    SphericalTriangle seen;
    spherical_triangle_from(ray.origin, surface, &seen);
    return local_light_chance(scene, light, ray.origin) *
           triangle_sample_pdf(&seen, surface, surface->position - ray.origin,
                               dot3(ray.direction, surface->normal));
}
