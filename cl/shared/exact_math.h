// Scalar maths with the same bits on every device and on the host.
//
// Division and square root are correctly rounded everywhere: by the hardware where the driver
// promises it, by integer arithmetic elsewhere. All else is made of + - * and comparisons.
// Denormal arguments and results are outside the promise, as devices may flush them.
#pragma once

#include "shared/portable.h"

#define PI 3.14159265f
#define INVERSE_PI 0.318309886f
#define LN_2 0.693147181f
#define ONE_BELOW_ONE 0x1.fffffep-1f
#define FAR_AWAY 0x1p100f // Stands in for infinity, on which min and max are undefined.
#define FLOAT_SIGN 0x80000000U
#define FLOAT_EXPONENT 0x7f800000U
#define FLOAT_FRACTION 0x007fffffU
#define FLOAT_IMPLICIT_ONE 0x00800000U

INLINE float min_of(float a, float b)
{
    return a < b ? a : b;
}

INLINE float max_of(float a, float b)
{
    return a > b ? a : b;
}

// A NaN becomes `low`.
INLINE float clamp_to(float value, float low, float high)
{
    return min_of(max_of(value, low), high);
}

INLINE float saturated(float value)
{
    return clamp_to(value, 0.0f, 1.0f);
}

INLINE float magnitude(float value)
{
    return float_from_bits(float_bits(value) & ~FLOAT_SIGN);
}

INLINE float squared(float value)
{
    return value * value;
}

INLINE float lerp(float from, float to, float amount)
{
    return from + (to - from) * amount;
}

INLINE bool is_finite(float value)
{
    return (float_bits(value) & FLOAT_EXPONENT) != FLOAT_EXPONENT;
}

// Valid for |value| < 2^31.
INLINE int32_t floor_to_int(float value)
{
    int32_t truncated = (int32_t)value;
    return (float)truncated > value ? truncated - 1 : truncated;
}

// Valid for exponents from -126 to 127.
INLINE float power_of_two(int32_t exponent)
{
    return float_from_bits((uint32_t)(exponent + 127) << 23);
}

INLINE bool is_normal_number(float value)
{
    return (float_bits(value) & FLOAT_EXPONENT) - FLOAT_IMPLICIT_ONE < 0x7f000000U;
}

// Rounds a driver's quotient, which may be a few units off, by way of the exact remainder.
INLINE float divide_by_integers(float dividend, float divisor)
{
    uint32_t a = float_bits(dividend), b = float_bits(divisor);
    uint32_t top = (a & FLOAT_FRACTION) | FLOAT_IMPLICIT_ONE;
    uint32_t bottom = (b & FLOAT_FRACTION) | FLOAT_IMPLICIT_ONE;
    int32_t exponent = (int32_t)(a >> 23 & 255) - (int32_t)(b >> 23 & 255) + 127;
    exponent -= top < bottom ? 1 : 0;
    top <<= top < bottom ? 1 : 0;
    float inverse = 1.0f / (float)bottom;
    uint32_t quotient = (uint32_t)((float)top * inverse * 0x1p23f);
    // The remainder is small, so arithmetic that wraps at 32 bits still gives it exactly.
    int32_t remainder = (int32_t)((top << 23) - quotient * bottom);
    int32_t steps = (int32_t)((float)remainder * inverse + 16.0f) - 16;
    remainder -= steps * (int32_t)bottom;
    quotient += (uint32_t)steps + (2 * remainder > (int32_t)bottom ? 1U : 0U);
    uint32_t bits = ((uint32_t)(exponent - 1) << 23) + quotient;
    bits = exponent < 1 ? 0 : exponent > 254 ? FLOAT_EXPONENT : bits;
    return is_normal_number(dividend) && is_normal_number(divisor)
               ? float_from_bits(bits | ((a ^ b) & FLOAT_SIGN))
               : dividend / divisor;
}

INLINE float driver_sqrt(float value)
{
#ifdef ON_DEVICE
    return sqrt(value);
#else
    return sqrtf(value);
#endif
}

// The same for the square root of a positive normal number.
INLINE float sqrt_by_integers(float value)
{
    uint32_t bits = float_bits(value);
    uint32_t exponent = bits >> 23;
    uint32_t radicand = ((bits & FLOAT_FRACTION) | FLOAT_IMPLICIT_ONE) << (1 - (exponent & 1));
    float estimate = driver_sqrt((float)radicand * 0x1p23f);
    uint32_t root = (uint32_t)estimate;
    int32_t remainder = (int32_t)((radicand << 23) - root * root);
    root += (uint32_t)((int32_t)((float)remainder / (2.0f * estimate) + 16.0f) - 16);
    remainder = (int32_t)((radicand << 23) - root * root);
    root += remainder > (int32_t)root ? 1U : 0U;
    return float_from_bits((((exponent + 127) / 2 - 1) << 23) + root);
}

INLINE float divide(float dividend, float divisor)
{
#ifdef INEXACT_DIVIDE_AND_SQRT
    return divide_by_integers(dividend, divisor);
#else
    return dividend / divisor;
#endif
}

INLINE float reciprocal(float value)
{
    return divide(1.0f, value);
}

