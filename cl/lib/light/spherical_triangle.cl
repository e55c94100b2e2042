// Uniform directions within a triangle as it is seen from a point (Arvo, "Stratified Sampling of
// Spherical Triangles", 1995, in the form of Peters, "BRDF Importance Sampling for Polygonal
// Lights", 2021).
#pragma once

#include "lib/geometry/surface.cl"

// Of the squared distance. A smaller triangle is sampled as well by area, which is quicker.
#define LEAST_NEAR_AREA 0.1f
// Floats are too coarse for the construction where the corners' directions are nearly in one plane.
#define LEAST_VOLUME 0x1p-7f

typedef struct {
    float3 offset;     // From the point to the first corner.
    float3 a, b, c;    // The corners' directions.
    float volume;      // Of their parallelepiped.
    float solid_angle; // Zero: the triangle is to be sampled by area.
} SphericalTriangle;

// `surface` is any point of the triangle.
INLINE void spherical_triangle_from(float3 point, const Surface *surface, SphericalTriangle *seen)
{
    float3 edge1 = surface->edge1, edge2 = surface->edge2;
    seen->offset = surface->position - point -
                   (edge1 * surface->barycentrics.x + edge2 * surface->barycentrics.y);
    seen->solid_angle = 0.0f;
    float3 to_center = seen->offset + (edge1 + edge2) * 0.333333333f;
    if (surface->area <= LEAST_NEAR_AREA * dot3(to_center, to_center))
        return;
    float3 a = seen->a = normalized(seen->offset);
    float3 b = seen->b = normalized(seen->offset + edge1);
    float3 c = seen->c = normalized(seen->offset + edge2);
    seen->volume = magnitude(dot3(a, cross3(b, c)));
    if (seen->volume < LEAST_VOLUME)
        return;
    // Van Oosterom and Strackee, "The Solid Angle of a Plane Triangle", 1983.
    seen->solid_angle =
        2.0f * arc_tangent2(seen->volume, 1.0f + dot3(a, b) + dot3(a, c) + dot3(b, c));
}

// Not of unit length.
INLINE float3 spherical_triangle_direction(const SphericalTriangle *seen, float2 u)
{
    // The point on the arc from a to c that cuts off the wanted share of the solid angle.
    float3 a = seen->a, b = seen->b, c = seen->c;
    SineCosine half_angle = sine_cosine(0.5f * u.x * seen->solid_angle);
    float of_a = seen->volume * half_angle.cosine - (dot3(a, c) + dot3(b, c)) * half_angle.sine;
    float3 axis = a * of_a + c * ((1.0f + dot3(a, b)) * half_angle.sine);
    float3 cut = reflected(a, normalized(axis));

    // On the arc from b to there, the cosine to b is uniform.
    float3 chord = cut - b;
    float whole_drop = 0.5f * dot3(chord, chord), drop = u.y * whole_drop;
    float sines = square_root(divide(u.y * (2.0f - drop), max_of(2.0f - whole_drop, 0x1p-20f)));
    return b * (1.0f - drop) + (chord + b * whole_drop) * sines;
}

// Returns barycentric coordinates.
INLINE float2 sample_spherical_triangle(const SphericalTriangle *seen, const Surface *surface,
                                        float2 u)
{
    float3 direction = spherical_triangle_direction(seen, u);
    float3 across = cross3(direction, seen->offset);
    float inverse = reciprocal(dot3(direction, cross3(surface->edge1, surface->edge2)));
    float first = saturated(-dot3(across, surface->edge2) * inverse);
    return (float2)(first, clamp_to(dot3(across, surface->edge1) * inverse, 0.0f, 1.0f - first));
}
