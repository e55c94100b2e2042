// Orthonormal bases, such as the shading frame.
#pragma once

#include "lib/math/vector.cl"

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
