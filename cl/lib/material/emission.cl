// What a surface emits.
#pragma once

#include "lib/geometry/attributes.cl"
#include "lib/geometry/surface.cl"
#include "lib/material/texture.cl"

INLINE bool emits_toward(__global const Material *material, float front_cosine)
{
    return front_cosine > 0.0f || (material->flags & MATERIAL_DOUBLE_SIDED);
}

// The emitted radiance, on whichever sides emit.
INLINE float3 material_emission(const Scene *scene, __global const Material *material,
                                const Surface *surface)
{
    float3 emission = LOAD3(material->values.emission);
    if (material->texture_mask & 1U << SLOT_EMISSION) {
        __global const Texture *texture = material_texture(scene, material, SLOT_EMISSION);
        float2 uv =
            interpolate_uv(scene, surface->triangle, surface->barycentrics, texture->uv_set);
        emission *= texture_sample(scene, texture, uv, true).xyz;
    }
    return emission;
}
