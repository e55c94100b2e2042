// Affine transforms.
#pragma once

#include "lib/math/vector.cl"

// The top three rows of an affine matrix.
typedef struct {
    float4 x, y, z;
} Affine;

INLINE Affine load_affine(__global const float *rows)
{
    __global const float4 *row = (__global const float4 *)rows;
    return (Affine){.x = row[0], .y = row[1], .z = row[2]};
}

INLINE float3 transform_vector(const Affine *matrix, float3 v)
{
    return (float3)(dot3(matrix->x.xyz, v), dot3(matrix->y.xyz, v), dot3(matrix->z.xyz, v));
}

INLINE float3 transform_point(const Affine *matrix, float3 p)
{
    return transform_vector(matrix, p) + (float3)(matrix->x.w, matrix->y.w, matrix->z.w);
}

// Normals transform by the transpose of the inverse.
INLINE float3 transform_normal(const Affine *inverse, float3 n)
{
    return inverse->x.xyz * n.x + inverse->y.xyz * n.y + inverse->z.xyz * n.z;
}

INLINE Affine affine_inverse(const Affine *matrix)
{
    float3 first = cross3(matrix->y.xyz, matrix->z.xyz);
    float determinant = dot3(matrix->x.xyz, first);
    float scale = magnitude(determinant) > 0x1p-120f ? reciprocal(determinant) : 0.0f;
    float3 a = first * scale, b = cross3(matrix->z.xyz, matrix->x.xyz) * scale,
           c = cross3(matrix->x.xyz, matrix->y.xyz) * scale;
    float3 origin = -(a * matrix->x.w + b * matrix->y.w + c * matrix->z.w);
    return (Affine){.x = (float4)(a.x, b.x, c.x, origin.x),
                    .y = (float4)(a.y, b.y, c.y, origin.y),
                    .z = (float4)(a.z, b.z, c.z, origin.z)};
}