// Zero for anything below the normal numbers, as rounding often leaves a radicand just negative.
INLINE float square_root(float value)
{
#ifdef INEXACT_DIVIDE_AND_SQRT
    return value >= 0x1p-126f ? (is_finite(value) ? sqrt_by_integers(value) : value) : 0.0f;
#else
    return driver_sqrt(value >= 0x1p-126f ? value : 0.0f);
#endif
}

typedef struct {
    float sine, cosine;
} SineCosine;

// The angle is in whole turns, which makes range reduction exact. Taylor series on an eighth turn.
INLINE SineCosine sine_cosine_of_turns(float turns)
{
    int32_t quadrant = floor_to_int(turns * 4.0f + 0.5f);
    float x = (turns * 4.0f - (float)quadrant) * (0.5f * PI);
    float x2 = x * x;
    float sine = x + x * x2 *
                         (-1.66666667e-1f +
                          x2 * (8.33333333e-3f + x2 * (-1.98412698e-4f + x2 * 2.75573192e-6f)));
    float cosine =
        1.0f + x2 * (-0.5f + x2 * (4.16666667e-2f + x2 * (-1.38888889e-3f + x2 * 2.48015873e-5f)));
    SineCosine result;
    result.sine = quadrant & 1 ? cosine : sine;
    result.cosine = quadrant & 1 ? sine : cosine;
    result.sine = quadrant & 2 ? -result.sine : result.sine;
    result.cosine = (quadrant + 1) & 2 ? -result.cosine : result.cosine;
    return result;
}

INLINE SineCosine sine_cosine(float radians)
{
    return sine_cosine_of_turns(radians * (0.5f * INVERSE_PI));
}

// The angle of (x, y) in radians, from -pi to pi; 0 at the origin.
INLINE float arc_tangent2(float y, float x)
{
    float small = min_of(magnitude(x), magnitude(y)), large = max_of(magnitude(x), magnitude(y));
    // Past tan(pi/8), measure from the diagonal, so that the series converges quickly.
    bool diagonal = small > 0.414213562f * large;
    float t = divide(diagonal ? small - large : small,
                     max_of(diagonal ? small + large : large, 0x1p-120f));
    float t2 = t * t;
    float tail = 1.11111111e-1f + t2 * (-9.09090909e-2f + t2 * (7.69230769e-2f - t2 * 0.058f));
    float angle = t + t * t2 * (-3.33333333e-1f + t2 * (0.2f + t2 * (-1.42857143e-1f + t2 * tail)));
    angle += diagonal ? 0.25f * PI : 0.0f;
    angle = magnitude(y) > magnitude(x) ? 0.5f * PI - angle : angle;
    angle = x < 0.0f ? PI - angle : angle;
    return y < 0.0f ? -angle : angle;
}

// 2^x. Zero below 2^-100, which keeps later products clear of the denormals.
INLINE float exponential2(float x)
{
    float bounded = clamp_to(x, -100.0f, 127.0f);
    int32_t whole = floor_to_int(bounded + 0.5f);
    float r = (bounded - (float)whole) * LN_2;
    float tail = 4.16666667e-2f + r * (8.33333333e-3f + r * (1.38888889e-3f + r * 1.98412698e-4f));
    float series = 1.0f + r * (1.0f + r * (0.5f + r * (1.66666667e-1f + r * tail)));
    return x > -100.0f ? series * power_of_two(whole) : 0.0f;
}

// log2(x) for a positive normal x, by the series of 2 artanh((m - 1) / (m + 1)).
INLINE float logarithm2(float x)
{
    uint32_t shifted = float_bits(x) + (0x3f800000U - 0x3f3504f3U); // Splits at sqrt(1/2).
    float mantissa = float_from_bits((shifted & FLOAT_FRACTION) + 0x3f3504f3U);
    float s = divide(mantissa - 1.0f, mantissa + 1.0f);
    float s2 = s * s;
    float series =
        1.0f + s2 * (3.33333333e-1f + s2 * (0.2f + s2 * (1.42857143e-1f + s2 * 0.1111f)));
    return (float)((int32_t)(shifted >> 23) - 127) + s * series * 2.88539008f;
}

INLINE float exponential(float x)
{
    return exponential2(x * (1.0f / LN_2));
}

INLINE float power(float base, float exponent)
{
    return base >= 0x1p-126f ? exponential2(exponent * logarithm2(base)) : 0.0f;
}

// Rec. 709.
INLINE float luminance_of(float red, float green, float blue)
{
    return 0.2126f * red + 0.7152f * green + 0.0722f * blue;
}

INLINE float linear_from_srgb(float encoded)
{
    return encoded <= 0.04045f ? divide(encoded, 12.92f)
                               : power(divide(encoded + 0.055f, 1.055f), 2.4f);
}

// A bijective mix of 32 bits: xorshift-multiply rounds with Wellons's "lowbias32" constants.
INLINE uint32_t mix_bits(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x7feb352dU;
    bits = (bits ^ bits >> 15) * 0x846ca68bU;
    return bits ^ bits >> 16;
}

// The top 24 bits as a number in [0, 1).
INLINE float unit_from_bits(uint32_t bits)
{
    return (float)(int32_t)(bits >> 8) * 0x1p-24f;
}
