// Sampling lamps: emissive triangles, and point, spot and directional lights.
#pragma once

#include "lib/geometry/ray.cl"
#include "lib/light/directional.cl"
#include "lib/light/light_tree.cl"
#include "lib/light/point.cl"
#include "lib/light/spherical_triangle.cl"
#include "lib/material/emission.cl"
#include "lib/material/opacity.cl"
#include "lib/photon/emitted_density.cl"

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
                                  float time, float2 u, LightChance chance, bool may_merge,
                                  LightSample *sample)
{
    Surface surface = surface_at(scene, light->instance, light->triangle, sample_triangle(u), time);
    SphericalTriangle seen;
    spherical_triangle_from(point, &surface, &seen);
    if (seen.solid_angle > 0.0f)
        surface = surface_at(scene, light->instance, light->triangle,
                             sample_spherical_triangle(&seen, &surface, u), time);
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
    sample->group = material->light_group;
    sample->pdf = chance.for_weights * pdf;
    sample->weight = material_emission(scene, material, &surface, cosine) *
                     divide(surface_coverage(scene, material, &surface), chance.real * pdf);
    if (may_merge)
        sample->photon_density =
            triangle_light_density(scene, NO_INDEX, light, &surface, -sample->direction);
}

// `choice` is at or above the environment's chance. `normal` is on the lit side, or zero if both
// are.
INLINE LightSample light_from_lamps(const Scene *scene, float3 point, float3 normal, float time,
                                    float2 u, float choice, bool may_merge)
{
    const SceneHeader *header = &scene->header;
    LightSample sample = {.distant = true};
    float distant_chance = header->environment_chance + header->directional_chance;
    if (choice < distant_chance) {
        choice = sample_remainder(choice, header->environment_chance, header->directional_chance);
        sample_directional_light(scene, point, u, choice, may_merge, &sample);
    } else if (header->local_chance > 0.0f) {
        LightChance chance = {.real = header->local_chance, .for_weights = header->local_chance};
        choice = sample_remainder(choice, distant_chance, header->local_chance);
        uint index = light_tree_pick(scene, point, normal, false, choice, &chance);
        if (index == NO_INDEX || chance.real < 0x1p-40f)
            return sample;
        __global const Light *light = scene_light(scene, index);
        sample.distant = false;
        sample.hidden_from = light->hidden_from;
        sample.group = light->group;
        if (light->kind == LIGHT_TRIANGLE)
            sample_triangle_light(scene, light, point, time, u, chance, may_merge, &sample);
        else
            sample_point_light(scene, light, point, u, chance, may_merge, &sample);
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

// The same for any direction toward a bulb.
INLINE float bulb_pdf(const Scene *scene, __global const Light *light, float3 point)
{
    return local_light_chance(scene, light, point) *
           cone_pdf(bulb_cone_height(light, squared_distance_to(light, point)));
}
