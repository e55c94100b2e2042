// Vector maths with a fixed order of operations. The built-in forms differ between vendors.
#pragma once

#include "shared/exact_fma.h"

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

INLINE bool is_finite3(float3 v)
{
    return is_finite(v.x) && is_finite(v.y) && is_finite(v.z);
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

INLINE float3 fma3(float3 a, float3 b, float3 c)
{
    return (float3)(multiply_add(a.x, b.x, c.x), multiply_add(a.y, b.y, c.y),
                    multiply_add(a.z, b.z, c.z));
}

INLINE float3 product_error3(float3 a, float3 b, float3 product)
{
    return (float3)(product_error(a.x, b.x, product.x), product_error(a.y, b.y, product.y),
                    product_error(a.z, b.z, product.z));
}

INLINE float3 exponential3(float3 v)
{
    return (float3)(exponential(v.x), exponential(v.y), exponential(v.z));
}

INLINE float3 divide3(float3 a, float3 b)
{
    return (float3)(divide(a.x, b.x), divide(a.y, b.y), divide(a.z, b.z));
}

INLINE float min_component(float3 v)
{
    return min_of(min_of(v.x, v.y), v.z);
}

INLINE float component(float3 v, uint axis)
{
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}
