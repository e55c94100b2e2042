// The GGX distribution with height-correlated masking (Heitz, 2014), in the shading frame.
// Here and in the lobes, `wo` points to the viewer with wo.z > 0, and `wi` to the light.
#pragma once

#include "lib/sampler.cl"
#include "lib/scene.cl"
#include "shared/fresnel.h"
#include "shared/tables.h"

// The BSDF times the cosine, and the density with which sampling finds that direction.
typedef struct {
    float3 value;
    float pdf;
} Scattering;

INLINE Scattering no_scattering(void)
{
    Scattering none = {(float3)(0.0f), 0.0f};
    return none;
}

INLINE float ggx_distribution(float2 alpha, float3 half_vector)
{
    float area = alpha.x * alpha.y;
    float3 stretched = half_vector * (float3)(alpha.y, alpha.x, area);
    return INVERSE_PI * area * squared(divide(area, dot3(stretched, stretched)));
}

// |w.z| (1 + 2 Lambda(w)): the form in which Smith's masking terms are simplest.
INLINE float ggx_stretch(float2 alpha, float3 w)
{
    return length3(w * (float3)(alpha, 1.0f));
}

// The density of visible normals, over dot(wo, half_vector).
INLINE float ggx_visible_density(float2 alpha, float3 wo, float3 half_vector)
{
    return divide(2.0f * ggx_distribution(alpha, half_vector), wo.z + ggx_stretch(alpha, wo));
}

// G2(wo, wi) / G1(wo): the chance that light also gets past the microsurface toward `wi`.
INLINE float ggx_escape(float2 alpha, float3 wo, float3 wi)
{
    float stretch = ggx_stretch(alpha, wo), cosine = magnitude(wi.z);
    return divide(cosine * (wo.z + stretch), wo.z * ggx_stretch(alpha, wi) + cosine * stretch);
}

// Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023.
INLINE float3 ggx_sample_visible(float2 alpha, float3 wo, float2 u)
{
    float3 view = normalized(wo * (float3)(alpha, 1.0f));
    return normalized((sample_spherical_cap(u, -view.z) + view) * (float3)(alpha, 1.0f));
}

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
    GgxAlbedo albedo = {1.0f, schlick_weight(cosine)};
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
    float angle = saturated(turn) * (ANISOTROPY_TABLE_ANGLES - 1),
          along = roughness.x * (ANISOTROPY_TABLE_SIZE - 1);
    int first_angle = min((int)angle, ANISOTROPY_TABLE_ANGLES - 2),
        first_along = min((int)along, ANISOTROPY_TABLE_SIZE - 2);
    float2 beyond = (float2)(angle - (float)first_angle, along - (float)first_along);
    GgxAlbedo albedo = {0.0f, 0.0f};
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
