// What a surface emits.
#pragma once

#include "lib/geometry/attributes.cl"
#include "lib/geometry/surface.cl"
#include "lib/material/texture.cl"
#include "shared/fresnel.h"

INLINE bool emits_toward(__global const Material *material, float front_cosine)
{
    return front_cosine > 0.0f || (material->flags & MATERIAL_DOUBLE_SIDED);
}

INLINE float4 surface_texel(const Scene *scene, __global const Material *material,
                            const Surface *surface, uint slot)
{
    if (!(material->texture_mask & 1U << slot))
        return 1.0f;
    __global const Texture *texture = material_texture(scene, material, slot);
    float2 uv = interpolate_uv(scene, surface->triangle, surface->barycentrics, texture->uv_set);
    return texture_sample(scene, texture, uv, slot < SLOT_FIRST_LINEAR, false);
}

// The radiance that leaves at this cosine to the geometric normal, on whichever sides emit. A coat
// keeps back what it would reflect, as KHR_materials_clearcoat has it.
INLINE float3 material_emission(const Scene *scene, __global const Material *material,
                                const Surface *surface, float cosine)
{
    float3 emission = LOAD3(material->values.emission) *
                      surface_texel(scene, material, surface, SLOT_EMISSION).xyz;
    if (HAS_FEATURE(FEATURE_COAT) && material->values.coat > 0.0f) {
        float coat =
            material->values.coat * saturated(surface_texel(scene, material, surface, SLOT_COAT).x);
        emission *= 1.0f - coat * lerp(COAT_REFLECTANCE, 1.0f, schlick_weight(magnitude(cosine)));
    }
    return emission;
}
