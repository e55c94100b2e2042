// Texture look-ups in software, since hardware filtering differs between vendors.
#pragma once

#include "lib/scene.cl"
#include "shared/tables.h"

// Kernels have many copies of the look-up. Unrolled, they take too many of AMD's registers, and too
// long in the compilers that also have our division to inline.
#if defined(INEXACT_DIVIDE_AND_SQRT) || defined(__AMDGCN__)
#define TEXEL_LOOP _Pragma("nounroll")
#else
#define TEXEL_LOOP _Pragma("unroll")
#endif

// The two texels around a coordinate along one axis, and the weight of the second.
typedef struct {
    uint first, second;
    float weight;
} TexelSpan;

INLINE TexelSpan texel_span(float coordinate, int size, uint wrap, bool nearest)
{
    coordinate = clamp_to(coordinate, -0x1p22f, 0x1p22f);
    int period = floor_to_int(coordinate);
    float within = wrap == WRAP_CLAMP ? saturated(coordinate) : coordinate - (float)period;
    within = wrap == WRAP_MIRROR && (period & 1) ? 1.0f - within : within;
    float position = within * (float)size - 0.5f;
    int first = floor_to_int(position);
    TexelSpan span;
    span.weight = position - (float)first;
    span.weight = nearest ? (span.weight < 0.5f ? 0.0f : 1.0f) : span.weight;
    span.first = first >= 0 ? first : wrap == WRAP_REPEAT ? size - 1 : 0;
    span.second = first + 1 < size ? first + 1 : wrap == WRAP_REPEAT ? 0 : size - 1;
    return span;
}

INLINE __global const uint *texel_address(const Scene *scene, __global const Texture *texture,
                                          uint x, uint y)
{
    uint format = HAS_FEATURE(FEATURE_DEEP_TEXTURES) ? texture->format : TEXELS_BYTES;
    return (__global const uint *)scene_texel_address(
        scene, texture->first_word, ((ulong)y * texture->width + x) * (4U << format));
}

// Between the table's entries, which is good to under one step of 16 bits.
INLINE float linear_from_deep_srgb(const Scene *scene, uint code)
{
    uint below = min(code / 257, 254U);
    return lerp(scene_table(scene, TABLE_SRGB + below), scene_table(scene, TABLE_SRGB + below + 1),
                (float)(int)(code - 257 * below) * 0x1.fe01fep-9f);
}

INLINE float4 deep_texel(const Scene *scene, __global const uint *address, uint format, bool srgb)
{
    if (format == TEXELS_FLOATS)
        return *(__global const float4 *)address;
    uint4 codes = (uint4)(address[0], address[0] >> 16, address[1], address[1] >> 16) & 0xffffU;
    float4 texel = convert_float4(as_int4(codes)) * 0x1.0001p-16f;
    if (srgb)
        texel.xyz =
            (float3)(linear_from_deep_srgb(scene, codes.x), linear_from_deep_srgb(scene, codes.y),
                     linear_from_deep_srgb(scene, codes.z));
    return texel;
}

INLINE float4 texel_at(const Scene *scene, __global const Texture *texture, uint x, uint y,
                       bool srgb)
{
    __global const uint *address = texel_address(scene, texture, x, y);
    if (HAS_FEATURE(FEATURE_DEEP_TEXTURES) && texture->format != TEXELS_BYTES)
        return deep_texel(scene, address, texture->format, srgb);
    uint code = *address;
    uint4 codes = (uint4)(code, code >> 8, code >> 16, code >> 24) & 255U;
    float4 texel = convert_float4(as_int4(codes)) * 0x1.010102p-8f;
    if (srgb)
        texel.xyz = (float3)(scene_table(scene, TABLE_SRGB + codes.x),
                             scene_table(scene, TABLE_SRGB + codes.y),
                             scene_table(scene, TABLE_SRGB + codes.z));
    return texel;
}

INLINE __global const Texture *material_texture(const Scene *scene,
                                                __global const Material *material, uint slot)
{
    return SCENE_RECORD(scene, Texture, SECTION_TEXTURES, material->textures[slot]);
}

INLINE float2 texture_transform(__global const Texture *texture, float2 uv)
{
    __global const float *row0 = texture->uv_transform[0], *row1 = texture->uv_transform[1];
    return (float2)(row0[0] * uv.x + row0[1] * uv.y + row0[2],
                    row1[0] * uv.x + row1[1] * uv.y + row1[2]);
}

INLINE float4 weighted_by_alpha(float4 texel)
{
    return (float4)(texel.xyz * texel.w, texel.w);
}

// Colours are decoded before they are blended, as glTF requires. Those of a cut-out count by their
// alpha, since what clear texels hold is arbitrary.
INLINE float4 texture_sample(const Scene *scene, __global const Texture *texture, float2 uv,
                             bool srgb, bool is_cut_out)
{
    uv = texture_transform(texture, uv);
    TexelSpan x = texel_span(uv.x, texture->width, texture->wrap[0], texture->nearest);
    TexelSpan y = texel_span(uv.y, texture->height, texture->wrap[1], texture->nearest);
    float4 upper = 0.0f, lower = 0.0f, upper_right = 0.0f, lower_right = 0.0f;
    TEXEL_LOOP
    for (uint corner = 0; corner < 4; corner++) {
        float4 texel = texel_at(scene, texture, corner < 2 ? x.first : x.second,
                                corner % 2 ? y.second : y.first, srgb);
        upper = lower;
        lower = upper_right;
        upper_right = lower_right;
        lower_right = is_cut_out ? weighted_by_alpha(texel) : texel;
    }
    upper += (upper_right - upper) * x.weight;
    lower += (lower_right - lower) * x.weight;
    float4 texel = upper + (lower - upper) * y.weight;
    if (is_cut_out)
        texel.xyz = min3(texel.xyz * reciprocal(max_of(texel.w, 0x1p-30f)), 1.0f);
    return texel;
}
