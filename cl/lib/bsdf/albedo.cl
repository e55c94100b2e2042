// Directional albedos of the rough lobes, from the host's tables.
#pragma once

#include "lib/bsdf/lobe.cl"

// Interpolates a square table whose corners are at coordinates 0 and 1.
INLINE float table_lookup(const Scene *scene, uint first, int size, float row, float column)
{
    float y = saturated(row) * (float)(size - 1), x = saturated(column) * (float)(size - 1);
    int top = min((int)y, size - 2), left = min((int)x, size - 2);
    uint at = first + top * size + left;
    float upper = lerp(scene_table(scene, at), scene_table(scene, at + 1), x - (float)left);
    float lower =
        lerp(scene_table(scene, at + size), scene_table(scene, at + size + 1), x - (float)left);
    return lerp(upper, lower, y - (float)top);
}

// The albedo of single scattering is f0 (total - schlick) + f90 schlick.
typedef struct {
    float total, schlick;
} GgxAlbedo;

INLINE GgxAlbedo ggx_albedo(const Scene *scene, float roughness, float cosine)
{
    GgxAlbedo albedo = {.total = 1.0f, .schlick = schlick_weight(cosine)};
    if (roughness >= SMOOTH_ROUGHNESS) {
        float column = square_root(cosine);
        albedo.total = table_lookup(scene, TABLE_GGX_ALBEDO, GGX_TABLE_SIZE, roughness, column);
        albedo.schlick = table_lookup(scene, TABLE_GGX_SCHLICK, GGX_TABLE_SIZE, roughness, column);
    }
    return albedo;
}

// `roughness` is along the tangent, which is x, and across it.
INLINE GgxAlbedo ggx_anisotropic_albedo(const Scene *scene, float2 roughness, float3 wo)
{
    float turn = arc_tangent2(magnitude(wo.y), magnitude(wo.x)) * (2.0f * INVERSE_PI);
    float angle = saturated(turn) * (ANISOTROPY_TABLE_ANGLES - 1);
    float along = roughness.x * (ANISOTROPY_TABLE_SIZE - 1);
    int first_angle = min((int)angle, ANISOTROPY_TABLE_ANGLES - 2);
    int first_along = min((int)along, ANISOTROPY_TABLE_SIZE - 2);
    float2 beyond = (float2)(angle - (float)first_angle, along - (float)first_along);
    GgxAlbedo albedo = {0};
    for (int corner = 0; corner < 4; corner++) {
        uint first = TABLE_ANISOTROPY +
                     ANISOTROPY_TABLE_SLICE * ((first_angle + corner / 2) * ANISOTROPY_TABLE_SIZE +
                                               first_along + corner % 2);
        float weight =
            (corner / 2 ? beyond.x : 1.0f - beyond.x) * (corner % 2 ? beyond.y : 1.0f - beyond.y);
        albedo.total += weight * table_lookup(scene, first, ANISOTROPY_TABLE_SIZE, roughness.y,
                                              square_root(wo.z));
        albedo.schlick +=
            weight * table_lookup(scene, first + ANISOTROPY_TABLE_FLOATS, ANISOTROPY_TABLE_SIZE,
                                  roughness.y, square_root(wo.z));
    }
    return albedo;
}

// What one scattering on the microsurface keeps; the lobe is scaled up to make good the rest
// (Turquin, "Practical multiple scattering compensation for microfacet models", 2019).
INLINE float glass_albedo(const Scene *scene, float eta, float roughness, float cosine)
{
    float depth = square_root(divide(magnitude(eta - 1.0f), eta + 1.0f)) * (GLASS_TABLE_SIZE - 1);
    int slice = min((int)depth, GLASS_TABLE_SIZE - 2);
    uint first =
        TABLE_GLASS_ALBEDO + ((eta < 1.0f ? GLASS_TABLE_SIZE : 0) + slice) * GLASS_TABLE_SLICE;
    float column = square_root(cosine);
    return lerp(table_lookup(scene, first, GLASS_TABLE_SIZE, roughness, column),
                table_lookup(scene, first + GLASS_TABLE_SLICE, GLASS_TABLE_SIZE, roughness, column),
                depth - (float)slice);
}
