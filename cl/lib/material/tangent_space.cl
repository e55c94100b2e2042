// Tangent space, and the normal maps that are given in it.
#pragma once

#include "lib/geometry/attributes.cl"
#include "lib/geometry/surface.cl"
#include "lib/material/texture.cl"
#include "lib/math/basis.cl"

INLINE float2 texture_coordinates(const Scene *scene, __global const Texture *texture, uint vertex)
{
    if (HAS_FEATURE(FEATURE_ANISOTROPY) && !texture)
        return vertex_uv(scene, vertex, 0);
    return texture_transform(texture, vertex_uv(scene, vertex, texture->uv_set));
}

// glTF's tangent space around `normal`. Without stored tangents it follows the texture's axes, or
// for anisotropy without a texture, those of the first coordinates.
INLINE Basis surface_tangent_space(const Scene *scene, const Surface *surface, float3 normal,
                                   __global const Texture *texture)
{
    const Triangle *triangle = &surface->triangle;
    float4 tangent = scene->header.has_extras ? vertex_tangent(scene, triangle->vertex[0]) : 0.0f;
    if (tangent.w != 0.0f) {
        tangent +=
            (vertex_tangent(scene, triangle->vertex[1]) - tangent) * surface->barycentrics.x +
            (vertex_tangent(scene, triangle->vertex[2]) - tangent) * surface->barycentrics.y;
        if (is_instanced(surface->instance)) {
            __global const Instance *instance = scene_instance(scene, surface->instance);
            Affine to_world = instance_to_world(scene, surface->instance, surface->time);
            tangent.xyz = transform_vector(&to_world, tangent.xyz);
            tangent.w *= instance->handedness;
        }
    } else {
        float2 origin = texture_coordinates(scene, texture, triangle->vertex[0]);
        float2 step1 = texture_coordinates(scene, texture, triangle->vertex[1]);
        float2 step2 = texture_coordinates(scene, texture, triangle->vertex[2]);
        step1 -= origin;
        step2 -= origin;
        float orientation = step1.x * step2.y - step1.y * step2.x < 0.0f ? -1.0f : 1.0f;
        tangent.xyz = (surface->edge1 * step2.y - surface->edge2 * step1.y) * orientation;
        // Texture rows run downward, while a normal map's green points up.
        float3 upward = (surface->edge1 * step2.x - surface->edge2 * step1.x) * orientation;
        tangent.w = dot3(cross3(normal, tangent.xyz), upward);
    }
    Basis basis;
    basis.x = normalized(tangent.xyz - normal * dot3(normal, tangent.xyz));
    basis.y = cross3(normal, basis.x) * (tangent.w < 0.0f ? -1.0f : 1.0f);
    basis.z = normal;
    return dot3(basis.x, basis.x) > 0.5f ? basis : basis_around(normal);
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
