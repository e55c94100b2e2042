// Next-event estimation: one sample over all of a scene's lights.
#pragma once

#include "lib/light_tree.cl"
#include "lib/material.cl"
#include "lib/sky.cl"

typedef struct {
    float3 direction; // Toward the light, of unit length.
    float3 target;    // Where the shadow ray ends, unless the light is distant.
    float3 weight;    // Incident radiance over the density. Zero: no sample.
    float pdf;        // Over solid angle. Zero for a light that no scattered ray can hit.
    bool distant;
} LightSample;

// One lane of Leads.
typedef struct {
    float3 direction;
    float spread, pdf;
} Lead;

INLINE __global const Light *scene_light(const Scene *scene, uint index)
{
    return SCENE_RECORD(scene, Light, SECTION_LIGHTS, index);
}

INLINE bool emits_toward(__global const Material *material, float front_cosine)
{
    return front_cosine > 0.0f || (material->flags & MATERIAL_DOUBLE_SIDED);
}

// The share of rays that a surface stops, which is also the share of its emission that is there.
INLINE float surface_coverage(const Scene *scene, __global const Material *material,
                              const Surface *surface)
{
    if (!HAS_FEATURE(FEATURE_ALPHA) ||
        !(material->flags & (MATERIAL_ALPHA_MASK | MATERIAL_ALPHA_BLEND)))
        return 1.0f;
    return material_coverage(scene, material, surface->triangle, surface->weights);
}

INLINE void sample_triangle_light(const Scene *scene, __global const Light *light, float3 point,
                                  float2 u, float chance, LightSample *sample)
{
    Surface surface = surface_at(scene, light->instance, light->triangle, sample_triangle(u));
    __global const Material *material = scene_material(scene, surface.triangle.material);
    float3 offset = surface.position - point;
    float distance2 = dot3(offset, offset);
    sample->direction = normalized(offset);
    float cosine = -dot3(sample->direction, surface.normal);
    float projected_area = magnitude(cosine) * surface.area;
    if (!emits_toward(material, cosine) || projected_area <= distance2 * 0x1p-60f ||
        distance2 < 0x1p-80f)
        return;
    sample->target = surface_departure(&surface, -offset);
    sample->pdf = chance * divide(distance2, projected_area);
    sample->weight = material_emission(scene, material, &surface) *
                     divide(surface_coverage(scene, material, &surface), sample->pdf);
}

// The cone and range fall off as KHR_lights_punctual recommends.
INLINE void sample_point_light(__global const Light *light, float3 point, float chance,
                               LightSample *sample)
{
    sample->target = LOAD3(light->position);
    float3 offset = sample->target - point;
    float distance2 = max_of(dot3(offset, offset), 0x1p-60f);
    sample->direction = normalized(offset);
    float cosine = -dot3(sample->direction, LOAD3(light->direction));
    float falloff = squared(saturated(cosine * light->cone_scale + light->cone_offset));
    if (light->range > 0.0f)
        falloff *= saturated(1.0f - squared(divide(distance2, squared(light->range))));
    sample->weight = LOAD3(light->intensity) * divide(falloff, distance2 * chance);
}

// `choice` is below the environment's chance. `normal` is on the lit side, or zero if both are.
INLINE void light_request_sky(const Scene *scene, float3 point, float3 normal, float2 u,
                              float choice, SkyRequests *requests, uint lane)
{
    put_in_lane(&requests->point, lane, point);
    put_in_lane(&requests->normal, lane, normal);
    LANE_OF(requests->u, lane) = u.x;
    LANE_OF(requests->v, lane) = u.y;
    LANE_OF(requests->choice, lane) =
        min_of(choice * reciprocal(scene->header.environment_chance), ONE_BELOW_ONE);
}

INLINE LightSample light_from_sky(const Scene *scene, const SkySamples *sky, uint lane)
{
    float chance = scene->header.environment_chance;
    return (LightSample){vector_in_lane(&sky->direction, lane), (float3)(0.0f),
                         vector_in_lane(&sky->weight, lane) * reciprocal(chance),
                         LANE_OF(sky->pdf, lane) * chance, true};
}

INLINE Lead lead_in_lane(const Leads *leads, uint lane)
{
    return (Lead){vector_in_lane(&leads->direction, lane), LANE_OF(leads->spread, lane),
                  LANE_OF(leads->pdf, lane)};
}

// For any other `choice`.
INLINE LightSample light_from_lamps(const Scene *scene, float3 point, float2 u, float choice)
{
    const SceneHeader *header = &scene->header;
    LightSample sample = {(float3)(0.0f), (float3)(0.0f), (float3)(0.0f), 0.0f, true};
    float distant_chance = header->environment_chance + header->directional_chance;
    if (choice < distant_chance) {
        float count = (float)(int)header->directional_light_count;
        float place =
            sample_remainder(choice, header->environment_chance, header->directional_chance) *
            count;
        uint index = min((uint)(int)place, header->directional_light_count - 1);
        __global const Light *light = scene_light(scene, header->local_light_count + index);
        sample.direction = -LOAD3(light->direction);
        sample.weight = LOAD3(light->intensity) * divide(count, header->directional_chance);
    } else if (header->local_chance > 0.0f) {
        float chance = header->local_chance;
        uint index = light_tree_pick(scene, point, sample_remainder(choice, distant_chance, chance),
                                     &chance);
        if (index == NO_INDEX || chance < 0x1p-40f)
            return sample;
        __global const Light *light = scene_light(scene, index);
        sample.distant = false;
        if (light->kind == LIGHT_TRIANGLE)
            sample_triangle_light(scene, light, point, u, chance, &sample);
        else
            sample_point_light(light, point, chance, &sample);
    }
    return sample;
}

// The density with which light_from_lamps, at the ray's origin, would have found this emissive
// point.
INLINE float light_triangle_pdf(const Scene *scene, Ray ray, const Surface *surface, uint triangle)
{
    uint index = triangle + scene_instance(scene, surface->instance)->light_offset;
    float chance = scene->header.local_chance *
                   light_tree_chance(scene, ray.origin, scene_light(scene, index)->trail);
    float3 offset = surface->position - ray.origin;
    float projected_area = magnitude(dot3(ray.direction, surface->normal)) * surface->area;
    return chance * divide(dot3(offset, offset), max_of(projected_area, 0x1p-100f));
}
