// Arithmetic on several paths at once: one in each SIMD lane of a CPU, or on a GPU a single path.
// Both give the same bits as the scalar maths. A kernel sets SIMD_WIDTH before it includes this.
//
// Comparisons give masks, which are for `?:`, `&`, `|` and any_lane, and never for `!` or `if`.
// Lanes that are masked off are computed too, so they must not reach outside an array.
#pragma once

#include "lib/math/intrinsics.cl"
#include "lib/math/vector.cl"

#ifndef SIMD_WIDTH
#define SIMD_WIDTH 1
#endif

#if SIMD_WIDTH == 8
typedef float8 Floats;
typedef int8 Ints;
#define to_floats convert_float8
#define to_ints convert_int8
#define as_floats as_float8
#define as_ints as_int8
#define any_lane(mask) (lane_mask8(mask) != 0)
#else
typedef float Floats;
typedef int Ints;
#define to_floats convert_float
#define to_ints convert_int
#define as_floats as_float
#define as_ints as_int
#define any_lane(mask) (mask)
#endif

#define LANE_OF(floats, lane) ((float *)&(floats))[lane]
#define LANE_LOOP(lane) for (uint lane = 0; (lane) < SIMD_WIDTH; (lane)++)
#define FOR_EACH_LANE(lane) _Pragma("unroll") LANE_LOOP(lane)
// For scalar maths without branches, which the compiler turns into vector instructions.
#if SIMD_WIDTH > 1
#define VECTOR_LOOP(lane) _Pragma("clang loop vectorize_width(8) unroll(disable)") LANE_LOOP(lane)
#else
#define VECTOR_LOOP FOR_EACH_LANE
#endif

INLINE Floats mins_of(Floats a, Floats b)
{
    return LANE_MIN(a, b);
}

INLINE Floats maxes_of(Floats a, Floats b)
{
    return LANE_MAX(a, b);
}

// A NaN becomes `low`.
INLINE Floats clamps_to(Floats values, Floats low, Floats high)
{
    return mins_of(maxes_of(values, low), high);
}

INLINE Floats magnitudes(Floats values)
{
    return as_floats(as_ints(values) & 0x7fffffff);
}

INLINE Floats quotients(Floats dividends, Floats divisors)
{
#ifdef INEXACT_DIVIDE_AND_SQRT
    FOR_EACH_LANE (lane)
        LANE_OF(dividends, lane) = divide(LANE_OF(dividends, lane), LANE_OF(divisors, lane));
    return dividends;
#else
    return dividends / divisors;
#endif
}

INLINE Floats square_roots(Floats values)
{
#if defined(__AVX__) && SIMD_WIDTH == 8 && !defined(INEXACT_DIVIDE_AND_SQRT)
    return __builtin_ia32_sqrtps256(values >= 0x1p-126f ? values : 0.0f);
#else
    FOR_EACH_LANE (lane)
        LANE_OF(values, lane) = square_root(LANE_OF(values, lane));
    return values;
#endif
}

// As sample_remainder.
INLINE Floats remainders(Floats u, Floats start, Floats width)
{
    return clamps_to(quotients(u - start, width), 0.0f, ONE_BELOW_ONE);
}

typedef struct {
    Floats sine, cosine;
} SinesCosines;

INLINE void sines_cosines_of_turns(Floats turns, SinesCosines *angles)
{
    VECTOR_LOOP (lane) {
        SineCosine angle = sine_cosine_of_turns(LANE_OF(turns, lane));
        LANE_OF(angles->sine, lane) = angle.sine;
        LANE_OF(angles->cosine, lane) = angle.cosine;
    }
}

INLINE Floats arc_tangents2(Floats y, Floats x)
{
    Floats angles;
    VECTOR_LOOP (lane)
        LANE_OF(angles, lane) = arc_tangent2(LANE_OF(y, lane), LANE_OF(x, lane));
    return angles;
}

typedef struct {
    Floats x, y, z;
} Vectors;

INLINE Vectors vectors_all(float3 v)
{
    return (Vectors){v.x, v.y, v.z};
}

INLINE float3 vector_in_lane(const Vectors *vectors, uint lane)
{
    return (float3)(LANE_OF(vectors->x, lane), LANE_OF(vectors->y, lane),
                    LANE_OF(vectors->z, lane));
}

INLINE void put_in_lane(Vectors *vectors, uint lane, float3 v)
{
    LANE_OF(vectors->x, lane) = v.x;
    LANE_OF(vectors->y, lane) = v.y;
    LANE_OF(vectors->z, lane) = v.z;
}

INLINE Vectors vectors_where(Ints mask, Vectors set, Vectors clear)
{
    return (Vectors){mask ? set.x : clear.x, mask ? set.y : clear.y, mask ? set.z : clear.z};
}

INLINE Vectors vectors_scaled(Vectors v, Floats factor)
{
    return (Vectors){v.x * factor, v.y * factor, v.z * factor};
}

INLINE Vectors vectors_between(Vectors from, Vectors to, Floats amount)
{
    return (Vectors){from.x + (to.x - from.x) * amount, from.y + (to.y - from.y) * amount,
                     from.z + (to.z - from.z) * amount};
}

INLINE Floats dots(Vectors a, Vectors b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
