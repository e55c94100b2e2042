// Texture coordinates, colours and tangents of vertices, and their interpolation.
#pragma once

#include "lib/scene.cl"

// What is interpolated over a triangle to look its material up.
typedef struct {
    float2 uv0, uv1;
    float4 color;
} Attributes;

INLINE float2 vertex_uv(const Scene *scene, uint vertex, uint set)
{
    __global const float *uv = set && scene->header.has_extras
                                   ? SCENE_RECORD(scene, VertexExtra, SECTION_EXTRAS, vertex)->uv
                                   : scene_vertex(scene, vertex)->uv;
    return *(__global const float2 *)uv;
}

INLINE float4 vertex_color(const Scene *scene, uint vertex)
{
    __global const ushort *color = SCENE_RECORD(scene, VertexExtra, SECTION_EXTRAS, vertex)->color;
    return convert_float4(*(__global const ushort4 *)color) * 0x1.0001p-16f;
}

INLINE float4 vertex_tangent(const Scene *scene, uint vertex)
{
    return *(__global const float4 *)SCENE_RECORD(scene, VertexExtra, SECTION_EXTRAS, vertex)
                ->tangent;
}

// `barycentrics` are those of the second and third corner.
INLINE float2 interpolate_uv(const Scene *scene, Triangle triangle, float2 barycentrics, uint set)
{
    float2 first = vertex_uv(scene, triangle.vertex[0], set);
    return first + (vertex_uv(scene, triangle.vertex[1], set) - first) * barycentrics.x +
           (vertex_uv(scene, triangle.vertex[2], set) - first) * barycentrics.y;
}

INLINE Attributes attributes_at(const Scene *scene, Triangle triangle, float2 barycentrics)
{
    Attributes at;
    at.uv0 = interpolate_uv(scene, triangle, barycentrics, 0);
    at.uv1 = at.uv0;
    at.color = 1.0f;
    if (scene->header.has_extras) {
        at.uv1 = interpolate_uv(scene, triangle, barycentrics, 1);
        float4 first = vertex_color(scene, triangle.vertex[0]);
        at.color = first + (vertex_color(scene, triangle.vertex[1]) - first) * barycentrics.x +
                   (vertex_color(scene, triangle.vertex[2]) - first) * barycentrics.y;
    }
    return at;
}
