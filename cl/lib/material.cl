// A material at a point: its textures applied to its values and to the normal.
#pragma once

#include "lib/surface.cl"

typedef struct {
    float3 base_color, specular_color;
    float metallic, roughness, specular, transmission, ior;
    float3 normal; // For shading, on the front side.
    bool solid;
} LocalMaterial;

// The emitted radiance, on whichever sides emit.
INLINE float3 material_emission(const Scene *scene, __global const Material *material,
                                const Surface *surface)
{
    float3 emission = LOAD3(material->values.emission);
    if (material->texture_mask & 1U << SLOT_EMISSION) {
        __global const Texture *texture = material_texture(scene, material, SLOT_EMISSION);
        float2 uv = interpolate_uv(scene, surface->triangle, surface->weights, texture->uv_set);
        emission *= texture_sample(scene, texture, uv, true).xyz;
    }
    return emission;
}

// The share of rays that a material with an alpha mode stops.
INLINE float material_coverage(const Scene *scene, __global const Material *material,
                               Triangle triangle, float2 weights)
{
    Coordinates at = coordinates_at(scene, triangle, weights);
    float alpha = material->values.alpha * at.color.w;
    if (material->texture_mask & 1U << SLOT_BASE_COLOR) {
        __global const Texture *texture = material_texture(scene, material, SLOT_BASE_COLOR);
        alpha *= texture_sample(scene, texture, texture->uv_set ? at.uv1 : at.uv0, false).w;
    }
    if (material->flags & MATERIAL_ALPHA_MASK)
        return alpha >= material->alpha_cutoff ? 1.0f : 0.0f;
    return alpha;
}

INLINE float3 mapped_normal(const Scene *scene, const Surface *surface,
                            __global const Texture *texture, float3 normal, float3 texel,
                            float scale)
{
    Basis basis = surface_tangent_space(scene, surface, normal, texture);
    float3 tilted = (texel * 2.0f - 1.0f) * (float3)(scale, scale, 1.0f);
    tilted.z = max_of(tilted.z, 0.01f);
    return normalized(from_local(&basis, tilted));
}

INLINE LocalMaterial material_untextured(__global const Material *material, float3 normal)
{
    __global const MaterialValues *values = &material->values;
    LocalMaterial here;
    here.base_color = LOAD3(values->base_color);
    here.specular_color = LOAD3(values->specular_color);
    here.metallic = values->metallic;
    here.roughness = values->roughness;
    here.specular = values->specular;
    here.transmission = values->transmission;
    here.ior = values->ior;
    here.normal = normal;
    here.solid = (material->flags & MATERIAL_SOLID) != 0;
    return here;
}

INLINE LocalMaterial material_at(const Scene *scene, __global const Material *material,
                                 const Surface *surface)
{
    LocalMaterial here = material_untextured(material, surface_smooth_normal(scene, surface));
    uint slots = material->texture_mask & ~(1U << SLOT_EMISSION);
    if (!slots && !scene->header.has_extras)
        return here;
    Coordinates at = coordinates_at(scene, surface->triangle, surface->weights);
    here.base_color *= at.color.xyz;
    // One loop for all slots keeps a single copy of the look-up, which GPU lanes then share.
    for (; slots; slots &= slots - 1) {
        uint slot = 31 - clz(slots & -slots);
        __global const Texture *texture = material_texture(scene, material, slot);
        float4 texel = texture_sample(scene, texture, texture->uv_set ? at.uv1 : at.uv0,
                                      slot < SLOT_FIRST_LINEAR);
        switch (slot) {
        case SLOT_BASE_COLOR:
            here.base_color *= texel.xyz;
            break;
        case SLOT_SPECULAR_COLOR:
            here.specular_color *= texel.xyz;
            break;
        case SLOT_METALLIC_ROUGHNESS:
            here.roughness *= texel.y;
            here.metallic *= texel.z;
            break;
        case SLOT_NORMAL:
            here.normal = mapped_normal(scene, surface, texture, here.normal, texel.xyz,
                                        material->values.normal_scale);
            break;
        case SLOT_SPECULAR:
            here.specular *= texel.w;
            break;
        case SLOT_TRANSMISSION:
            here.transmission *= texel.x;
            break;
        }
    }
    return here;
}

// The share of light that crosses `distance` inside a material (Beer and Lambert).
INLINE float3 medium_transmittance(__global const Material *material, float distance)
{
    float3 halvings = LOAD3(material->absorption) * distance;
    return (float3)(exponential2(-halvings.x), exponential2(-halvings.y),
                    exponential2(-halvings.z));
}
