// A material at a point: its textures applied to its values and to the normal.
#pragma once

#include "lib/material/opacity.cl"
#include "lib/material/tangent_space.cl"

typedef struct {
    float3 base_color, specular_color;
    float metallic, roughness, specular, transmission, ior;
    float3 normal; // For shading, on the front side.
    bool solid;
    float3 sheen_color, translucency_color, coat_normal;
    float sheen_roughness, translucency, coat, coat_roughness;
    float iridescence, film_ior, film_thickness_nm;
    float anisotropy;
    float2 anisotropy_direction; // In tangent space.
} LocalMaterial;

// Slight frost shows only to rays from the camera or a delta lobe. Others go straight through.
INLINE bool acts_as_pane(__global const Material *material, bool after_non_delta)
{
    return HAS_FEATURE(FEATURE_PANES) && (material->flags & MATERIAL_PANE) &&
           (after_non_delta || material->values.roughness < SMOOTH_ROUGHNESS);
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
    here.solid = HAS_FEATURE(FEATURE_SOLIDS) && (material->flags & MATERIAL_SOLID);
    here.sheen_color = LOAD3(values->sheen_color);
    here.sheen_roughness = values->sheen_roughness;
    here.translucency_color = LOAD3(values->translucency_color);
    here.translucency = values->translucency;
    here.coat = values->coat;
    here.coat_roughness = values->coat_roughness;
    here.coat_normal = normal;
    here.iridescence = values->iridescence;
    here.film_ior = values->film_ior;
    here.film_thickness_nm = values->film_thickest_nm;
    here.anisotropy = values->anisotropy;
    here.anisotropy_direction =
        (float2)(values->anisotropy_direction[0], values->anisotropy_direction[1]);
    return here;
}

// The fields that a scene's features do not use are never read, so the compiler drops their cases.
INLINE void material_apply_texel(LocalMaterial *here, __global const MaterialValues *values,
                                 uint slot, float4 texel)
{
    if (slot == SLOT_BASE_COLOR)
        here->base_color *= texel.xyz;
    if (slot == SLOT_SPECULAR_COLOR || slot == SLOT_SPECULAR_GLOSSINESS)
        here->specular_color *= texel.xyz;
    if (slot == SLOT_SPECULAR_GLOSSINESS)
        here->roughness = 1.0f - (1.0f - here->roughness) * texel.w;
    if (slot == SLOT_METALLIC_ROUGHNESS || slot == SLOT_ROUGHNESS)
        here->roughness *= texel.y;
    if (slot == SLOT_METALLIC_ROUGHNESS || slot == SLOT_METALLIC)
        here->metallic *= texel.z;
    if (slot == SLOT_SPECULAR)
        here->specular *= texel.w;
    if (slot == SLOT_TRANSMISSION)
        here->transmission *= texel.x;
    if (slot == SLOT_SHEEN_COLOR)
        here->sheen_color *= texel.xyz;
    if (slot == SLOT_SHEEN_ROUGHNESS)
        here->sheen_roughness *= texel.w;
    if (slot == SLOT_TRANSLUCENCY_COLOR)
        here->translucency_color *= texel.xyz;
    if (slot == SLOT_TRANSLUCENCY)
        here->translucency *= texel.w;
    if (slot == SLOT_COAT)
        here->coat *= texel.x;
    if (slot == SLOT_COAT_ROUGHNESS)
        here->coat_roughness *= texel.y;
    if (slot == SLOT_IRIDESCENCE)
        here->iridescence *= texel.x;
    if (slot == SLOT_FILM_THICKNESS)
        here->film_thickness_nm = lerp(values->film_thinnest_nm, values->film_thickest_nm, texel.y);
    if (slot == SLOT_ANISOTROPY) {
        float2 rotation = here->anisotropy_direction, direction = texel.xy * 2.0f - 1.0f;
        here->anisotropy_direction = (float2)(rotation.x * direction.x - rotation.y * direction.y,
                                              rotation.y * direction.x + rotation.x * direction.y);
        here->anisotropy *= texel.z;
    }
}

// Without normal maps it takes far fewer registers.
INLINE LocalMaterial material_textured(const Scene *scene, __global const Material *material,
                                       const Surface *surface, bool maps_normals)
{
    LocalMaterial here = material_untextured(material, surface_smooth_normal(scene, surface));
    here.solid = here.solid && has_solids(scene);
    uint slots = material->texture_mask & ~(1U << SLOT_EMISSION | 1U << SLOT_ALPHA);
    if (!maps_normals)
        slots &= ~(1U << SLOT_NORMAL | 1U << SLOT_COAT_NORMAL);
    if (!slots && !scene->header.has_extras)
        return here;
    Attributes at = attributes_at(scene, surface->triangle, surface->barycentrics);
    here.base_color *= at.color.xyz;
    // One loop for all slots keeps a single copy of the look-up, which GPU lanes then share.
    for (; slots; slots &= slots - 1) {
        uint slot = 31 - clz(slots & -slots);
        __global const Texture *texture = material_texture(scene, material, slot);
        bool is_cut_out = slot == SLOT_BASE_COLOR && has_alpha(material) &&
                          !(material->texture_mask & 1U << SLOT_ALPHA);
        float4 texel = texture_sample(scene, texture, texture->uv_set ? at.uv1 : at.uv0,
                                      slot < SLOT_FIRST_LINEAR, is_cut_out);
        if (HAS_FEATURE(FEATURE_DEEP_TEXTURES) && texture->format == TEXELS_FLOATS)
            texel.xyz = min3(texel.xyz, 1.0f); // Only emission may be above 1.
        bool is_coat = HAS_FEATURE(FEATURE_COAT) && slot == SLOT_COAT_NORMAL;
        if (maps_normals && (slot == SLOT_NORMAL || is_coat)) {
            float3 normal = mapped_normal(
                scene, surface, texture, is_coat ? here.coat_normal : here.normal, texel.xyz,
                is_coat ? material->values.coat_normal_scale : material->values.normal_scale);
            here.normal = is_coat ? here.normal : normal;
            here.coat_normal = is_coat ? normal : here.coat_normal;
        } else {
            material_apply_texel(&here, &material->values, slot, texel);
        }
    }
    return here;
}

INLINE LocalMaterial material_at(const Scene *scene, __global const Material *material,
                                 const Surface *surface)
{
    return material_textured(scene, material, surface, true);
}

// A basis around `normal` whose x is the direction in which an anisotropic material is rougher.
INLINE Basis material_anisotropy_basis(const Scene *scene, __global const Material *material,
                                       const LocalMaterial *here, const Surface *surface,
                                       float3 normal)
{
    uint slot = material->texture_mask & 1U << SLOT_NORMAL ? SLOT_NORMAL : SLOT_ANISOTROPY;
    Basis space = surface_tangent_space(
        scene, surface, here->normal,
        material->texture_mask & 1U << slot ? material_texture(scene, material, slot) : 0);
    float3 direction = from_local(&space, (float3)(here->anisotropy_direction, 0.0f));
    Basis basis;
    basis.x = normalized(direction - normal * dot3(normal, direction));
    basis.y = cross3(normal, basis.x);
    basis.z = normal;
    return dot3(basis.x, basis.x) > 0.5f ? basis : basis_around(normal);
}
