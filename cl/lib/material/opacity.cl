// Alpha masks and alpha blending.
#pragma once

#include "lib/geometry/attributes.cl"
#include "lib/geometry/surface.cl"
#include "lib/material/texture.cl"

INLINE bool has_alpha(__global const Material *material)
{
    return HAS_FEATURE(FEATURE_ALPHA) &&
           (material->flags & (MATERIAL_ALPHA_MASK | MATERIAL_ALPHA_BLEND));
}

// The share of rays that a material with an alpha mode stops.
INLINE float material_coverage(const Scene *scene, __global const Material *material,
                               Triangle triangle, float2 barycentrics)
{
    Attributes at = attributes_at(scene, triangle, barycentrics);
    float alpha = material->values.alpha * at.color.w;
    uint slot = material->texture_mask & 1U << SLOT_ALPHA ? SLOT_ALPHA : SLOT_BASE_COLOR;
    if (material->texture_mask & 1U << slot) {
        __global const Texture *texture = material_texture(scene, material, slot);
        alpha *= texture_sample(scene, texture, texture->uv_set ? at.uv1 : at.uv0, false, false).w;
    }
    if (material->flags & MATERIAL_ALPHA_MASK)
        return alpha >= material->alpha_cutoff ? 1.0f : 0.0f;
    return alpha;
}

// The share of rays that a surface stops, which is also the share of its emission that is there.
INLINE float surface_coverage(const Scene *scene, __global const Material *material,
                              const Surface *surface)
{
    if (!has_alpha(material))
        return 1.0f;
    return material_coverage(scene, material, surface->triangle, surface->barycentrics);
}
