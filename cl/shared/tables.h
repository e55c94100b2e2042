// Small look-up tables that the host computes and kernels interpolate. Offsets are in floats.
#pragma once

// Linear values of the 256 sRGB codes.
#define TABLE_SRGB 0

// The albedo of GGX reflection by [roughness][sqrt(cos theta)]: with a Fresnel factor of 1, and
// with Schlick's weight (1 - cos)^5 for it.
#define GGX_TABLE_SIZE 32
#define TABLE_GGX_ALBEDO 256
#define TABLE_GGX_SCHLICK (TABLE_GGX_ALBEDO + GGX_TABLE_SIZE * GGX_TABLE_SIZE)

// The albedo of a GGX boundary between dielectrics, reflection and refraction together, by
// [from inside][sqrt((n - 1) / (n + 1))][roughness][sqrt(cos theta)], where n >= 1.
#define GLASS_TABLE_SIZE 16
#define GLASS_TABLE_SLICE (GLASS_TABLE_SIZE * GLASS_TABLE_SIZE)
#define TABLE_GLASS_ALBEDO (TABLE_GGX_SCHLICK + GGX_TABLE_SIZE * GGX_TABLE_SIZE)

// The albedo of white sheen by [roughness][sqrt(cos theta)].
#define SHEEN_TABLE_SIZE 48
#define TABLE_SHEEN_ALBEDO (TABLE_GLASS_ALBEDO + 2 * GLASS_TABLE_SIZE * GLASS_TABLE_SLICE)

// The two GGX albedos for unequal roughnesses, by [which][the view's angle from the tangent, over
// a quarter turn][roughness along the tangent][roughness across it][sqrt(cos theta)].
#define ANISOTROPY_TABLE_ANGLES 7
#define ANISOTROPY_TABLE_SIZE 16
#define ANISOTROPY_TABLE_SLICE (ANISOTROPY_TABLE_SIZE * ANISOTROPY_TABLE_SIZE)
#define ANISOTROPY_TABLE_FLOATS                                                                    \
    (ANISOTROPY_TABLE_ANGLES * ANISOTROPY_TABLE_SIZE * ANISOTROPY_TABLE_SLICE)
#define TABLE_ANISOTROPY (TABLE_SHEEN_ALBEDO + SHEEN_TABLE_SIZE * SHEEN_TABLE_SIZE)

#define TABLE_FLOATS (TABLE_ANISOTROPY + 2 * ANISOTROPY_TABLE_FLOATS)

// Below this roughness a lobe is a perfect mirror.
#define SMOOTH_ROUGHNESS 0.01f
