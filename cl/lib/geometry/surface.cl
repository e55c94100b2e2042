// The geometry at a point of a triangle, in world space.
#pragma once

#include "lib/geometry/motion.cl"

typedef struct {
    Triangle triangle;
    uint instance;
    float2 barycentrics;
    float3 position;
    float3 edge1, edge2;
    float3 normal; // Geometric, of unit length, on the front side.
    float area;
    float ray_offset; // How far off the surface a ray must start so as not to hit it again.
    float time;
} Surface;

INLINE bool is_instanced(uint instance)
{
    return HAS_FEATURE(FEATURE_INSTANCES) && instance != 0;
}

INLINE Surface surface_at(const Scene *scene, uint instance, uint triangle, float2 barycentrics,
                          float time)
{
    Surface surface;
    surface.triangle = scene_triangle(scene, triangle);
    surface.instance = instance;
    surface.time = time;
    surface.barycentrics = barycentrics;
    float3 corner = vertex_position(scene, instance, surface.triangle.vertex[0], time);
    surface.edge1 = vertex_position(scene, instance, surface.triangle.vertex[1], time) - corner;
    surface.edge2 = vertex_position(scene, instance, surface.triangle.vertex[2], time) - corner;
    surface.position = corner + (surface.edge1 * barycentrics.x + surface.edge2 * barycentrics.y);

    // Rounding errors grow with the coordinates, axis by axis, and with the triangle's size.
    float3 error = magnitude3(surface.position) +
                   max_component(magnitude3(surface.edge1) + magnitude3(surface.edge2));
    float handedness = 1.0f;
    if (is_instanced(instance)) {
        Affine to_world = instance_to_world(scene, instance, time);
        surface.position = transform_point(&to_world, surface.position);
        surface.edge1 = transform_vector(&to_world, surface.edge1);
        surface.edge2 = transform_vector(&to_world, surface.edge2);
        Affine sizes = {.x = fabs(to_world.x), .y = fabs(to_world.y), .z = fabs(to_world.z)};
        error = 2.0f * max_component(transform_point(&sizes, error));
        handedness = scene_instance(scene, instance)->handedness;
    }
    // Scaled up, so that the square of a tiny triangle's area stays a normal number.
    float3 perpendicular = cross3(surface.edge1, surface.edge2) * 0x1p32f;
    float size = max_of(length3(perpendicular), 0x1p-60f);
    surface.normal = perpendicular * divide(handedness, size);
    surface.area = size * 0x1p-33f;
    surface.ray_offset = dot3(magnitude3(surface.normal), error) * 0x1p-21f;
    return surface;
}

// Where a ray that leaves along `direction` starts.
INLINE float3 surface_ray_origin(const Surface *surface, float3 direction)
{
    float lift =
        dot3(direction, surface->normal) < 0.0f ? -surface->ray_offset : surface->ray_offset;
    return surface->position + surface->normal * lift;
}

// The interpolated normal, on the front side.
INLINE float3 surface_smooth_normal(const Scene *scene, const Surface *surface)
{
    float3 first = LOAD3(scene_vertex(scene, surface->triangle.vertex[0])->normal);
    float3 second = LOAD3(scene_vertex(scene, surface->triangle.vertex[1])->normal);
    float3 third = LOAD3(scene_vertex(scene, surface->triangle.vertex[2])->normal);
    float3 normal = first + (second - first) * surface->barycentrics.x +
                    (third - first) * surface->barycentrics.y;
    if (dot3(normal, normal) < 0x1p-20f)
        return surface->normal;
    if (is_instanced(surface->instance)) {
        Affine to_object = instance_to_object(scene, surface->instance, surface->time);
        normal = transform_normal(&to_object, normal);
    }
    normal = normalized(normal);
    return dot3(normal, surface->normal) < 0.0f ? -normal : normal;
}

// From the point up to the curved surface that the vertex normals imply, on the side of `facing`;
// zero where that is concave (Hanika, "Hacking the Shadow Terminator", 2021).
INLINE float3 surface_terminator_offset(const Scene *scene, const Surface *surface, float3 facing)
{
    float3 from_first =
        surface->edge1 * surface->barycentrics.x + surface->edge2 * surface->barycentrics.y;
    float3 lift = 0.0f;
#pragma unroll
    for (int corner = 0; corner < 3; corner++) {
        float3 normal = LOAD3(scene_vertex(scene, surface->triangle.vertex[corner])->normal);
        if (is_instanced(surface->instance)) {
            Affine to_object = instance_to_object(scene, surface->instance, surface->time);
            normal = normalized(transform_normal(&to_object, normal));
        }
        normal = dot3(normal, facing) < 0.0f ? -normal : normal;
        float3 offset = from_first - (corner == 0   ? 0.0f
                                      : corner == 1 ? surface->edge1
                                                    : surface->edge2);
        float weight = corner == 0   ? 1.0f - surface->barycentrics.x - surface->barycentrics.y
                       : corner == 1 ? surface->barycentrics.x
                                     : surface->barycentrics.y;
        lift += normal * (max_of(-dot3(offset, normal), 0.0f) * max_of(weight, 0.0f));
    }
    return lift;
}
