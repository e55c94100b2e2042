// Vector maths with a fixed order of operations. The built-in forms differ between vendors.
#pragma once

#include "shared/exact_math.h"

#define LOAD3(array) ((float3)((array)[0], (array)[1], (array)[2]))

INLINE float dot3(float3 a, float3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

INLINE float3 cross3(float3 a, float3 b)
{
    return a.yzx * b.zxy - a.zxy * b.yzx;
}

INLINE float length3(float3 v)
{
    return square_root(dot3(v, v));
}

// The zero vector stays zero.
INLINE float3 normalized(float3 v)
{
    return v * reciprocal(max_of(length3(v), 0x1p-60f));
}

INLINE float3 magnitude3(float3 v)
{
    return as_float3(as_uint3(v) & ~FLOAT_SIGN);
}

INLINE float3 max3(float3 a, float3 b)
{
    return a > b ? a : b;
}

INLINE float3 min3(float3 a, float3 b)
{
    return a < b ? a : b;
}

INLINE float max_component(float3 v)
{
    return max_of(max_of(v.x, v.y), v.z);
}

INLINE float mean_component(float3 v)
{
    return (v.x + v.y + v.z) * 0.333333333f;
}

INLINE float3 lerp3(float3 from, float3 to, float amount)
{
    return from + (to - from) * amount;
}

INLINE float3 square_root3(float3 v)
{
    return (float3)(square_root(v.x), square_root(v.y), square_root(v.z));
}

// Both `direction` and the result point away from the surface.
INLINE float3 reflected(float3 direction, float3 normal)
{
    return normal * (2.0f * dot3(direction, normal)) - direction;
}

typedef struct {
    float3 x, y, z;
} Basis;

// Duff et al., "Building an Orthonormal Basis, Revisited", 2017.
INLINE Basis basis_around(float3 normal)
{
    float side = normal.z < 0.0f ? -1.0f : 1.0f;
    float a = -reciprocal(side + normal.z);
    float b = normal.x * normal.y * a;
    Basis basis;
    basis.x = (float3)(1.0f + side * normal.x * normal.x * a, side * b, -side * normal.x);
    basis.y = (float3)(b, side + normal.y * normal.y * a, -normal.y);
    basis.z = normal;
    return basis;
}

INLINE float3 to_local(const Basis *basis, float3 v)
{
    return (float3)(dot3(v, basis->x), dot3(v, basis->y), dot3(v, basis->z));
}

INLINE float3 from_local(const Basis *basis, float3 v)
{
    return basis->x * v.x + basis->y * v.y + basis->z * v.z;
}

typedef struct {
    float3 origin, direction;
} Ray;

// The top three rows of an affine matrix.
typedef struct {
    float4 x, y, z;
} Affine;

INLINE Affine load_affine(__global const float *rows)
{
    __global const float4 *row = (__global const float4 *)rows;
    Affine matrix = {row[0], row[1], row[2]};
    return matrix;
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
