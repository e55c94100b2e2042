// The geometry at a point of a triangle, in world space.
#pragma once

#include "lib/texture.cl"

typedef struct {
    Triangle triangle;
    uint instance;
    float2 weights;
    float3 position;
    float3 edge1, edge2;
    float3 normal; // Geometric, of unit length, on the front side.
    float area;
    float clearance; // How far off the surface a ray must start so as not to hit it again.
} Surface;

INLINE bool is_instanced(uint instance)
{
    return HAS_FEATURE(FEATURE_INSTANCES) && instance != 0;
}

INLINE Surface surface_at(const Scene *scene, uint instance, uint triangle, float2 weights)
{
    Surface surface;
    surface.triangle = scene_triangle(scene, triangle);
    surface.instance = instance;
    surface.weights = weights;
    float3 corner = LOAD3(scene_vertex(scene, surface.triangle.vertex[0])->position);
    surface.edge1 = LOAD3(scene_vertex(scene, surface.triangle.vertex[1])->position) - corner;
    surface.edge2 = LOAD3(scene_vertex(scene, surface.triangle.vertex[2])->position) - corner;
    surface.position = corner + (surface.edge1 * weights.x + surface.edge2 * weights.y);

    // Rounding errors grow with the coordinates, axis by axis, and with the triangle's size.
    float3 error = magnitude3(surface.position) +
                   max_component(magnitude3(surface.edge1) + magnitude3(surface.edge2));
    float handedness = 1.0f;
    if (is_instanced(instance)) {
        Affine to_world = load_affine(scene_instance(scene, instance)->to_world[0]);
        surface.position = transform_point(&to_world, surface.position);
        surface.edge1 = transform_vector(&to_world, surface.edge1);
        surface.edge2 = transform_vector(&to_world, surface.edge2);
        Affine sizes = {fabs(to_world.x), fabs(to_world.y), fabs(to_world.z)};
        error = 2.0f * max_component(transform_point(&sizes, error));
        handedness = scene_instance(scene, instance)->handedness;
    }
    // Scaled up, so that the square of a tiny triangle's area stays a normal number.
    float3 perpendicular = cross3(surface.edge1, surface.edge2) * 0x1p32f;
    float size = max_of(length3(perpendicular), 0x1p-60f);
    surface.normal = perpendicular * divide(handedness, size);
    surface.area = size * 0x1p-33f;
    surface.clearance = dot3(magnitude3(surface.normal), error) * 0x1p-21f;
    return surface;
}

// Where a ray that leaves along `direction` starts.
INLINE float3 surface_departure(const Surface *surface, float3 direction)
{
    float lift = dot3(direction, surface->normal) < 0.0f ? -surface->clearance : surface->clearance;
    return surface->position + surface->normal * lift;
}

// The interpolated normal, on the front side.
INLINE float3 surface_smooth_normal(const Scene *scene, const Surface *surface)
{
    float3 first = LOAD3(scene_vertex(scene, surface->triangle.vertex[0])->normal);
    float3 second = LOAD3(scene_vertex(scene, surface->triangle.vertex[1])->normal);
    float3 third = LOAD3(scene_vertex(scene, surface->triangle.vertex[2])->normal);
    float3 normal =
        first + (second - first) * surface->weights.x + (third - first) * surface->weights.y;
    if (dot3(normal, normal) < 0x1p-20f)
        return surface->normal;
    if (is_instanced(surface->instance)) {
        Affine to_object = load_affine(scene_instance(scene, surface->instance)->to_object[0]);
        normal = transform_normal(&to_object, normal);
    }
    normal = normalized(normal);
    return dot3(normal, surface->normal) < 0.0f ? -normal : normal;
}

// From the point up to the curved surface that the vertex normals imply, on the side of `facing`;
// zero where that is hollow (Hanika, "Hacking the Shadow Terminator", 2021).
INLINE float3 surface_bulge(const Scene *scene, const Surface *surface, float3 facing)
{
    float3 from_first = surface->edge1 * surface->weights.x + surface->edge2 * surface->weights.y,
           bulge = 0.0f;
#pragma unroll
    for (int corner = 0; corner < 3; corner++) {
        float3 normal = LOAD3(scene_vertex(scene, surface->triangle.vertex[corner])->normal);
        if (is_instanced(surface->instance)) {
            Affine to_object = load_affine(scene_instance(scene, surface->instance)->to_object[0]);
            normal = normalized(transform_normal(&to_object, normal));
        }
        normal = dot3(normal, facing) < 0.0f ? -normal : normal;
        float3 offset = from_first - (corner == 0   ? 0.0f
                                      : corner == 1 ? surface->edge1
                                                    : surface->edge2);
        float weight = corner == 0   ? 1.0f - surface->weights.x - surface->weights.y
                       : corner == 1 ? surface->weights.x
                                     : surface->weights.y;
        bulge += normal * (max_of(-dot3(offset, normal), 0.0f) * max_of(weight, 0.0f));
    }
    return bulge;
}

INLINE float4 vertex_tangent(const Scene *scene, uint vertex)
{
    return *(__global const float4 *)SCENE_RECORD(scene, VertexExtra, SECTION_EXTRAS, vertex)
                ->tangent;
}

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
        tangent += (vertex_tangent(scene, triangle->vertex[1]) - tangent) * surface->weights.x +
                   (vertex_tangent(scene, triangle->vertex[2]) - tangent) * surface->weights.y;
        if (is_instanced(surface->instance)) {
            __global const Instance *instance = scene_instance(scene, surface->instance);
            Affine to_world = load_affine(instance->to_world[0]);
            tangent.xyz = transform_vector(&to_world, tangent.xyz);
            tangent.w *= instance->handedness;
        }
    } else {
        float2 origin = texture_coordinates(scene, texture, triangle->vertex[0]);
        float2 step1 = texture_coordinates(scene, texture, triangle->vertex[1]);
        float2 step2 = texture_coordinates(scene, texture, triangle->vertex[2]);
        step1 -= origin;
        step2 -= origin;
        float turn = step1.x * step2.y - step1.y * step2.x < 0.0f ? -1.0f : 1.0f;
        tangent.xyz = (surface->edge1 * step2.y - surface->edge2 * step1.y) * turn;
        // Texture rows run downward, while a normal map's green points up.
        float3 upward = (surface->edge1 * step2.x - surface->edge2 * step1.x) * turn;
        tangent.w = dot3(cross3(normal, tangent.xyz), upward);
    }
    Basis basis;
    basis.x = normalized(tangent.xyz - normal * dot3(normal, tangent.xyz));
    basis.y = cross3(normal, basis.x) * (tangent.w < 0.0f ? -1.0f : 1.0f);
    basis.z = normal;
    return dot3(basis.x, basis.x) > 0.5f ? basis : basis_around(normal);
}
