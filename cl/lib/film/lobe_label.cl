// The label of light that a surface scatters: see passes.cl.
#pragma once

#include "lib/bsdf/bsdf.cl"
#include "lib/film/passes.cl"

// Whether the background shows along a direction, however blurred.
INLINE bool lets_through(const Bsdf *bsdf, float3 wi)
{
    return bsdf_crosses(bsdf, wi) && bsdf->translucent_chance == 0.0f;
}

// That of the path, after it has taken the direction `wi`. `value` is what bsdf_evaluate gives for
// that, or zero for a delta lobe.
INLINE Label label_at_surface(const Scene *scene, uint slot, const Bsdf *bsdf, float3 wi,
                              float3 value)
{
    float3 diffuse = diffuse_evaluate(wi.z > 0.0f ? bsdf->diffuse : bsdf->translucent, wi).value;
    float3 share = divide3(min3(diffuse, value), max3(value, 0x1p-60f));
    return label_scattered(label_load(scene, slot, PASS_PATH_LABEL),
                           bsdf_crosses(bsdf, wi) ? LAYER_TRANSMISSION : LAYER_SPECULAR, share,
                           lets_through(bsdf, wi));
}
